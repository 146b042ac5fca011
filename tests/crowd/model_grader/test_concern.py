"""What a machine's grades move, and what they must not. The reviews and all grades are simulated."""

import numpy as np
import pytest
from django.urls import reverse

from crowd.model_grader.running import grade_batch
from crowd.peers.feedback import count_ready
from grading.grades import grader_for
from inference.assessment.options import Options
from inference.assessment.services import assess
from inference.assessment.verdicts import current_verdicts
from inference.concern.machines import judge_machines
from inference.flags.refreshing import refresh_flags
from inference.pgpr.data import Grades
from inference.pgpr.quality import GraderTraits
from tests.crowd.support import draft, publish
from tests.inference.assessment.venues import exported
from tests.support.factories import client_of, make_grade, make_member, make_paper, make_review, make_venue
from venues.access import Viewer
from venues.models import Role


@pytest.mark.parametrize(
    ("follows", "shared", "trust", "weight"),
    [
        (1, 80, "worth trusting", (0.9, 1)),
        (0, 80, "not worth trusting", (0, 0.05)),
        (1, 0, "untested", (0.2, 0.3)),
    ],
)
def test_a_machine_is_weighed_against_people_on_shared_reviews(follows, shared, trust, weight):
    rng = np.random.default_rng(0)
    truth, review = np.where(np.arange(200) % 5, 3.1, 1.9), np.arange(shared).repeat(2)
    people = Grades(review, np.arange(len(review)) % 6, truth[review] + rng.normal(0, 0.3, len(review)))
    # The one that does not follow the reviews calls them all sound, which is right for most.
    value = truth + 0.5 + rng.normal(0, 0.15, 200) if follows else np.full(200, 3.1)
    machine = Grades(np.arange(200), np.zeros(200, int), value, value[:, None].repeat(8, axis=1))
    traits, (agreement,) = judge_machines(people, GraderTraits.of_strangers(people.n_graders), machine, 200)
    assert (agreement.trust, agreement.shared) == (trust, shared)
    assert weight[0] <= 1 - traits.p_ignores[0] <= weight[1]
    assert trust != "worth trusting" or 0.3 < traits.bias[0] < 0.6


def test_its_grades_move_concern_and_nothing_that_rests_on_people(db, server):
    venue, options = make_venue(), Options(encoder="none")
    writer, poor = make_member(venue), {*range(0, 24, 4), 24, 26}
    reviews = [make_review(make_paper(venue), external_id=f"r{n}", reviewer=writer) for n in range(27)]
    for number, review in enumerate(reviews[:24]):
        for name in "AB":
            make_grade(review, 1 if number in poor else 4, grader_for(venue, name, "import"))
    make_grade(reviews[26], 1, grader_for(venue, "A", "import"), quotes={"offensiveness": "The method"})

    def results():
        assess(venue, options)
        refresh_flags(venue)
        return exported(venue), count_ready(Viewer.operator(venue))

    before, feedback = results()
    poor_texts = {reviews[number].text.body for number in poor}
    server.rate = lambda text: 1 if text in poor_texts else 4
    grade_batch(publish(draft("model", reviews, venue=venue)))
    after, feedback_after = results()

    assert after["r24"]["concern"] > 0.9 and after["r24"]["concern"] > before["r24"]["concern"]
    assert after["r25"]["concern"] < before["r25"]["concern"] / 2
    for rows in (before, after):
        for row in rows.values():
            del row["concern"], row["grading_order"]
    assert after == before and feedback_after == feedback == 0
    verdicts = current_verdicts(venue, [review.pk for review in reviews[24:]]).values()
    assert [(each.n_grades, each.open, each.concern > 0.5) for each in verdicts] == [
        (0, True, True),
        (0, True, False),
        (1, True, True),
    ]
    page = (
        client_of(make_member(venue, Role.CHAIR)).get(reverse("assessment:graders", args=[venue.slug])).text
    )
    assert "Worth trusting" in page and "On the 25 reviews that people graded too" in page


def test_an_untested_machine_moves_concern_a_little_and_gives_no_quality(db, server):
    venue = make_venue()
    reviews = [make_review(make_paper(venue), external_id=f"r{n}") for n in range(3)]
    server.rate = lambda text: 1 if text == reviews[0].text.body else 4
    grade_batch(publish(draft("model", reviews[:2], venue=venue)))
    assess(venue, Options(encoder="none"))
    rows = exported(venue)
    assert rows["r1"]["concern"] < rows["r2"]["concern"] < rows["r0"]["concern"]
    assert all(row["quality"] is None and not row["n_grades"] for row in rows.values())
