from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from desk.exports.paper_tables import ranking_table
from inference.models.assessment import ReviewAssessment
from inference.models.ranking import ReviewerEstimate, StoredStandings
from inference.models.runs import Run
from inference.ranking.evaluation import ranking_evaluation
from inference.ranking.jobs import start_ranking
from inference.ranking.options import Options
from inference.ranking.reviews import rank_reviews, review_ranking_for
from inference.ranking.selectors import accept_chances, ranking_for
from inference.ranking.services import rank
from inference.ranking.store import renumber_standings
from jobs.errors import UserError
from jobs.models import Job
from tests.support.factories import (
    make_grade,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    run_jobs,
    viewer_of,
)
from venues.access import Viewer
from venues.models import Paper


def exported(venue):
    table = ranking_table(Viewer.operator(venue))
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def command(*arguments):
    out = StringIO()
    call_command(*arguments, stdout=out, stderr=out)
    return out.getvalue()


def assess_quality(venue, qualities):
    run = Run.objects.create(venue=venue, kind=Run.Kind.ASSESSMENT, seed=0, started_at=timezone.now())
    rest = {"conformity": 0.5, "conformity_sd": 0.1, "n_grades": 2, "text_read": 0}
    for review, quality in qualities.items():
        ReviewAssessment.objects.update_or_create(
            review=review, defaults={"run": run, "quality": quality, **rest}
        )


@pytest.mark.parametrize("flags", [[], ["--method=bopa"], ["--method=bopa", "--reliability"]])
def test_the_command_ranks_every_scored_paper_under_review(venue, flags):
    make_review(make_paper(venue, status=Paper.Status.WITHDRAWN), 10)
    make_review(make_paper(venue, external_id="unscored"), None)
    make_review(venue.papers.get(external_id="P7"), 10, removed=True)

    printed = command("rank", "conf", "--slots=3", *flags)

    *rows, last = exported(venue)
    assert "Ranked 8 papers" in printed and "Converged" in printed and "unranked" in printed
    assert [row["rank"] for row in rows] == list(range(1, 9))
    assert (rows[0]["paper_id"], rows[-1]["paper_id"], rows[-1]["n_reviews"]) == ("P0", "P7", 3)
    assert sum(row["p_accept"] for row in rows) == pytest.approx(3)
    assert all(row["rank_lo"] <= row["rank"] <= row["rank_hi"] and row["ess"] > 400 for row in rows)
    assert (last["paper_id"], last["rank"], last["p_accept"], last["n_reviews"]) == (
        "unscored",
        None,
        None,
        0,
    )
    assert ReviewerEstimate.objects.count() == (0 if flags == ["--method=bopa"] else 4)


def test_before_a_run_the_export_has_only_mean_scores(venue):
    first = exported(venue)[0]
    assert (first["rank"], first["n_reviews"], first["mean_score"]) == (None, 3, pytest.approx(28 / 3))


def test_a_seed_repeats_a_run_and_only_the_latest_results_are_kept(venue, run):
    first = exported(venue)
    again = rank(venue, Options(3))
    assert exported(venue) == first and again.fingerprint == run.fingerprint
    rank(venue, Options(3, seed=1))
    assert exported(venue) != first
    assert StoredStandings.objects.count() == 1 and ReviewerEstimate.objects.count() == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"slots": 9}, "more than there are papers"),
        ({"seed": -1}, "seed"),
        ({"time_limit": float("nan")}, "time limit"),
        ({"weight_by_grades": True}, "No review has a graded quality"),
        ({"method": "bopa", "reliability": True, "weight_by_grades": True}, "cannot both"),
    ],
)
def test_refusals_name_their_cause(venue, options, cause):
    with pytest.raises(UserError, match=cause):
        rank(venue, Options(**({"slots": 3} | options)))
    assert not Run.objects.exists()


def test_a_venue_without_scores_is_refused(db):
    with pytest.raises(UserError, match="nothing to rank"):
        rank(make_venue(), Options(1))


def test_a_run_that_meets_its_time_limit_says_so(venue):
    printed = command("rank", "conf", "--slots=3", "--time-limit=0.000001")
    assert "NOT CONVERGED" in printed and "do not rely" in printed


def test_warnings(venue, chair):
    def warnings(method="calibrated"):
        rank(venue, Options(3, method))
        return " ".join(ranking_for(Viewer.operator(venue)).warnings())

    assert warnings() == ""
    make_review(make_paper(venue, track="industry"), 5, reviewer=make_member(venue))
    make_review(venue.papers.get(external_id="P1"), 8)
    found = warnings()
    assert "share no reviewer: a, b; industry." in found
    assert "1 paper has only one review" in found and "Some reviews have no reviewer id" in found
    relate(chair, venue.papers.get(track="industry"))
    hidden = " ".join(ranking_for(viewer_of(chair)).warnings())
    assert "industry" not in hidden and "only one review" not in hidden
    venue.reviews.update(reviewer=None)
    assert "BOPA sees only whether each score reaches the accepting score" in warnings("bopa")


