from collections import Counter
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db.models import F
from django.utils import timezone

from crowd import batches, syncing
from crowd.models import Batch
from crowd.peers import queue
from crowd.peers.jobs import recheck_ended_batches
from crowd.peers.launching import draft_batch
from grading.grades import usable_grades
from jobs.errors import UserError
from tests.support.factories import (
    client_of,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    run_jobs,
    viewer_of,
)
from tests.support.peers import grade_all, held
from venues.access import Viewer
from venues.models import Paper, Relation, Role
from venues.services import mark_changed, merge_members


def pairs(batch):
    return set(held(batch).values_list("item__review", "grader__member"))


def test_co_reviewers_grade_each_other_and_nobody_else_does(committee):
    batch = committee.launch()
    reviews = list(committee.venue.reviews.all())
    assert pairs(batch) == {
        (review.pk, other.reviewer_id)
        for review in reviews
        for other in reviews
        if other.paper_id == review.paper_id and other != review
    }
    assert set(batch.items.values_list("wanted", "taken")) == {(2, 2)}


def test_spreading_keeps_to_the_cap_and_avoids_writers_delegators_authors_and_conflicts(committee):
    paper, (*_, delegator, author, conflicted) = committee.papers[0], committee.reviewers
    relate(author, paper, Relation.Kind.AUTHOR)
    relate(conflicted, paper)
    paper.reviews.update(delegated_by=delegator)
    batch = committee.launch(spread="committee", reviews_per_person=5)

    assert set(Counter(member for _, member in pairs(batch)).values()) == {5}
    assert not held(batch, grader__member=F("item__review__reviewer"))
    assert not held(batch, item__review__paper=paper, grader__member__in=[delegator, author, conflicted])
    assert not held(batch, grader__member__role__in=[Role.CHAIR, Role.NONE])
    assert not batch.items.filter(taken=0)


def test_spreading_waits_for_conflicts_and_a_declared_one_is_not_enough(committee):
    Relation.objects.all().delete()
    batch, viewer = committee.launch(), viewer_of(committee.reviewers[0])
    queue.declare_conflict(viewer, queue.tasks_of(viewer).first())
    batches.stop(Viewer.operator(committee.venue), batch)
    with pytest.raises(UserError, match="until authors and conflicts are loaded"):
        committee.launch(spread="committee")


def test_a_venue_without_reviewers_ids_is_refused(db):
    venue = make_venue()
    make_review(make_paper(venue))
    with pytest.raises(UserError, match="who wrote these reviews"):
        draft_batch(Viewer.operator(venue))


def test_a_review_by_an_unknown_writer_goes_to_nobody_who_may_have_written_it(committee):
    listed, unlisted = (make_review(make_paper(committee.venue)) for _ in range(2))
    for member in committee.reviewers[:4]:
        relate(member, listed.paper, Relation.Kind.ASSIGNED)
    batch = committee.launch(spread="committee", reviews_per_person=50)
    assert {task.grader.member for task in held(batch, item__review=listed)} == set(committee.reviewers[4:])
    assert not held(batch, item__review=unlisted)


def test_withdrawn_papers_and_people_without_access_are_left_out(committee):
    Paper.objects.filter(pk=committee.papers[3].pk).update(status=Paper.Status.WITHDRAWN)
    batch, leaver = committee.launch(), committee.reviewers[0]
    assert not held(batch, item__review__paper=committee.papers[3])
    assert held(batch, grader__member=leaver)
    leaver.role = Role.NONE
    leaver.save()
    syncing.sync(batch)
    assert not held(batch, grader__member=leaver)


def test_a_conflict_added_later_hides_the_task_at_once_and_the_next_sync_replaces_it(committee):
    batch = committee.launch(spread="committee", graders_per_review=1)
    task = held(batch).first()
    member, paper = task.grader.member, task.item.review.paper
    relate(member, paper)
    assert not queue.tasks_of(viewer_of(member)).filter(item__review__paper=paper)

    syncing.sync(batch)
    assert held(batch, item=task.item).get().grader.member != member
    assert set(batch.items.values_list("taken", flat=True)) == {1}


def test_a_conflict_found_after_the_end_takes_the_grades_out(committee):
    batch, member = committee.launch(), committee.reviewers[0]
    grade_all(member)
    batches.stop(Viewer.operator(committee.venue), batch)
    relate(member, committee.papers[0])
    recheck_ended_batches()
    assert usable_grades(committee.venue).count() == 4
    assert not usable_grades(committee.venue).filter(review__paper=committee.papers[0])


