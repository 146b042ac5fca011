"""The reader and the graders together, through exports, pages and selection. The reviews are simulated."""

from io import StringIO
from random import Random

import numpy as np
import pytest
from django.core.management import call_command
from django.urls import reverse

from desk.attention.actions import confirm, dismiss
from desk.attention.report import in_order
from desk.exports.review_tables import reviews_table
from grading.grades import exclude_grade, grader_for
from grading.models import Grade
from inference.assessment.concerns import grading_order
from inference.assessment.options import Options
from inference.assessment.poor_share import poor_share, record_random_sample
from inference.assessment.reader_agreement import Proportion, reader_agreement
from inference.assessment.services import assess
from inference.assessment.verdicts import current_verdicts
from inference.flags.refreshing import refresh_flags
from inference.metrics import auc
from inference.pgpr.model import entropy
from inference.ranking.options import Options as RankingOptions
from inference.ranking.selectors import chances_without
from inference.ranking.services import rank
from inference.reading.services import read_venue
from inference.selection import select_reviews
from jobs.errors import UserError
from tests.inference.assessment.venues import as_dicts, exported, simulated_venue
from tests.inference.reader.reviews import SOUND, SUBJECTS, review_on
from tests.support.factories import (
    client_of,
    make_grade,
    make_member,
    make_paper,
    make_review,
    make_venue,
    store_text,
    viewer_of,
)
from venues.access import Viewer
from venues.models import Review
from venues.services import mark_changed

pytestmark = pytest.mark.django_db

PLAIN = Options(encoder="none")
THIN = "This is a nice paper. I liked it a lot, and it is well written. I think that it is good work."


@pytest.fixture
def venue():
    """Read, with reviews `thin`, `also-thin`, `sound` and `foreign` beside twelve others."""
    venue = make_venue()
    for subject in SUBJECTS[:4]:
        paper = make_paper(venue)
        for variant in range(3):
            make_review(paper, 4 + variant, review_on(subject, variant))
    texts = {
        "thin": THIN,
        "also-thin": f"{THIN} Well done.",
        "sound": SOUND,
        "foreign": "论文的实验不够充分。" * 20,
    }
    for name, text in texts.items():
        make_review(make_paper(venue, title=""), 6, text, external_id=name)
    read_venue(venue)
    return venue


def grade(venue, name, rating, graders="ABC"):
    review = venue.reviews.get(external_id=name)
    return [make_grade(review, rating, grader_for(venue, grader, "import")) for grader in graders]


def grade_overall(review, value, grader):
    grade = make_grade(review, 3, grader_for(review.venue, grader, "import"))
    Grade.objects.filter(pk=grade.pk).update(overall=value, **dict.fromkeys(grade.ratings))


def column(venue, name):
    return {key: row[name] for key, row in exported(venue).items()}


def test_grades_clear_and_confirm_and_the_reader_alone_stands_when_they_go(venue):
    alone = column(venue, "concern")
    assert alone["thin"] > 0.5 > alone["sound"] and alone["foreign"] is None
    assert set(column(venue, "grading_order").values()) == {None}
    good, _, _, _ = (
        grade(venue, *each) for each in [("thin", 4), ("also-thin", 1), ("sound", 1), ("foreign", 1)]
    )
    assess(venue, PLAIN)
    after = column(venue, "concern")
    assert after.pop("thin") < 0.05 and min(map(after.pop, ["also-thin", "sound", "foreign"])) > 0.9
    assert after.items() <= alone.items()
    operator = Viewer.operator(venue)
    assert in_order(operator, operator.reviews(), "concern").last().external_id == "thin"

    for each in good:
        exclude_grade(each, "Test")
    venue.reviews.filter(external_id="sound").update(text=store_text(venue, f"{SOUND} Thank you."))
    mark_changed(venue)
    assert column(venue, "concern")["sound"] is None
    read_venue(venue)
    again = column(venue, "concern")
    assert (again["thin"], again["sound"]) == pytest.approx((alone["thin"], alone["sound"]), abs=0.05)


