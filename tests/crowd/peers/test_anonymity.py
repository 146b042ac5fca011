"""A chair who also reviews, or who has a conflict, is the hardest viewer to keep things from."""

import re

from django.urls import reverse

from crowd import batches
from crowd.models import Task
from crowd.peers import feedback, mail, queue
from crowd.peers.launching import draft_batch
from desk.attention.revisions import request_revision
from grading.grades import Answers
from grading.rubric import CRITERIA
from tests.support.factories import client_of, make_member, make_paper, make_review, relate, viewer_of
from tests.support.peers import client_at, grade_all, held
from venues.access import Viewer
from venues.models import Relation


def seen_by_chair(committee, batch):
    client = client_of(committee.chair)
    urls = [
        committee.url("batch", batch.pk),
        committee.url("release"),
        reverse("crowd:batches", args=[committee.venue.slug]),
    ]
    pages = [re.sub(r'value="\w{64}"', "", client.get(url).text) for url in urls]
    return pages, [row[0] for row in mail.mail_merge(viewer_of(committee.chair), batch).rows]


def guest_of(committee, batch, member):
    rows = mail.mail_merge(viewer_of(committee.chair), batch).rows
    return client_at(next(row[-1] for row in rows if row[0] == member.external_id))


def test_nothing_that_a_chair_sees_changes_as_their_own_review_is_graded(committee):
    own = make_review(committee.papers[0], reviewer=committee.chair)
    batch = committee.launch(spread="committee", reviews_per_person=20)
    before = seen_by_chair(committee, batch)

    tasks = list(held(batch, item__review=own))
    assert len(tasks) == 3
    for task in tasks[1:]:
        queue.submit(viewer_of(task.grader.member), task, Answers(dict.fromkeys(CRITERIA, 1)))
    queue.skip(viewer_of(tasks[0].grader.member), tasks[0])
    assert seen_by_chair(committee, batch) == before


def test_co_reviewers_are_not_asked_about_someone_who_can_look_up_their_names(committee):
    paper, area_chair = committee.papers[0], committee.reviewers[0]
    make_review(paper, reviewer=committee.chair)
    relate(area_chair, paper, Relation.Kind.AREA_CHAIR)
    batch = committee.launch()
    writers = {task.item.review.reviewer for task in held(batch, item__review__paper=paper)}
    assert writers == set(committee.reviewers[1:3])


def test_a_conflicted_paper_is_graded_but_leaves_no_trace_for_its_chair(committee):
    secret = make_paper(committee.venue, title="Secret title")
    for number in range(2):
        make_review(secret, reviewer=make_member(committee.venue, email="", name=f"Secret reviewer {number}"))
    relate(committee.chair, secret)
    viewer = viewer_of(committee.chair)
    batch = draft_batch(viewer)
    batches.publish(viewer, batch)
    assert held(batch, item__review__paper=secret).count() == 2

    with_it = seen_by_chair(committee, batch)
    secret.delete()
    assert seen_by_chair(committee, batch) == with_it


def test_a_chair_who_opens_a_mail_merge_link_finds_neither_their_review_nor_their_conflicts(committee):
    own = make_review(make_paper(committee.venue, title="Secret: own"), reviewer=committee.chair)
    batch = committee.launch(spread="committee", reviews_per_person=20)
    task = held(batch, item__review=own).first()
    member = task.grader.member
    conflicted = held(batch, grader=task.grader).exclude(item__review=own).first()
    written = member.reviews.first()
    request_revision(Viewer.operator(committee.venue), written, "Secret: request")
    for paper in {conflicted.item.review.paper, written.paper}:
        relate(committee.chair, paper)

    guest = guest_of(committee, batch, member)
    page = guest.get(committee.url("queue")).text
    assert "Secret" not in page and f"{conflicted.item.review.paper.title}<" not in page
    for hidden in (task, conflicted):
        assert guest.get(committee.url("task", hidden.pk)).status_code == 404
    assert client_of(member).get(committee.url("queue")).text.count("Secret") == 2


def test_a_guest_link_to_another_chair_opens_no_chairs_page(committee):
    make_review(committee.papers[0], reviewer=committee.chair)
    batch = committee.launch()
    assert (
        guest_of(committee, batch, committee.chair).get(committee.url("batch", batch.pk)).status_code == 403
    )


def test_feedback_is_withheld_from_a_guest_who_may_be_a_conflicted_chair(committee):
    batch, member = committee.launch(), committee.reviewers[0]
    guest = guest_of(committee, batch, member)
    for reviewer in committee.reviewers:
        grade_all(reviewer)
    assert not held(batch, state=Task.State.OPEN)
    batches.stop(viewer_of(committee.chair), batch)
    feedback.release_feedback(viewer_of(committee.chair))
    assert "You: 3." in guest.get(committee.url("feedback")).text

    relate(committee.chair, committee.papers[0])
    assert "You: 3." not in guest.get(committee.url("feedback")).text
    assert "You: 3." in client_of(member).get(committee.url("feedback")).text
