"""What happens on a link when people leave, come back, mistype, or the venue changes under them."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from crowd import batches
from crowd.channels import channel_of
from crowd.channels.link import access_code, address, completion_code
from crowd.jobs import sync_due_batches
from crowd.results import SPARE
from crowd.status import status_of
from desk.editions import retire_venue
from grading.grades import restore_grade, usable_grades
from grading.models import Grade
from jobs.errors import UserError
from tests.crowd.support import Visitor, launch, operator, settled, visit_link
from tests.support.factories import client_of, make_member, store_text
from venues.models import Role
from venues.services import mark_changed

pytestmark = pytest.mark.django_db


def paid_visit(batch, number):
    return visit_link(batch, code=access_code(batch.links.latest("pk"), number))


def chairs_page(batch, route, *arguments, **options):
    chair = batch.venue.members.filter(role=Role.CHAIR).first() or make_member(batch.venue, Role.CHAIR)
    url = reverse(f"crowd:{route}", args=[batch.venue.slug, batch.pk, *arguments])
    return client_of(chair).get(url, **options).text


def test_people_who_leave_lock_no_money(let_pass):
    batch = launch("link", 4, reward=Decimal(2), budget=Decimal(30))
    for number in range(1, 5):
        paid_visit(batch, number)
    assert status_of(operator(batch), batch).promised == 8
    let_pass(hours=2)
    assert [paid_visit(batch, number).grade_all().graded for number in (5, 6)] == [4, 4]
    assert "Add a link" in status_of(operator(batch), batch).warnings[0]
    channel_of(batch).add_link("More", 1, 7)
    assert not status_of(operator(batch), batch).warnings and paid_visit(batch, 1).grade_all().graded == 4
    channel_of(settled(batch)).mark_paid(operator(batch), Decimal(24))
    status = status_of(operator(batch), batch)
    assert (batch.state, status.counted, status.promised, status.room) == ("done", 12, 0, 6)


@pytest.mark.parametrize(("budget", "grades"), [(1, 1), (2, 2)])
def test_late_work_is_taken_only_if_the_budget_can_still_pay_for_it(let_pass, budget, grades):
    batch = launch("link", 1, graders_per_review=1, reward=Decimal(1), budget=Decimal(budget))
    late = paid_visit(batch, 1)
    assert "held for you" in late.text
    let_pass(hours=2)
    paid_visit(batch, 2).grade()
    assert ("gone to someone else" in late.grade().text) == (grades == 1)
    assert Grade.objects.count() == channel_of(batch).owed() == grades


def test_someone_who_comes_back_gets_their_review_again_if_it_is_free(let_pass):
    batch = launch("link", 1, graders_per_review=1, reward=Decimal(1))
    person = paid_visit(batch, 1)
    let_pass(hours=2)
    assert status_of(operator(batch), settled(batch)).promised == 0
    assert "Section 3" in Visitor(person.path).text
    assert status_of(operator(batch), batch).promised == 1 and "no review left" in paid_visit(batch, 2).text


def test_a_venue_is_not_deleted_while_participants_are_owed_or_at_work():
    batch = launch("link", 1, reward=Decimal("1.50"))
    person = paid_visit(batch, 1)
    batches.stop(operator(batch), batch)
    with pytest.raises(UserError, match="still at work"):
        retire_venue(batch.venue)
    person.grade()
    with pytest.raises(UserError, match=r"\$1.50 is still owed"):
        retire_venue(batch.venue)
    channel_of(batch).mark_paid(operator(batch), Decimal("1.50"))
    retire_venue(batch.venue)


def test_the_link_is_shown_bare_and_a_placeholder_is_nobody(capsys):
    batch = launch("link")
    call_command("batch", "status", str(batch.pk))
    for shown in (chairs_page(batch, "batch"), capsys.readouterr().out):
        assert address(batch.links.get()) in shown and "?participant" not in shown
    for placeholder in ("ID", "id", "YOUR_ID", "{id}", "[ID]", "{{%PROLIFIC_PID%}}", "${e://Field/id}"):
        page = Visitor(address(batch.links.get())).reload(participant=placeholder).text
        assert "Participant id" in page and "taking part as" not in page
        assert "Enter your own" in visit_link(batch, participant=placeholder).text
    assert not batch.assignments.exists()


@pytest.mark.parametrize(("first", "second"), [("s1", "S1"), ("Émile", "éMILE")])
def test_an_id_is_one_person_in_any_case(first, second):
    batch = launch("link", 1)
    visit_link(batch, participant=first).grade_all()
    assert visit_link(batch, participant=second).grade_all().graded == 0
    channel_of(batch).add_link("Another", 5, 5)
    assert "no review left" in visit_link(batch, participant=second).text
    assert set(batch.assignments.values_list("worker", flat=True)) == {first}


@pytest.mark.parametrize("action", ["extend", "resume"])
def test_links_and_their_codes_move_with_the_deadline(let_pass, action):
    batch = launch("link", reward=Decimal(1))
    main, channel = batch.links.get(), channel_of(batch)
    revoked = channel.add_link("Leaked", 5, 7)
    channel.revoke(operator(batch), revoked.pk)
    channel.add_link("For one day", 5, 1)
    let_pass(days=2)
    if action == "resume":
        batches.pause(operator(batch), batch)
    let_pass(days=20)
    batches.resume(operator(batch), batch) if action == "resume" else batches.extend(
        operator(batch), batch, 3
    )
    assert [link.is_live for link in batch.links.all()] == [True, False, False]
    assert abs(batch.links.first().expires_at - batch.closes_at) < timedelta(minutes=1)
    assert "Review 1 of" in Visitor(address(main)).post({"code": access_code(main, 1)}).text


def test_someone_who_stops_partway_gets_their_code_and_may_go_on():
    batch = launch("link", 4, reward=Decimal(1))
    person = paid_visit(batch, 1)
    assert "Finish now" not in person.text and "Finish now" in person.grade().text
    assignment = batch.assignments.get()
    own_page = reverse("crowd:turn", args=[assignment.token])
    assert completion_code(assignment) in person.post({"finish": ""}, own_page).text
    assert completion_code(assignment) in Visitor(own_page).text
    assert status_of(operator(batch), batch).promised == 1
    assert "Review 2 of 5" in person.post({"more": ""}).text

    batches.pause(operator(batch), batch)
    assert "Finish now and get your code" in person.grade().text
    assert completion_code(assignment) in person.post({"finish": ""}, own_page).text


def test_a_code_can_be_fetched_after_the_link_has_expired(let_pass):
    batch = launch("link", 4)
    visit_link(batch, participant="s1").grade()
    let_pass(days=10)
    assert completion_code(batch.assignments.get()) in visit_link(batch, participant="s1").text


def test_no_more_reviews_is_not_final(let_pass):
    batch = launch("link", 2, graders_per_review=1)
    visit_link(batch, participant="leaver")
    keen = visit_link(batch, participant="keen").grade_all()
    assert "no more reviews for you just now" in keen.text
    let_pass(hours=2)
    assert "Review 2 of 5" in Visitor(keen.path).text
    assert batch.assignments.get(worker="keen").finished_at is None


def test_a_review_that_an_import_removed_is_served_to_nobody():
    batch = launch("link", 2)
    at_work, (removed, kept) = visit_link(batch, participant="s1"), batch.venue.reviews.order_by("pk")
    assert removed.text.body in at_work.text
    batch.venue.reviews.filter(pk=removed.pk).update(removed=True)
    for page in (at_work.post({"feedback": "Incomplete"}).text, visit_link(batch, participant="s2").text):
        assert removed.text.body not in page and kept.text.body in page


def test_the_work_pages_say_what_counts_after_a_restore_an_edit_and_a_removal():
    batch = launch("link", 2, graders_per_review=1)
    visit_link(batch, participant="s1").grade(recommendation="reject").grade()
    visit_link(batch, participant="s2").grade()
    first, (edited, removed) = batch.assignments.earliest("pk"), batch.venue.reviews.order_by("pk")
    assert settled(batch).state == "done"

    def says(counted):
        return f">{counted} of 2<" in chairs_page(batch, "work", data={"worker": "S1"})

    assert says(1)
    restore_grade(Grade.objects.exclude(excluded_reason__in=("", SPARE)).get())
    assert says(2) and usable_grades(batch.venue).count() == 3
    batch.venue.reviews.filter(pk=edited.pk).update(text=store_text(batch.venue, "Rewritten."))
    assert says(1) and "the review was edited" in chairs_page(batch, "assignment", first.pk)
    batch.venue.reviews.filter(pk=removed.pk).update(removed=True)
    assert says(0) and "The review was removed" in chairs_page(batch, "assignment", first.pk)
    status = status_of(operator(batch), batch)
    assert (status.counted, status.wanted) == (0, 1)

    mark_changed(batch.venue)
    sync_due_batches()
    assert batch.items.get(review=edited).taken == 0
    batch.refresh_from_db()
    synced_at = batch.synced_at
    sync_due_batches()
    assert batch.venue.batches.get().synced_at == synced_at < timezone.now()


def test_what_is_owed_refreshes_and_a_completion_code_can_be_searched_for():
    batch = launch("link", reward=Decimal("1.50"))
    paid_visit(batch, 1).grade()
    paid_visit(batch, 2)
    assert 'hx-swap-oob="true">$1.50 is owed' in chairs_page(batch, "batch", headers={"HX-Request": "true"})
    first, second = batch.assignments.order_by("pk")
    found = chairs_page(batch, "work", data={"worker": completion_code(first).lower()})
    assert first.worker in found and second.worker not in found
