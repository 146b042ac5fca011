"""Each channel from launch to pay, in Chromium. The marketplace is another site: its frame has no cookies."""

import csv
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from crowd.models import Batch
from grading.grades import usable_grades
from tests.crowd.support import answer_instructed_check
from tests.support.browser import PHONE, assert_accessible, fill_grade
from tests.support.factories import client_of, make_member, make_paper, make_review, make_venue, run_jobs
from venues.models import Role

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def venue():
    paper = make_paper(make_venue(simulated=True))
    make_review(paper), make_review(paper)
    return paper.venue


@pytest.fixture
def chair(market, live_server, settings, new_page, venue):
    settings.PUBLIC_URL = live_server.url
    session = client_of(make_member(venue, Role.CHAIR)).cookies["sessionid"].value
    page = new_page()
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(f"{live_server.url}/v/{venue.slug}/batches/")
    return page


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def launch(page, channel, cost, **terms):
    page.locator(".choice-cards").get_by_role("link", name=channel).click()
    page.get_by_label("Reviews", exact=True).select_option("all")
    for label, value in ({"Graders per review": "1"} | terms).items():
        page.get_by_label(label, exact=True).fill(value)
    press(page, "Preview the cost")
    page.get_by_label("These reviews are public.").check()
    page.get_by_label(f"I confirm the cost of {cost}").check()
    press(page, "Publish")


def after_the_job(page):
    page.locator("[data-job-state]").wait_for()
    run_jobs()
    page.reload()
    press(page, "See the result")


def grade(form, rating=3):
    form.locator("#grade-form").wait_for()
    fill_grade(form, rating, "accept")
    answer_instructed_check(form)
    press(form, "Send grade")


def test_mturk(chair, new_page, market, venue):
    """Also JATOS issue 208: workers could not start where a frame's cookies were dropped."""
    launch(chair, "MTurk", "$4.32")
    after_the_job(chair)
    worker = new_page()
    worker.goto(chair.get_by_role("link", name="Open the practice marketplace").get_attribute("href"))
    press(worker, "Preview")
    frame = worker.frame_locator("iframe")
    expect(frame.get_by_text("This is a made-up sample")).to_be_visible()
    expect(frame.get_by_role("button", name="Send grade")).to_be_disabled()
    press(worker, "Accept")
    press(frame, "I agree")
    frame.get_by_label("Anything to add").fill("Typed before a reload")
    expect(frame.get_by_text("Draft saved")).to_be_visible()
    worker.reload()
    expect(frame.get_by_label("Anything to add")).to_have_value("Typed before a reload")
    grade(frame)
    press(frame, "Hand in the HIT")
    expect(frame.get_by_text("The HIT has been submitted")).to_be_visible()
    assert worker.context.cookies() == []

    press(chair, "Sync now")
    after_the_job(chair)
    expect(chair.get_by_text("$2.16 spent")).to_be_visible()
    assert_accessible(chair)
    assert usable_grades(venue).get().feedback == "Typed before a reload"
    market.assert_ledger_agrees(Batch.objects.get())


def test_prolific(chair, new_page, market, venue):
    launch(chair, "Prolific", "$4.80", **{"Reviews per person": "2"})
    after_the_job(chair)
    person = new_page()
    person.goto(chair.get_by_role("link", name="Open the practice marketplace").get_attribute("href"))
    press(person, "Take part")
    press(person, "I agree")
    grade(person)
    expect(person.get_by_text("Review 2 of 2")).to_be_visible()
    grade(person, 2)
    press(person, "Finish on Prolific")
    expect(person.get_by_text("Awaiting review")).to_be_visible()

    press(chair, "Sync now")
    after_the_job(chair)
    chair.get_by_role("link", name="Work", exact=True).click()
    chair.locator("tbody a").click()
    chair.get_by_label("Amount").fill("0.40")
    chair.get_by_label("What it is for").fill("Careful work")
    press(chair, "Give the bonus")
    expect(chair.get_by_text("The bonus is in the ledger")).to_be_visible()
    run_jobs()
    person.reload()
    expect(person.get_by_text("$4.00 earned")).to_be_visible()
    assert usable_grades(venue).count() == 2


def test_open_link_on_a_phone(chair, new_page, venue):
    def downloaded(name):
        with chair.expect_download() as download:
            press(chair, name)
        return list(csv.DictReader(download.value.path().read_text().splitlines()))

    launch(chair, "Open link", "$3.00", **{"Reviews per person": "1", "Reward": "1.50"})
    person = new_page(PHONE)
    person.goto(downloaded("Access codes")[0]["address"] + "&participant=student-7")
    assert_accessible(person)
    press(person, "I agree")
    grade(person)
    code = person.locator(".completion-code").inner_text()

    chair.reload()
    (row,) = downloaded("Who is owed what")
    assert (row["participant"], row["completion_code"], Decimal(row["owed"])) == (
        "student-7",
        code,
        Decimal("1.5"),
    )
    chair.get_by_label("Total of the list that you paid").fill("1.50")
    press(chair, "I have paid this")
    expect(chair.get_by_text("$0.00 is owed")).to_be_visible()
    press(chair, "Revoke")
    expect(chair.get_by_text("Revoked")).to_be_visible()
    assert usable_grades(venue).count() == 1