def test_nothing_that_a_chair_sees_depends_on_the_grades_of_their_own_review(venue):
    chair = make_member(venue, "chair")
    venue.reviews.filter(external_id="thin").update(reviewer=chair)
    own, client, seen = venue.reviews.get(external_id="thin"), client_of(chair), []
    for rating in (1, 4):
        grade(venue, "thin", rating)
        assess(venue, PLAIN)
        viewer = viewer_of(chair)
        rows = as_dicts(reviews_table(viewer))
        page = client.get(reverse("attention:review", args=[venue.slug, own.pk])).context
        seen.append(
            [
                {key: (row["concern"], row["grading_order"]) for key, row in rows.items()},
                [review.pk for review in in_order(viewer, viewer.reviews(), "concern")],
                select_reviews(viewer, "concern", enough=9).review_ids,
                (page["marked"].figures, page["assessed"].faults),
                reader_agreement(viewer),
            ]
        )
    assert seen[0] == seen[1]
    assert rows["thin"]["grading_order"] is None
    assert sorted(filter(None, (row["grading_order"] for row in rows.values()))) == [*range(1, 16)]
    assert column(venue, "concern")["thin"] < 0.05 < rows["thin"]["concern"]


def test_chairs_verdicts_count_and_the_page_shows_who_agrees_with_the_reader(venue):
    refresh_flags(venue)
    alone, operator = column(venue, "concern"), Viewer.operator(venue)
    dismiss(operator, venue.flags.get(kind="thin", review__external_id="thin"))
    confirm(operator, venue.flags.get(kind="thin", review__external_id="also-thin"))
    assess(venue, PLAIN)
    after = column(venue, "concern")
    assert after["thin"] < alone["thin"] - 0.2 and after["also-thin"] > 0.95

    for name, rating in [("thin", 4), ("also-thin", 1), ("sound", 4)]:
        grade(venue, name, rating)
    assess(venue, PLAIN)
    thin = reader_agreement(operator)[0]
    found = thin.graders_agreed, thin.low_without, thin.reader_found, thin.chairs_confirmed
    assert [(each.count, each.total) for each in found] == [(1, 2), (0, 1), (1, 1), (1, 2)]
    page = client_of(make_member(venue, "chair")).get(reverse("assessment:reader", args=[venue.slug])).text
    assert "Says little" in page and "12% to 88%" in page
    assert (Proportion.of(8, 10).low, Proportion.of(8, 10).high) == pytest.approx((0.541, 0.931), abs=1e-3)


def test_a_verdict_stays_open_until_the_grades_settle_it(venue):
    keys = dict(venue.reviews.values_list("external_id", "pk"))

    def still_open(**options):
        verdicts = current_verdicts(venue, keys.values(), **options)
        return {name for name in ("thin", "also-thin", "sound") if verdicts[keys[name]].open}

    assert still_open() == {"thin", "also-thin", "sound"}
    for name, rating in [("thin", 1), ("also-thin", 1), ("sound", 4)]:
        grade(venue, name, rating, "A")
    assert still_open() == {"thin", "also-thin"}
    grade(venue, "thin", 1, "B"), grade(venue, "also-thin", 4, "B")
    assert still_open() == {"also-thin"}
    selection = select_reviews(Viewer.operator(venue), "concern")
    assert keys["also-thin"] in selection.review_ids and selection.skipped == {"graded enough": 2}

    assess(venue, PLAIN)
    stored, quick, refitted = (
        column(venue, "concern"),
        *(current_verdicts(venue, keys.values(), refit=r) for r in (False, True)),
    )
    assert {name: quick[pk].concern for name, pk in keys.items() if stored[name]} == pytest.approx(
        {name: concern for name, concern in stored.items() if concern}, abs=1e-4
    )
    assert refitted[keys["thin"]].concern == pytest.approx(stored["thin"], abs=0.05)


