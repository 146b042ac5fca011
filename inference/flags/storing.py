"""Turns a check's findings into flags, and keeps what people did about the ones that were there."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

from inference.flags.findings import Finding, live_reviews
from inference.models.attention import Flag
from venues.bulk import CHUNK_SIZE, chunks
from venues.models import Text, Venue

Kind = Flag.Kind
State = Flag.State
Bases = dict[tuple[int, int | None], str]

# The report's order. Kinds on one line are ordered among themselves by how sure each finding is.
URGENCY = (
    (Kind.OFFENSIVE,),
    (Kind.UNFAIR,),
    (Kind.WEAK,),
    (*Flag.FROM_READER, Kind.DUPLICATE),
    (),  # so that the priorities which release 1.0.0 stored keep their meaning
    *((kind,) for kind in (Kind.SHORT, Kind.MISSING, Kind.SPLIT, Kind.LOW_CONFIDENCE)),
    (Kind.GREY_ZONE,),
    (Kind.DISSENT,),
)
PLACE = {kind: place for place, kinds in enumerate(URGENCY) for kind in kinds}


def review_hashes(venue: Venue) -> Bases:
    """What each review says, and under `None` what all of a paper's reviews say."""
    said: Bases = defaultdict(str)
    rows = (
        live_reviews(venue)
        .order_by("pk")
        .values_list("paper_id", "pk", "text__digest", "score", "confidence")
    )
    level_id = cache(venue.level_id)
    for paper_id, review_id, digest, score, confidence in rows:
        content = [digest, level_id(score), confidence]
        said[paper_id, review_id] = str(content)
        said[paper_id, None] += str(content)
    return said


def store_findings(venue: Venue, kinds: Collection[Kind], findings: Iterable[Finding], bases: Bases) -> None:
    """Changes rows in place, so that a page that is open can still act on its flags."""

    def basis_of(subject: Flag | Finding) -> str:
        return Text.digest_of(bases.get((subject.paper_id, subject.review_id), ""))

    stored = list(Flag.objects.filter(venue=venue, kind__in=kinds).order_by("-pk"))
    old = {_identity(flag): flag for flag in stored}
    new, standing = [], set()
    for identity, finding in {_identity(finding): finding for finding in findings}.items():
        values = {
            "reason": finding.reason,
            "quote": finding.quote,
            "criteria": " ".join(finding.criteria),
            "priority": PLACE[finding.kind] + 0.99 * (1 - finding.severity),
            "basis": basis_of(finding),
            "active": True,
        }
        if (flag := old.get(identity)) is None:
            subject = {"paper_id": finding.paper_id, "review_id": finding.review_id}
            new.append(Flag(venue=venue, kind=finding.kind, **subject, **values))
            continue
        standing.add(flag.pk)
        if any(getattr(flag, name) != value for name, value in values.items()):
            reopened = _after_an_edit(flag) if flag.basis != values["basis"] else {}
            Flag.objects.filter(pk=flag.pk).update(**values, **reopened)
    Flag.objects.bulk_create(new, CHUNK_SIZE)
    # What a person confirmed stands while the review does, even if a newer model no longer finds it.
    standing |= {
        flag.pk
        for flag in stored
        if flag.confirmed_at and flag.kind in Flag.FROM_READER and flag.basis == basis_of(flag)
    }
    for gone in chunks(flag.pk for flag in stored if flag.active and flag.pk not in standing):
        Flag.objects.filter(pk__in=gone).update(active=False)


def _identity(flag: Flag | Finding) -> tuple[str, int, int | None, str]:
    """The reader may find several of a kind in one review. Graders' quotations only illustrate their flag."""
    return flag.kind, flag.paper_id, flag.review_id, flag.quote if flag.kind in Flag.FROM_READER else ""


def _after_an_edit(flag: Flag) -> dict[str, Any]:
    """A verdict on a passage holds as long as the passage is there. Any other needs a new look."""
    about_a_passage = flag.kind in Flag.FROM_READER and flag.quote and flag.kind != Kind.MISMATCH
    if about_a_passage and flag.state != State.REQUESTED:
        return {}
    return {"state": State.OPEN, "confirmed_at": None}
