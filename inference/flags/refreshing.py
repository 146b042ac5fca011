"""Keeps a venue's flags in step with its reviews, grades and runs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.db import transaction

from inference import staleness
from inference.flags.discussion_checks import (
    check_announced_scores,
    check_answers,
    check_ratings,
    check_reports,
)
from inference.flags.findings import Finding
from inference.flags.grade_checks import check_complaints, check_quality
from inference.flags.raised import check_raised
from inference.flags.rank_checks import check_ranking
from inference.flags.reader_checks import check_readings
from inference.flags.score_checks import check_scores
from inference.flags.storing import review_hashes, store_findings
from inference.flags.text_checks import check_texts
from inference.models.attention import Flag, FlagVersions
from inference.staleness import Input
from jobs.progress import Progress, silent
from venues.models import Venue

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
TEXTS = Check("texts", (Kind.DUPLICATE, Kind.SHORT), check_texts)
READER = Check("reader", Flag.FROM_READER, check_readings, rests_on=(staleness.READING,))
CHECKS = (
    Check(
        "scores",
        (Kind.MISSING, Kind.SPLIT, Kind.LOW_CONFIDENCE, Kind.DISSENT),
        check_scores,
        rests_on=(staleness.PEOPLE,),
    ),
    READER,  # before the search for duplicates, which is slow and should not delay its findings
    TEXTS,
    Check("people's flags", (Kind.RAISED,), check_raised),
    Check("complaints", (Kind.OFFENSIVE, Kind.UNFAIR), check_complaints, rests_on=GRADING),
    Check("quality", (Kind.WEAK,), check_quality, rests_on=GRADING),
    Check("reports", (Kind.ETHICS, Kind.AUTHOR_REPORT), check_reports, rests_on=(staleness.DISCUSSION,)),
    Check("ratings", (Kind.POOR_RATING,), check_ratings, rests_on=(staleness.DISCUSSION,)),
    Check("answers", (Kind.UNANSWERED,), check_answers, rests_on=(staleness.DISCUSSION,)),
    Check(
        "announced scores", (Kind.UNENTERED_SCORE,), check_announced_scores, rests_on=(staleness.DISCUSSION,)
    ),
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
    bases = review_hashes(venue) if outdated else {}
    for done, (check, version) in enumerate(outdated.items()):
        progress(f"Checking {check.name}", done, len(outdated))
        findings = list(check.find(venue))
        with transaction.atomic():
            # The lock makes two refreshes at once take turns.
            seen, _ = FlagVersions.objects.select_for_update().get_or_create(venue=venue)
            store_findings(venue, check.kinds, findings, bases, is_first=check.name not in seen.versions)
            seen.versions[check.name] = version
            seen.save()