def test_the_order_follows_doubt_and_then_the_ranking_and_a_batch_follows_the_order():
    venue = simulated_venue("now", 1, papers=20)
    operator = Viewer.operator(venue)
    with pytest.raises(UserError, match="not been read"):
        select_reviews(operator, "concern")
    assess(venue, PLAIN)
    rows = sorted(exported(venue).values(), key=lambda row: row["grading_order"])
    assert [row["grading_order"] for row in rows] == [*range(1, len(rows) + 1)]
    assert np.diff(entropy(np.array([row["concern"] for row in rows]))).max() < 1e-4

    before = grading_order(operator)
    rank(venue, RankingOptions(slots=6))
    after = grading_order(operator)
    pivotal = [
        pk
        for pk, each in chances_without(operator).items()
        if abs(each.p_accept - each.p_accept_without) > 0.2
    ]
    assert sum(map(after.get, pivotal)) < 0.8 * sum(map(before.get, pivotal))

    assert select_reviews(operator, "concern", count=20, random_share=0).review_ids == [*after][:20]
    batch = select_reviews(operator, "concern", count=20)
    assert batch.sample == [batch.review_ids[9], batch.review_ids[19]]
    assert [pk for pk in batch.review_ids if pk not in batch.sample] == [
        pk for pk in after if pk not in batch.sample
    ][:18]
    assert select_reviews(operator, "concern", count=20, seed=1).sample != batch.sample


def test_the_share_of_poor_reviews_comes_from_the_random_sample_alone():
    venue = simulated_venue("now", 1, papers=40)
    operator, reviews = Viewer.operator(venue), list(venue.reviews.order_by("pk"))
    poor = {review.pk for review in reviews[::5]}

    def grade_all(keys):
        for review in Review.objects.filter(pk__in=keys):
            for grader in "AB":
                grade_overall(review, 1.5 if review.pk in poor else 3.5, grader)
        assess(venue, PLAIN)

    grade_all(sorted(poor)[:12])
    assert poor_share(operator) is None
    selection = select_reviews(operator, "random", count=50, enough=2)
    record_random_sample(selection.sample)
    assert poor_share(operator) is None
    grade_all(selection.review_ids)
    found, graded = poor_share(operator), {*selection.sample, *sorted(poor)[:12]}
    assert found.share == pytest.approx(len(poor & {*selection.sample}) / len(selection.sample), abs=0.02)
    assert found.low < 0.2 < found.high
    assert found.seen == pytest.approx(min(len(poor & graded) / (found.share * len(reviews)), 1), abs=0.08)
    page = client_of(make_member(venue, "chair")).get(reverse("assessment:overview", args=[venue.slug])).text
    assert f"reviews are poor ({100 * found.low:.0f} to {found.high:.0%}), and you have seen" in page


def test_a_standard_reaches_the_next_edition_from_overall_grades_that_were_never_assessed(tmp_path):
    def edition(slug, seed):
        """Half of the reviews end with a numbered list."""
        venue, random = simulated_venue(slug, seed, papers=15, decided=False), Random(seed)
        listed = {review.external_id: random.random() < 0.5 for review in venue.reviews.all()}
        for review in venue.reviews.all():
            extra = "\n1. Typos.\n2. Fonts.\n3. Colours." * listed[review.external_id]
            venue.reviews.filter(pk=review.pk).update(text=store_text(venue, review.text.body + extra))
        return venue, listed

    def taught(*arguments):
        output = StringIO()
        call_command("assess", "now", "--encoder=none", *map(str, arguments), stdout=output, stderr=output)
        concern = column(venue, "concern")
        return auc(
            np.array([concern[key] for key in listed]), ~np.array([*listed.values()])
        ), output.getvalue()

    (earlier, was_listed), (venue, listed), file = edition("then", 0), edition("now", 1), tmp_path / "model"
    for review in earlier.reviews.all():
        for grader in "AB":
            grade_overall(review, 3.5 if was_listed[review.external_id] else 1.5, grader)
    assert taught()[0] < 0.7
    score, said = taught("--history=then")
    assert score > 0.9 and "standards that were learned" in said
    call_command(
        "assess", "then", "--encoder=none", "--save-model", str(file), stdout=StringIO(), stderr=StringIO()
    )
    earlier.delete()
    score, said = taught("--model", file)
    assert score > 0.9 and "the saved model brought" in said
