from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from crowd import syncing
from crowd.models import Batch
from desk.attention.revisions import request_revision
from grading.grades import usable_grades
from grading.models import Draft, Grade
from grading.rubric import CRITERIA, QUOTED
from tests.support.factories import client_of, viewer_of
from tests.support.peers import grade_all, held, make_committee
from venues.models import AuditEntry, Paper, Relation

GOOD = dict.fromkeys(CRITERIA, 4)


def first_task(committee, **terms):
    member = committee.reviewers[0]
    task = held(committee.launch(**terms), grader__member=member).earliest("item__review__paper", "pk")
    return client_of(member), task, committee.url("task", task.pk)


def test_a_grade_leads_to_the_next_review_and_can_be_revised_until_the_deadline(committee):
    client, _, url = first_task(committee)
    assert "Review 2 of 6" in client.post(url, GOOD, follow=True).text
    assert 'name="length" value="4" checked' in client.get(url).text
    client.post(url, GOOD | {"length": 3})
    assert list(usable_grades(committee.venue).values_list("version", "length")) == [(2, 3)]

    Batch.objects.update(closes_at=timezone.now() - timedelta(seconds=1))
    page = client.post(url, GOOD | {"length": 1}, follow=True).text
    assert "has closed" in page and "Thank you for your 1 grade." in page
    assert Grade.objects.count() == 2


def test_a_draft_is_kept_until_the_grade_is_sent(committee):
    client, _, url = first_task(committee)
    assert client.post(url, {"autosave": 1, "claims": 2}).status_code == 204
    assert ">Draft<" in client.get(committee.url("queue")).text
    assert 'name="claims" value="2" checked' in client.get(url).text
    client.post(url, GOOD)
    assert not Draft.objects.exists()


def test_the_full_form_asks_for_passages_and_keeps_the_check_for_a_revision(committee):
    client, _, url = first_task(committee, form="full")
    assert "Not sent yet" in client.post(url, GOOD).text
    client.post(url, GOOD | {f"{key}_no_quote": "on" for key in QUOTED} | {"recommendation": "accept"})
    assert Grade.objects.get().attention_passed
    assert client.get(url).context["form"]["recommendation"].value() == "accept"


def test_someone_elses_task_is_not_found_and_cannot_be_declined(committee):
    _, task, url = first_task(committee)
    for other in (committee.reviewers[1], committee.chair):
        assert client_of(other).get(url).status_code == 404
        assert client_of(other).post(url, GOOD).status_code == 404
        client_of(other).post(committee.url("decline", task.pk), {"skip": ""})
    task.refresh_from_db()
    assert task.holds_place


def test_declaring_a_conflict_drops_the_paper_and_the_grades_given_to_it(committee):
    client, task, url = first_task(committee)
    client.post(url, GOOD)
    client.post(committee.url("decline", task.pk), {"conflict": ""})
    paper = task.item.review.paper
    assert committee.reviewers[0].relations.get(paper=paper).kind == Relation.Kind.CONFLICT
    assert not held(task.batch, grader=task.grader, item__review__paper=paper)
    assert Grade.objects.exists() and not usable_grades(committee.venue)
    assert AuditEntry.objects.filter(paper=paper, action="changed_access").exists()


def test_opting_out_returns_what_is_left_and_keeps_what_was_graded(committee):
    client, task, url = first_task(committee)
    client.post(url, GOOD)
    assert "You have opted out" in client.post(committee.url("opt-out"), follow=True).text
    syncing.sync(task.batch)
    assert list(held(task.batch, grader=task.grader)) == [task]
    assert usable_grades(committee.venue).count() == 1
    assert "You have opted out" not in client.post(committee.url("opt-out"), {"undo": ""}, follow=True).text
    syncing.sync(task.batch)
    assert "<b>1</b> of 6 graded" in client.get(committee.url("queue")).text


def test_a_double_tap_on_send_stores_one_version_and_leads_on(committee):
    client, _, url = first_task(committee)
    pages = [client.post(url, GOOD, follow=True).text for _ in range(2)]
    assert all("Review 2 of 6" in page and "revised" not in page for page in pages)
    assert Grade.objects.count() == 1


def test_going_back_to_a_skipped_review_leads_to_the_queue(committee):
    client, task, url = first_task(committee)
    client.post(committee.url("decline", task.pk), {"skip": ""})
    assert "no longer in your queue" in client.get(url, follow=True).text
    assert client.post(url, {"autosave": 1}).status_code == 409


def test_a_pause_is_called_a_pause_and_keeps_answers_but_a_closed_form_saves_nothing(committee):
    client, _, url = first_task(committee)
    grade_all(committee.reviewers[1])
    Batch.objects.update(state=Batch.State.PAUSED)
    for page in (
        client_of(committee.reviewers[1]).get(committee.url("queue")),
        client.post(url, GOOD, follow=True),
    ):
        assert "Grading is paused" in page.text and "has closed" not in page.text
    Batch.objects.update(state=Batch.State.RUNNING)
    assert 'name="claims" value="4" checked' in client.get(url).text

    Batch.objects.update(state=Batch.State.STOPPED)
    reply = client.post(url, {"autosave": 1, "claims": 1})
    assert (reply.status_code, "has closed" in reply.text) == (409, True)
    assert Draft.objects.get().data["claims"] == "4"


def test_an_autosave_replaces_only_a_draft_that_its_page_has_seen(committee):
    client, _, url = first_task(committee)

    def save(rating, stamp, seen=""):
        status = client.post(url, {"autosave": 1, "claims": rating, "stamp": stamp, "seen": seen}).status_code
        return status, int(Draft.objects.get().data["claims"])

    assert save(1, "old.1") == (204, 1)
    assert save(2, "new.2", seen="old.1") == (204, 2)
    assert save(3, "new.1", seen="old.1") == (204, 2)  # overtaken by its own later save
    assert save(4, "old.2") == (409, 2)
    assert 'data-stamp="new.2"' in client.get(url).text


def test_markup_in_titles_and_requests_stays_text(committee):
    Paper.objects.update(title="<script>title</script>")
    client, _, url = first_task(committee)
    request_revision(viewer_of(committee.chair), committee.reviewers[0].reviews.first(), "<b>More</b>")
    page = client.get(committee.url("queue")).text
    assert "&lt;b&gt;More&lt;/b&gt;" in page
    for text in (page, client.get(url).text):
        assert "&lt;script&gt;title" in text and "<script>title" not in text


def test_query_counts_do_not_grow_with_the_venue(db):
    def counts(size, graders):
        committee = make_committee(size)
        batch = committee.launch(spread="committee", graders_per_review=graders)
        member = committee.reviewers[0]
        grade_all(member)
        task = held(batch, grader__member=member).first()
        found = []
        for client, url in [
            (client_of(member), committee.url("queue")),
            (client_of(member), committee.url("task", task.pk)),
            (client_of(committee.chair), committee.url("batch", batch.pk)),
            (client_of(committee.chair), committee.url("release")),
        ]:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url).status_code == 200
            found.append(len(queries))
        return found

    assert counts(4, 1) == counts(12, 3)
