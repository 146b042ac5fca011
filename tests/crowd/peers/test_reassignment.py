"""Work that loses its grader, or comes back to them."""

import pytest
from django.core.management import call_command
from django.db.models import F

from crowd.peers import mail, queue
from crowd.peers.passing_on import pass_on
from crowd.peers.progress import progress_of
from grading.grades import usable_grades
from jobs.errors import UserError
from tests.support.factories import (
    client_of,
    make_paper,
    make_review,
    relate,
    run_jobs,
    store_text,
    viewer_of,
)
from tests.support.peers import client_at, grade_all, held, sync
from venues.models import Member, Part, Relation
from venues.services import mark_changed
from venues.signin import guest_account_for, make_link


def skip_one(batch, member):
    task = held(batch, grader__member=member, state="open").first()
    queue.skip(viewer_of(member), task)
    sync(batch)
    return task


def figures(committee, batch):
    return progress_of(viewer_of(committee.chair), batch)


def test_a_review_that_nobody_takes_over_stays_in_the_target_and_is_listed(committee):
    batch, (skipper, conflicted, leaver, *_) = committee.launch(), committee.reviewers
    page = client_of(skipper).get(committee.url("task", held(batch, grader__member=skipper).first().pk)).text
    assert "the chairs see that it is short of a grader" in page and "goes to someone else" not in page
    skipped = skip_one(batch, skipper)
    queue.declare_conflict(viewer_of(conflicted), held(batch, grader__member=conflicted).first())
    queue.opt_out(leaver)
    sync(batch)
    for member in committee.reviewers:
        grade_all(member)
    page = client_of(committee.chair).get(committee.url("batch", batch.pk), {"short": "all"}).text
    assert "<b>27</b> of 36 grades" in page and "9 of them have no grader" in page
    assert f">{skipped.item.review.external_id}<" in page and "Pass them on" in page


def test_a_chair_passes_reviews_on_once_or_for_good(committee):
    batch, chair, member = committee.launch(), client_of(committee.chair), committee.reviewers[0]

    def press(when):
        chair.post(committee.url("control", batch.pk), {"action": "pass-on", "when": when, "most": 10})
        run_jobs()
        return figures(committee, batch).vacant

    task = skip_one(batch, member)
    assert press("once") == 0
    taker = held(batch, item=task.item).latest("pk").grader.member
    assert not taker.reviews.filter(paper=task.item.review.paper).exists()
    skip_one(batch, member)
    assert figures(committee, batch).vacant == 1 and press("always") == 0
    skip_one(batch, member)
    assert figures(committee, batch).vacant == 0 == press("never")
    skip_one(batch, member)
    assert (figures(committee, batch).vacant, figures(committee, batch).target) == (1, 36)


def test_passing_on_respects_conflicts_and_the_cap_and_needs_conflicts_loaded(committee, capsys):
    batch = committee.launch(reviews_per_person=6)
    task = skip_one(batch, committee.reviewers[0])
    paper = task.item.review.paper
    *barred, free = (member for member in committee.reviewers if not member.reviews.filter(paper=paper))
    for member in barred:
        relate(member, paper)
    call_command("batch", "pass-on", str(batch.pk))
    assert "1 of the grades have lost their grader" in capsys.readouterr().out
    call_command("batch", "pass-on", str(batch.pk), "--per-person", "7")
    assert held(batch, item=task.item).latest("pk").grader.member == free

    Relation.objects.all().delete()
    with pytest.raises(UserError, match="until authors and conflicts are loaded"):
        pass_on(viewer_of(committee.chair), batch)


def test_as_a_term_it_also_finds_graders_for_a_papers_only_review(committee):
    lonely = make_review(make_paper(committee.venue), reviewer=committee.reviewers[0])
    batch = committee.launch(pass_on=True)
    assert held(batch, item__review=lonely).count() == 3
    assert not held(batch, grader__member=F("item__review__reviewer"))


def test_someone_who_had_finished_is_told_that_the_work_is_new_and_is_not_called_late(
    committee, mailoutbox, let_pass
):
    batch, (skipper, *others) = committee.launch(pass_on=True), committee.reviewers
    for member in others:
        grade_all(member)
    let_pass(days=1)
    mailoutbox.clear()
    skip_one(batch, skipper)
    [news] = mailoutbox
    assert news.subject.endswith(": 1 new review to grade") and "reminder" not in news.body
    mail.request_reminder(batch)
    sync(batch)
    assert [message.to for message in mailoutbox[1:]] == [[skipper.email]]

    let_pass(days=1)
    mail.request_reminder(batch)
    sync(batch)
    assert [m.subject for m in mailoutbox[2:] if m.to == news.to] == [
        f"{committee.venue}: 1 review left to grade"
    ]


def test_a_grade_whose_review_was_edited_is_asked_for_again(committee, mailoutbox):
    batch, member = committee.launch(), committee.reviewers[0]
    grade_all(member)
    review = held(batch, grader__member=member).first().item.review
    original = review.text

    def edit(text):
        committee.venue.reviews.filter(pk=review.pk).update(text=text)
        mark_changed(committee.venue, Part.TEXTS)

    edit(store_text(committee.venue, "Rewritten."))
    page = client_of(member).get(committee.url("queue")).text
    assert "<b>5</b> of 6" in page and "Edited since" in page and "All done" not in page
    mailoutbox.clear()
    sync(batch)
    assert [(m.to, m.subject.partition(": ")[2]) for m in mailoutbox] == [
        ([member.email], "1 edited review to look at again")
    ]
    page = client_of(committee.chair).get(committee.url("batch", batch.pk)).text
    assert "<b>5</b> of 36" in page and "1 grade does not count because the review was edited" in page

    edit(original)
    sync(batch)
    assert figures(committee, batch).graded == 6
    edit(store_text(committee.venue, "Rewritten again."))
    sync(batch)
    grade_all(member)
    assert figures(committee, batch).graded == usable_grades(committee.venue).count() == 6


@pytest.mark.parametrize("has_email", [False, True])
def test_tasks_that_are_hidden_from_a_guest_go_to_someone_who_can_see_them(committee, has_email):
    batch = committee.launch(spread="committee", graders_per_review=1)
    task = held(batch).first()
    member = task.grader.member
    relate(committee.chair, task.item.review.paper)
    if not has_email:
        Member.objects.filter(pk=member.pk).update(email="")
    rows = mail.mail_merge(viewer_of(committee.chair), batch).rows
    if has_email:
        link = next((row[-1] for row in rows if row[0] == member.external_id), None)
        client_at(link or make_link(guest_account_for(member)))
    sync(batch)
    assert held(batch, item=task.item).get().grader.member != member