def test_two_records_of_one_person_once_merged_do_not_grade_each_other(committee):
    batch, (keep, drop) = committee.launch(), committee.reviewers[:2]
    grade_all(drop)
    merge_members(keep, drop)
    mark_changed(committee.venue)
    syncing.sync(batch)
    assert not held(batch, grader__member=F("item__review__reviewer"))
    assert usable_grades(committee.venue).count() == 4


def test_a_skipped_review_goes_to_someone_else_and_never_comes_back(committee):
    batch = committee.launch(spread="committee", graders_per_review=1)
    item, asked = batch.items.first(), []
    while task := held(batch, item=item).first():
        asked.append(task.grader.member)
        queue.skip(viewer_of(asked[-1]), task)
        syncing.sync(batch)
    assert Counter(asked) == Counter(set(committee.reviewers) - {item.review.reviewer})


def test_a_second_batch_asks_nobody_for_a_grade_that_they_gave(committee):
    first = committee.launch()
    grade_all(committee.reviewers[0])
    batches.stop(Viewer.operator(committee.venue), first)
    assert pairs(committee.launch()) == {
        pair for pair in pairs(first) if pair[1] != committee.reviewers[0].pk
    }


def test_a_top_n_needs_an_assessment_and_the_terms_are_checked(committee):
    viewer = Viewer.operator(committee.venue)
    for terms, cause in [
        ({"top": 3}, "not been assessed"),
        ({"spread": "everyone"}, "spread must be"),
        ({"reviews_per_person": 0}, "reviews per person"),
        ({"reward": 2}, "no reward"),
    ]:
        with pytest.raises(UserError, match=cause):
            draft_batch(viewer, **terms)
    assert not Batch.objects.exists()


def test_the_page_offers_every_way_of_choosing_reviews(committee):
    chair, listed = client_of(committee.chair), committee.papers[1].reviews.order_by("pk")[:2]
    terms = {"spread": "co-reviewers", "form": "short", "unit": "top"}
    terms |= {"graders_per_review": 2, "reviews_per_person": 9, "days_open": 7}

    def drafted(**choice):
        assert chair.post(committee.url("launch"), terms | choice).status_code == 302
        run_jobs()
        return [item.review for item in Batch.objects.first().items.order_by("position")]

    ids = ", ".join(review.external_id for review in listed)
    assert drafted(strategy="picked", picked=ids, amount=10) == list(listed)
    assert len(drafted(strategy="random", amount=50, unit="percent")) == 9
    refused = chair.post(committee.url("launch"), terms | {"strategy": "random", "amount": 1.5})
    assert "Say how many reviews" in refused.text


def test_of_two_drafts_of_the_same_reviews_only_one_is_launched(committee):
    viewer, chair = Viewer.operator(committee.venue), client_of(committee.chair)
    first, second = draft_batch(viewer), draft_batch(viewer)
    assert not queue.tasks_of(viewer_of(committee.reviewers[0]))
    batches.publish(viewer, first)
    assert "cannot be launched" in chair.get(committee.url("batch", second.pk)).text
    page = chair.post(committee.url("control", second.pk), {"action": "launch"}, follow=True).text
    assert "Batch 2 stays a draft" in page and f"“Batch 1” (batch {first.pk})" in page
    assert Batch.objects.get(pk=second.pk).state == "draft"


def test_a_batch_that_is_opened_again_does_not_ask_what_a_later_one_has_asked(committee):
    first = committee.launch()
    Batch.objects.update(state=Batch.State.DONE)
    syncing.sync(first)
    second = committee.launch()
    batches.resume(Viewer.operator(committee.venue), first)
    syncing.sync(first)
    assert [len(pairs(batch)) for batch in (first, second)] == [0, 36]


def test_the_deadline_closes_the_batch(committee):
    batch = committee.launch()
    Batch.objects.update(closes_at=timezone.now() - timedelta(seconds=1))
    assert not queue.open_tasks_of(viewer_of(committee.reviewers[0]))
    syncing.sync(batch)
    assert batch.is_over


def test_the_command_drafts_publishes_and_warns(committee, capsys, mailoutbox):
    make_review(committee.papers[0], reviewer=make_member(committee.venue, email="", name="Reviewer 77"))
    call_command("batch", "create", committee.venue.slug, "--channel", "peers", "--form", "full")
    printed = capsys.readouterr().out
    assert "42 tasks for 7 people" in printed and "full form" in printed
    assert "Mail is not set up" in printed and "Mail has not reached Reviewer 77" in printed
    assert not mailoutbox

    call_command("batch", "publish", str(Batch.objects.get().pk))
    assert len(mailoutbox) == 6
    capsys.readouterr()
    call_command("mail_merge", str(Batch.objects.get().pk))
    assert capsys.readouterr().out.count("/sign-in/") == 7