def test_a_score_on_the_borderline_ties_with_the_borderline_paper(db):
    venue = make_venue(cut=5, cut_is_borderline=True)
    for score in (3, 5, 7):
        paper = make_paper(venue)
        for _ in range(8):
            make_review(paper, score)
    run = rank(venue, Options(1, "bopa"))
    assert run.diagnostics["shared"]["borderline"][0] == pytest.approx(1.5, abs=0.06)


@pytest.mark.parametrize("method", ["calibrated", "bopa"])
def test_weighting_by_grades_follows_the_better_reviews(venue, method):
    backed, opposed = make_paper(venue), make_paper(venue)
    qualities = {
        make_review(paper, score): quality
        for paper, score, quality in 2 * [(backed, 8, 4), (backed, 3, 1), (opposed, 8, 1), (opposed, 3, 4)]
    }
    assess_quality(venue, qualities)
    viewer, leads = Viewer.operator(venue), []
    for weighted in (False, True):
        rank(venue, Options(5, method, weight_by_grades=weighted))
        chances = accept_chances(viewer)
        leads.append(chances[backed.pk] - chances[opposed.pk])

    assert abs(leads[0]) < 0.08 and leads[1] > 0.2
    assert ranking_for(viewer).stale() == ""
    assess_quality(venue, qualities)
    assert "assessed again" in ranking_for(viewer).stale()


@pytest.mark.django_db(transaction=True)
def test_a_job_that_runs_twice_stores_one_run(venue, chair):
    job = start_ranking(viewer_of(chair), Options(3))
    run_jobs()
    Job.objects.update(state=Job.State.QUEUED)
    run_jobs()
    job.refresh_from_db()
    assert job.state == Job.State.DONE and Run.objects.count() == 1


def test_what_if_on_the_command_line(venue, run):
    before = exported(venue)
    assert "in  P3: rank 4" in command("what_if", "conf", "--slots=4")
    printed = command("what_if", "conf", *(f"--without-review=P0-{j}" for j in range(3)))
    assert "out P0: rank 1" in printed and "-> unranked" in printed and "in  P3" in printed
    assert exported(venue) == before
    with pytest.raises(UserError, match="no reviewer 'nobody'"):
        command("what_if", "conf", "--without-reviewer=nobody")
    venue.reviews.filter(external_id="P1-0").update(score=1)
    with pytest.raises(UserError, match="Rank the papers again first"):
        command("what_if", "conf", "--without-reviewer=rev0")


def test_leaving_out_a_reviewer_keeps_anonymous_reviews(venue):
    make_review(make_paper(venue, external_id="anonymous"), 10)
    rank(venue, Options(3))
    assert "unranked" not in command("what_if", "conf", "--without-reviewer=rev0")


def test_reviews_are_ranked_by_each_graders_order_not_their_scale(venue, papers, chair):
    best, middle, worst, own, conflicted = (paper.reviews.earliest("pk") for paper in papers[:5])
    with pytest.raises(UserError, match="No grader has graded two"):
        rank_reviews(venue)
    for _ in range(4):  # harsh graders see the better pair, and kind ones the worse
        harsh, kind = make_grade(best, 2).grader, make_grade(middle, 4).grader
        make_grade(middle, 1, harsh)
        make_grade(worst, 3, kind)
    make_grade(conflicted, 1, make_grade(own, 4).grader)
    venue.reviews.filter(pk=own.pk).update(reviewer=chair)
    relate(chair, conflicted.paper)

    assert "Ranked 5 graded reviews" in command("rank_reviews", "conf")
    rows = review_ranking_for(viewer_of(chair)).rows()
    assert [(row.paper, row.rank) for row in rows] == [(best.pk, 1), (middle.pk, 2), (worst.pk, 3)]


def test_the_evaluation_needs_decisions_and_leaves_conflicts_out(venue, papers, run, chair):
    assert ranking_evaluation(viewer_of(chair)) is None
    venue.papers.update(outcome="reject")
    venue.papers.filter(external_id__in=["P0", "P1", "P4"]).update(outcome="accept")
    relate(chair, papers[7])
    evaluation = ranking_evaluation(viewer_of(chair))

    assert (evaluation.found.decided, evaluation.found.ranking.wrong) == (7, 2)
    assert any("Calibrated ranking: 2 wrong" in line for line in evaluation.lines())


def test_standings_can_be_renumbered_for_a_restored_venue(venue, papers, run):
    stored, swapped = StoredStandings.objects.get(), dict(zip(papers, reversed(papers), strict=True))
    stored.arrays = renumber_standings(stored.arrays, {old.pk: new.pk for old, new in swapped.items()})
    stored.save()
    assert exported(venue)[0]["paper_id"] == "P7"
