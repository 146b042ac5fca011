"""A worker or the database stops during an import, an assessment and a ranking."""

import csv
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.ops_failures.trial import Trial, await_quiet, chair_of, fresh, new_venue, strike_when, upload
from benchmarks.ops_venue import REVIEWS_A_PAPER, write_venue
from inference.assessment.jobs import start_assessment
from inference.assessment.options import Options as AssessmentOptions
from inference.models.assessment import ReviewAssessment
from inference.models.runs import STORING
from inference.pgpr.vectors import NO_ENCODER
from inference.ranking.jobs import start_ranking
from inference.ranking.options import Options as RankingOptions
from jobs.queue import Lane
from venues.models import Review

# Enough that each job can be caught under way. The reviews have no text, which would take minutes to read.
PAPERS = 2500


def interrupt_fits(trial: Trial, folder: Path) -> None:
    kill = partial(trial.kill_workers, Lane.FIT)
    venue, (papers, reviews, *_) = new_venue("large"), write_venue(folder, PAPERS, seed=1)
    _drop_last_column(reviews)

    importing = upload(venue, [papers, reviews])
    strike_when(lambda: fresh(importing).is_finished or trial.is_storing(Review), kill)
    left = venue.reviews.count()
    trial.await_resumption(importing, "Worker killed while an import stores")
    stored = venue.reviews.count()
    trial.report(
        f"The kill left {left} reviews, and the second attempt {stored}",
        (left, stored) == (0, PAPERS * REVIEWS_A_PAPER),
    )
    await_quiet(venue)

    assessing = start_assessment(chair_of(venue), AssessmentOptions(encoder=NO_ENCODER))
    results = ReviewAssessment.objects.filter(run__venue=venue)
    # SQLite takes a large assessment in parts, so this kill leaves a run that is marked as partial.
    storing = partial(trial.is_storing, ReviewAssessment) if trial.server else results.exists
    trial.interrupt(assessing, "Worker killed while an assessment stores", kill, storing)
    ranking = start_ranking(chair_of(venue), RankingOptions(PAPERS // 3))
    how, blow = (
        ("Database crashed", partial(trial.crash_database, 3)) if trial.server else ("Worker killed", kill)
    )
    trial.interrupt(ranking, f"{how} during a ranking", blow, lambda: ranking.done)

    await_quiet(venue)
    whole = [run for run in venue.runs.all() if not run.diagnostics.get(STORING)]
    runs = Counter(run.kind for run in whole)
    trial.report(
        f"Whole runs stored: {dict(runs)}; partial runs: {venue.runs.count() - len(whole)}",
        runs == {"reading": 1, "assessment": 1, "ranking": 1},
    )
    current = results.filter(run__job_id=assessing.pk).count()
    trial.report(
        f"{results.count()} assessed reviews, of which {current} are from the attempt that finished",
        results.count() == current == stored,
    )


def _drop_last_column(path: Path) -> None:
    with path.open(newline="") as file:
        rows = [row[:-1] for row in csv.reader(file)]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
