"""Keeps a venue's flags in step with its reviews, grades and runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from django.db import transaction

from inference import staleness
from inference.flags.findings import Finding, live_reviews
from inference.flags.grade_checks import check_complaints, check_quality
from inference.flags.rank_checks import check_ranking
from inference.flags.score_checks import check_scores
from inference.flags.text_checks import check_texts
from inference.models.attention import Flag, FlagVersions
from inference.staleness import Input
from jobs.progress import Progress, silent
from venues.bulk import CHUNK_SIZE, chunks
from venues.models import Text, Venue

Kind = Flag.Kind


@dataclass(frozen=True)
class Check:
    name: str
    kinds: tuple[Kind, ...]
    find: Callable[[Venue], Iterable[Finding]]
    # What it reads besides `rests_on`, as a value that changes when that does.
    other_inputs: Callable[[Venue], object] = lambda venue: None
    rests_on: tuple[Input, ...] = ()  # besides the reviews, which every flag keeps a hash of

    def version(self, venue: Venue) -> str:
        inputs = staleness.SCORES, staleness.TEXTS, *self.rests_on
        return " ".join(map(str, [*(each.changed_at(venue) for each in inputs), self.other_inputs(venue)]))


GRADING = staleness.GRADES, staleness.ASSESSMENT
TEXTS = Check("texts", Flag.FROM_TEXT, check_texts)
CHECKS = (
    Check(
        "scores",
        (Kind.MISSING, Kind.SPLIT, Kind.LOW_CONFIDENCE, Kind.DISSENT),
        check_scores,
        rests_on=(staleness.PEOPLE,),
    ),
    TEXTS,
    Check("complaints", (Kind.OFFENSIVE, Kind.UNFAIR), check_complaints, rests_on=GRADING),
    Check("quality", (Kind.WEAK,), check_quality, rests_on=GRADING),
    Check(
        "ranks",
        (Kind.GREY_ZONE,),
        check_ranking,
        lambda venue: venue.slots,
        (staleness.RANKING, staleness.PEOPLE),
    ),
)


def outdated_checks(venue: Venue, checks: Iterable[Check] = CHECKS) -> dict[Check, str]:
    """The checks whose inputs have changed, each with its inputs' present version."""
    seen = FlagVersions.objects.filter(venue=venue).values_list("versions", flat=True).first() or {}
    versions = {check: check.version(venue) for check in checks}
    return {check: version for check, version in versions.items() if seen.get(check.name) != version}


def refresh_flags(venue: Venue, progress: Progress = silent, checks: Iterable[Check] = CHECKS) -> None:
    outdated = outdated_checks(venue, checks)
    bases = _bases(venue) if outdated else {}
    for done, (check, version) in enumerate(outdated.items()):
        progress(f"Checking {check.name}", done, len(outdated))
        findings = list(check.find(venue))
        with transaction.atomic():
            # The lock makes two refreshes at once take turns.
            seen, _ = FlagVersions.objects.select_for_update().get_or_create(venue=venue)
            _store(venue, check, findings, bases)
            seen.versions[check.name] = version
            seen.save()


def _bases(venue: Venue) -> dict[tuple[int, int | None], str]:
    """What each review says, and under `None` what all of a paper's reviews say."""
    said: dict[tuple[int, int | None], str] = defaultdict(str)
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


def _store(
    venue: Venue, check: Check, findings: list[Finding], bases: dict[tuple[int, int | None], str]
) -> None:
    """Changes rows in place, so that a page that is open can still act on its flags."""
    stored = Flag.objects.filter(venue=venue, kind__in=check.kinds)
    old = {(flag.kind, flag.paper_id, flag.review_id): flag for flag in stored}
    new = []
    for finding in findings:
        values = {
            "reason": finding.reason,
            "quote": finding.quote,
            "criteria": " ".join(finding.criteria),
            "priority": Kind.values.index(finding.kind) + 0.99 * (1 - finding.severity),
            "basis": Text.digest_of(bases.get((finding.paper_id, finding.review_id), "")),
            "active": True,
        }
        flag = old.pop((finding.kind, finding.paper_id, finding.review_id), None)
        if flag is None:
            subject = {"paper_id": finding.paper_id, "review_id": finding.review_id}
            new.append(Flag(venue=venue, kind=finding.kind, **subject, **values))
        elif any(getattr(flag, name) != value for name, value in values.items()):
            reopened = {"state": Flag.State.OPEN} if flag.basis != values["basis"] else {}
            Flag.objects.filter(pk=flag.pk).update(**values, **reopened)
    Flag.objects.bulk_create(new, CHUNK_SIZE)
    for gone in chunks(flag.pk for flag in old.values() if flag.active):
        Flag.objects.filter(pk__in=gone).update(active=False)
