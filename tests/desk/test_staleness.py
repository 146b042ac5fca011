"""A figure is current, or says that it is not."""

import pytest

from grading.grades import set_exclusion
from inference.models.runs import Run
from inference.staleness import latest_stale_reason
from jobs.errors import UserError
from venues.decisions import record_decisions
from venues.models import Review, Role
from venues.people import add_person

KINDS = Run.Kind.ASSESSMENT, Run.Kind.RANKING, Run.Kind.EVALUATION


def stale_kinds(example):
    return {kind.value for kind in KINDS if latest_stale_reason(example.venue, kind)}


def test_each_change_outdates_only_what_rests_on_it(ranked):
    ranked.assess()
    ranked.run("evaluate")
    add_person(ranked.viewer, "new@example.org", Role.AREA_CHAIR, "Area Chair 3")
    ranked.import_rows(
        "people.csv", ["reviewer_id", "email", "name"], ["R99", "r99@example.org", "Reviewer 99"]
    )
    assert stale_kinds(ranked) == set()
    assert "Out of date" not in ranked.page("evaluation:report")

    rejected = ranked.venue.papers.filter(outcome="reject").values_list("pk", flat=True)[:10]
    record_decisions(ranked.viewer, dict.fromkeys(rejected, "Accept"))
    assert stale_kinds(ranked) == {"evaluation"}
    assert "Decisions have changed" in ranked.page("evaluation:report")
    assert "Decisions have changed" in ranked.api("get", "evaluation/").json()["stale"]

    ranked.edit(ranked.venue.reviews.first(), text="Rewritten in full.")
    assert stale_kinds(ranked) == {"evaluation", "assessment"}
    ranked.edit(ranked.venue.reviews.first(), score=1)
    assert stale_kinds(ranked) == {"evaluation", "assessment", "ranking"}


def test_an_imported_decision_outdates_the_evaluation(example):
    example.assess()
    example.run("evaluate")
    paper = example.venue.papers.filter(outcome="reject").first()
    example.import_rows("papers.csv", ["paper_id", "decision"], [paper.external_id, "Accept"])
    assert stale_kinds(example) == {"evaluation"}


def test_an_evaluation_of_an_assessment_without_the_grades_says_so(example):
    example.assess()
    example.import_grades()
    assert "Assess again first" in example.page("evaluation:report")
    assert "The assessment is out of date" in example.run("evaluate")[1]
    assert "It uses an assessment that is out of date. Grades have changed" in example.page(
        "evaluation:report"
    )


@pytest.mark.parametrize("change", ["exclude", "rewrite"])
def test_a_review_stops_being_weak_when_its_grades_stop_counting(example, change):
    example.import_grades()
    example.assess()
    weak = next(row["review_id"] for row in example.table("reviews") if "weak" in row["flags"])
    review = Review.objects.get(external_id=weak)
    assert ">Weak<" in example.page("attention:review", review.pk)
    if change == "exclude":
        for grade in review.grades.all():
            set_exclusion(example.viewer, grade, "A mistake")
    else:
        example.edit(review, text="Rewritten in full. " * 40)

    page = example.page("attention:review", review.pk)
    assert ">Weak<" not in page
    assert "since it was assessed" in page
    figures = example.api("get", f"reviews/{review.pk}/").json()["figures"]
    assert (figures["weak"], figures["quality"], figures["n_grades"]) == (False, None, 0)
    assert review not in example.get("attention:reviews", order="quality").context["page"]
    assert review.pk not in [
        row.pk for row, *_ in example.get("assessment:overview").context["lowest_graded"]
    ]
    assert "“Weak” comes from the latest assessment" in example.page("attention:report")


def test_a_changed_score_is_marked_wherever_the_rank_is_shown(ranked):
    assert ranked.run("export", "ranking")[1] == ""
    review = ranked.venue.reviews.filter(score__lte=5).first()
    ranked.edit(review, score=10)
    scores = list(review.paper.reviews.values_list("score", flat=True))
    mean = f"{sum(scores) / len(scores):.2f}"

    assert "Warning: The ranking is out of date" in ranked.run("export", "ranking")[1]
    assert "out of date" in ranked.api("get", "exports/ranking.csv")["Peerlens-Warning"]
    assert "have changed" in ranked.api("get", "ranking/papers/").json()["stale"]
    listed = {row["table"]: row["stale"] for row in ranked.api("get", "exports/").json()["results"]}
    assert listed["ranking"] and not listed["decisions"]
    assert f"<b>{mean}</b>mean score" in ranked.page("ranking:paper", review.paper_id)
    assert f'{mean}<div><span class="tag tag-warning">Ranked on' in ranked.page("ranking:table")
    text = ranked.pdf_text(paper=review.paper_id)
    assert f"Mean score {mean}" in text and "Its scores have changed" in text


def test_a_paper_withdrawn_since_is_marked(ranked):
    first = ranked.table("ranking")[0]["paper_id"]
    ranked.import_rows("papers.csv", ["paper_id", "decision"], [first, "Withdrawn"])
    assert [row["status"] for row in ranked.table("ranking")[:2]] == ["withdrawn", "active"]
    assert ranked.api("get", "ranking/papers/").json()["results"][0]["status"] == "withdrawn"
    assert "Withdrawn since this ranking" in ranked.pdf_text(q=first)
    assert "~~rank#1\n" not in ranked.run("export", "ranking", "--format", "hotcrp")[0]


def test_an_export_that_needs_a_run_offers_it(example):
    assert "peerlens rank-reviews conf" in example.run("export", "review-ranking")[1]
    assert "no ranking of reviews" in example.api("get", "exports/review-ranking.csv")["Peerlens-Warning"]
    with pytest.raises(UserError, match="peerlens rank conf"):
        example.run("export", "ranking", "--format", "hotcrp")
    assert example.api("get", "exports/ranking.hotcrp").status_code == 409
    page = example.page("exports:downloads")
    assert "review-ranking.csv" not in page and "ranking.hotcrp" not in page
    assert "Rank the reviews" in page and "Rank the papers" in page
