import pytest

from crowd.models.peers import PooledFeedback
from crowd.peers import feedback, queue
from grading.grades import exclude_grade
from jobs.errors import UserError
from tests.support.factories import client_of, grader_for_member, make_grade, run_jobs, viewer_of
from tests.support.peers import client_at, links_in


def grade(committee, writer, ratings, **more):
    """Each of the next reviewers grades all of one reviewer's reviews."""
    return [
        make_grade(review, rating, grader_for_member(committee.reviewers[writer + step]), **more)
        for step, rating in enumerate(ratings, 1)
        for review in committee.reviewers[writer].reviews.all()
    ]


def test_it_takes_three_people_whose_grades_count_however_many_grades_they_gave(committee):
    grade(committee, 0, [4, 3, 3])
    grade(committee, 1, [4, 4])
    for excluded in grade(committee, 2, [4, 4, 4])[:3]:
        exclude_grade(excluded, "Careless")
    viewer = viewer_of(committee.chair)
    assert feedback.count_ready(viewer) == 1
    feedback.release_feedback(viewer)

    pool = PooledFeedback.objects.get()
    assert pool.member == committee.reviewers[0] and pool.ratings["overall"] == 3.5
    assert "No feedback this time" in client_of(committee.reviewers[1]).get(committee.url("feedback")).text


def test_unanimous_harshness_looks_like_a_split_and_no_passage_or_paper_is_shown(committee):
    grade(committee, 0, [1, 1, 1], quotes={"fairness": "The method is sound."})
    grade(committee, 1, [1, 1, 4])
    feedback.release_feedback(viewer_of(committee.chair))
    first, second = PooledFeedback.objects.values_list("ratings", flat=True)
    assert first == second
    page = client_of(committee.reviewers[0]).get(committee.url("feedback")).text
    assert "2 or lower" in page
    assert not any(words in page for words in ("method is sound", "Paper ", "Reviewer 1"))


def test_one_more_grader_and_revised_grades_change_nothing(committee):
    grade(committee, 0, [4, 4, 4])
    viewer = viewer_of(committee.chair)
    assert feedback.feedback_of(viewer_of(committee.reviewers[0])) is None
    feedback.release_feedback(viewer)
    grade(committee, 0, [1, 1, 1, 1])
    with pytest.raises(UserError, match="has been released"):
        feedback.release_feedback(viewer)
    assert feedback.feedback_of(viewer_of(committee.reviewers[0])).ratings["overall"] == 4


def test_it_waits_for_grades_and_for_open_batches(committee):
    viewer = viewer_of(committee.chair)
    with pytest.raises(UserError, match="no feedback"):
        feedback.release_feedback(viewer)
    grade(committee, 0, [4, 4, 4])
    committee.launch()
    with pytest.raises(UserError, match="still open"):
        feedback.release_feedback(viewer)


def test_the_release_mails_those_who_have_feedback_and_have_not_opted_out(committee, mailoutbox):
    grade(committee, 0, [4, 4, 4])
    grade(committee, 1, [4, 4, 4])
    queue.opt_out(committee.reviewers[1])
    client_of(committee.chair).post(committee.url("release"), {"note": "<i>Thanks</i>", "sure": "on"})
    run_jobs()
    feedback.mail_feedback(committee.venue)

    [message] = mailoutbox
    assert message.to == [committee.reviewers[0].email]
    page = client_at(links_in(message.body)[0]).get(committee.url("feedback")).text
    assert "You: 4." in page and "&lt;i&gt;Thanks" in page


def test_a_second_release_takes_three_new_graders_and_hides_how_harsh_they_were(committee, mailoutbox):
    viewer, (first, second, third) = viewer_of(committee.chair), committee.reviewers[:3]
    for writer in range(3):
        grade(committee, writer, [4, 4, 4])
    feedback.release_feedback(viewer, "First note")
    run_jobs()
    mailoutbox.clear()
    # As release 1.0.0 stored it.
    PooledFeedback.objects.filter(member=second).update(totals={}, as_of=None)

    grade(committee, 0, [1, 1, 1])  # revisions, which would stand out
    for writer, ratings in [(first, [1, 1, 1]), (second, [1, 1, 4]), (third, [1, 1])]:
        for rating in ratings:
            make_grade(writer.reviews.first(), rating)
    assert feedback.count_ready(viewer) == 2
    assert feedback.release_feedback(viewer).note == "First note"
    run_jobs()
    overall = {pool.member: pool.ratings["overall"] for pool in PooledFeedback.objects.all()}
    assert overall == {first: 3, second: 3, third: 4}
    assert {message.to[0] for message in mailoutbox} == {first.email, second.email}

    # Graders who were too few wait for the next release.
    make_grade(third.reviews.first(), 1)
    assert feedback.count_ready(viewer) == 1
    feedback.release_feedback(viewer)
    assert PooledFeedback.objects.get(member=third).ratings["overall"] == 3
