"""Turns a check's findings into flags, and keeps what people did about the ones that were there."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

import numpy as np
from django.utils import timezone

from inference.flags.findings import Finding, live_reviews
from inference.models.attention import Flag
from venues.bulk import CHUNK_SIZE, chunks
from venues.models import Text, Venue

Kind = Flag.Kind
State = Flag.State
Bases = dict[tuple[int, int | None], str]

# The order of flags in the API and in exports. Kinds on one line go by how sure each finding is.
# Stored priorities count these lines, so a new kind joins one of them.
URGENCY = (
    (Kind.OFFENSIVE,),
    (Kind.UNFAIR, Kind.ETHICS, Kind.UNENTERED_SCORE),
    (Kind.WEAK, Kind.RAISED),
    (*Flag.FROM_READER, Kind.DUPLICATE),
    (Kind.AUTHOR_REPORT, Kind.POOR_RATING),
    *((kind,) for kind in (Kind.SHORT, Kind.MISSING, Kind.SPLIT, Kind.LOW_CONFIDENCE)),
    (Kind.GREY_ZONE, Kind.UNANSWERED),
    (Kind.DISSENT,),
)
PLACE = {kind: place for place, kinds in enumerate(URGENCY) for kind in kinds}


def priority_of(kind: Kind, severity: float) -> float:
    return PLACE[kind] + 0.99 * (1 - severity)


def severity_of(priorities: np.ndarray) -> np.ndarray:
    return 1 - priorities % 1 / 0.99


def review_hashes(venue: Venue, **only: Any) -> Bases:
    """What each review says, and under `None` what all of a paper's reviews say."""
    said: Bases = defaultdict(str)
    reviews = live_reviews(venue).filter(**only).order_by("pk")
    rows = reviews.values_list("paper_id", "pk", "text__digest", "score", "confidence")
    level_id = cache(venue.level_id)
    for paper_id, review_id, digest, score, confidence in rows:
        content = [digest, level_id(score), confidence]
        said[paper_id, review_id] = str(content)
        said[paper_id, None] += str(content)
    return said


def store_findings(
    venue: Venue,
    kinds: Collection[Kind],
    findings: Iterable[Finding],
    bases: Bases,
    *,
    is_first: bool = False,
) -> None:
    """Changes rows in place, so that a page that is open can still act on its flags.

    What a check finds when it first has anything to look at is no news, and gets no time.
    """

    def basis_of(subject: Flag | Finding) -> str:
        said = bases.get((subject.paper_id, subject.review_id), "")
        evidence = subject.evidence if isinstance(subject, Finding) else ""
        return Text.digest_of(evidence if evidence and subject.kind in Flag.FROM_PEOPLE else said + evidence)

    stored = list(Flag.objects.filter(venue=venue, kind__in=kinds).order_by("-pk"))
    old = {_identity(flag): flag for flag in stored}
    now = None if is_first or not (stored or _has_changed(venue)) else timezone.now()
    new, standing = [], set()
    for identity, finding in {_identity(finding): finding for finding in findings}.items():
        values = {
            "reason": finding.reason,
            "quote": finding.quote,
            "criteria": " ".join(finding.criteria),
            "priority": priority_of(finding.kind, finding.severity),
            "basis": basis_of(finding),
            "active": True,
            "chairs_only": finding.chairs_only,
        }
        if (flag := old.get(identity)) is None:
            subject = {"paper_id": finding.paper_id, "review_id": finding.review_id}
            new.append(Flag(venue=venue, kind=finding.kind, raised_at=now, **subject, **values))
            continue
        standing.add(flag.pk)
        if any(getattr(flag, name) != value for name, value in values.items()):
            reopened = _after_an_edit(flag) if flag.basis != values["basis"] else {}
            is_news = not flag.active or (finding.kind in Flag.FROM_PEOPLE and reopened)
            Flag.objects.filter(pk=flag.pk).update(
                **values, **reopened, raised_at=now if is_news else flag.raised_at
            )
    Flag.objects.bulk_create(new, CHUNK_SIZE)
    # What a person confirmed stands while the review does, even if a newer model no longer finds it.
    standing |= {
        flag.pk
        for flag in stored
        if flag.confirmed_at and flag.kind in Flag.FROM_READER and flag.basis == basis_of(flag)
    }
    # A person may have raised one since the check ran.
    standing |= {
        flag.pk for flag in stored if flag.kind == Kind.RAISED and (flag.paper_id, flag.review_id) in bases
    }
    for gone in chunks(flag.pk for flag in stored if flag.active and flag.pk not in standing):
        Flag.objects.filter(pk__in=gone).update(active=False)


def _has_changed(venue: Venue) -> bool:
    return venue.history.exists() or venue.posts.exclude(arrived_at=None).exists() or venue.grades.exists()


def _identity(flag: Flag | Finding) -> tuple[str, int, int | None, str]:
    """The reader may find several of a kind in one review. Graders' quotations only illustrate their flag."""
    passage = flag.quote if flag.kind in Flag.FROM_READER else ""
    return flag.kind, flag.paper_id, flag.review_id, flag.reason if flag.kind == Kind.RAISED else passage


def _after_an_edit(flag: Flag) -> dict[str, Any]:
    """A verdict holds on a passage that is still there, and on a person's flag. Others need a new look."""
    about_a_passage = flag.kind in Flag.FROM_READER and flag.quote and flag.kind != Kind.MISMATCH
    if (about_a_passage or flag.kind == Kind.RAISED) and flag.state != State.REQUESTED:
        return {}
    return {"state": State.OPEN, "confirmed_at": None}
