"""Turns a check's findings into flags, and keeps what people did about the ones that were there."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from django.utils import timezone

from inference.flags.findings import Finding, live_reviews
from inference.models.attention import Flag
from venues.bulk import chunks, insert_rows, update_rows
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


class _Stored(NamedTuple):
    """A flag's row. Graders on SQLite wait while these are compared, so it is no model instance."""

    reason: str
    quote: str
    criteria: str
    priority: float
    basis: str
    active: bool
    chairs_only: bool
    pk: int
    kind: str
    paper_id: int
    review_id: int | None
    state: str
    confirmed_at: datetime | None


FOUND = _Stored._fields[: _Stored._fields.index("pk")]  # what a finding sets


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

    def basis_of(subject: _Stored | Finding) -> str:
        said = bases.get((subject.paper_id, subject.review_id), "")
        evidence = subject.evidence if isinstance(subject, Finding) else ""
        return Text.digest_of(evidence if evidence and subject.kind in Flag.FROM_PEOPLE else said + evidence)

    rows = Flag.objects.filter(venue=venue, kind__in=kinds).order_by("-pk").values_list(*_Stored._fields)
    stored = list(map(_Stored._make, rows))
    old = {_identity(flag): flag for flag in stored}
    now = None if is_first or not (stored or _has_changed(venue)) else timezone.now()
    new, changed, news, reopened, standing = [], [], [], [], set()
    for identity, finding in {_identity(finding): finding for finding in findings}.items():
        priority, basis = float(priority_of(finding.kind, finding.severity)), basis_of(finding)
        values = (
            finding.reason,
            finding.quote,
            " ".join(finding.criteria),
            priority,
            basis,
            True,
            finding.chairs_only,
        )
        if (flag := old.get(identity)) is None:
            new.append([*values, venue.pk, finding.kind.value, finding.paper_id, finding.review_id, now])
            continue
        standing.add(flag.pk)
        if flag[: len(FOUND)] != values:
            changed.append([*values, flag.pk])
            reopens = flag.basis != basis and _reopens_after_an_edit(flag)
            if reopens:
                reopened.append(flag.pk)
            if not flag.active or (reopens and finding.kind in Flag.FROM_PEOPLE):
                news.append(flag.pk)
    insert_rows(Flag, [*FOUND, "venue", "kind", "paper", "review", "raised_at"], new)
    update_rows(Flag, FOUND, changed)
    _update(news, raised_at=now)
    _update(reopened, state=State.OPEN, confirmed_at=None)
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
    _update((flag.pk for flag in stored if flag.active and flag.pk not in standing), active=False)


def _update(flag_ids: Iterable[int], **values: Any) -> None:
    for chunk in chunks(flag_ids):
        Flag.objects.filter(pk__in=chunk).update(**values)


def _has_changed(venue: Venue) -> bool:
    return venue.history.exists() or venue.posts.exclude(arrived_at=None).exists() or venue.grades.exists()


def _identity(flag: _Stored | Finding) -> tuple[str, int, int | None, str]:
    """The reader may find several of a kind in one review. Graders' quotations only illustrate their flag."""
    passage = flag.quote if flag.kind in Flag.FROM_READER else ""
    return flag.kind, flag.paper_id, flag.review_id, flag.reason if flag.kind == Kind.RAISED else passage


def _reopens_after_an_edit(flag: _Stored) -> bool:
    """A verdict holds on a passage that is still there, and on a person's flag. Others need a new look."""
    about_a_passage = flag.kind in Flag.FROM_READER and flag.quote and flag.kind != Kind.MISMATCH
    return not (about_a_passage or flag.kind == Kind.RAISED) or flag.state == State.REQUESTED
