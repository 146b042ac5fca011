"""A reviewer's whole journey in a browser, from the mail to the feedback."""

import re

import pytest
from playwright.sync_api import expect

from crowd import batches
from crowd.models import Batch
from crowd.peers import feedback
from desk.attention.revisions import request_revision
from grading.grades import usable_grades
from tests.support.browser import PHONE, assert_accessible, finish_job, open_link
from tests.support.factories import run_jobs, viewer_of
from tests.support.peers import grade_all, links_in, make_committee
from venues.outbox.sending import send_due_mail
from venues.signin import account_for, make_link


@pytest.fixture
def committee(live_server, settings):
    settings.PUBLIC_URL = live_server.url
    return make_committee()


def last_link_to(member, mailoutbox):
    return next(links_in(mail.body)[0] for mail in reversed(mailoutbox) if mail.to == [member.email])


def expect_heading(page, words):
    expect(page.get_by_role("heading", level=1)).to_contain_text(words)


def test_on_a_phone(committee, new_page, mailoutbox):
    batch, (member, *others), chair = committee.launch(), committee.reviewers, viewer_of(committee.chair)
    request_revision(chair, member.reviews.first(), "Please name the missing baseline.")
    page = new_page(PHONE)
    open_link(page, last_link_to(member, mailoutbox))
    expect(page.get_by_text("Please name the missing baseline.")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="Start grading").tap()
    expect_heading(page, "Review 1 of 6")
    page.locator("[name=fairness][value='1']").tap()
    page.locator("#review-text").get_by_text("Section 3 lacks a baseline.").tap()
    expect(page.get_by_label("Passage for fairness")).to_have_value("Section 3 lacks a baseline.")
    expect(page.get_by_text("Draft saved")).to_be_visible()
    page.get_by_role("link", name="Your queue").tap()
    page.get_by_role("link", name=re.compile("Draft$")).tap()
    page.get_by_role("button", name="Send grade").tap()
    expect(page.get_by_text("Not sent yet")).to_be_visible()
    assert_accessible(page)
    for radio in page.locator(".ratings [value='3']:not([name=fairness])").all():
        radio.tap()
    page.get_by_role("button", name="Send grade").tap()
    expect_heading(page, "Review 2 of 6")
    assert usable_grades(committee.venue).get().quotes == {"fairness": "Section 3 lacks a baseline."}

    page.get_by_text("Skip, or declare a conflict").tap()
    page.get_by_role("button", name="Skip this review").tap()
    expect_heading(page, "Review 2 of 5")
    page.get_by_text("Skip, or declare a conflict").tap()
    page.get_by_role("button", name="I have a conflict").tap()
    expect_heading(page, "Review 2 of 3")

    page.get_by_role("link", name="Your queue").tap()
    page.get_by_role("link", name="Graded").tap()
    page.locator("[name=length][value='4']").tap()
    page.get_by_role("button", name="Send revised grade").tap()
    expect(page.get_by_text("Your grade is revised.")).to_be_visible()
    assert list(usable_grades(committee.venue).values_list("length", "fairness")) == [(4, 1)]

    for other in others:
        grade_all(other)
    batches.stop(chair, batch)
    feedback.release_feedback(chair, "Thank you.")
    feedback.mail_feedback(committee.venue)
    send_due_mail()
    page.goto(last_link_to(member, mailoutbox))
    expect(page.get_by_role("img", name="You: 3.")).to_have_count(9)
    assert_accessible(page)


def tab_to(page, target):
    """Press Tab until `target` has the focus, and check that nothing covers it."""
    page.wait_for_load_state()
    element = target.element_handle()
    for _ in range(60):
        if element.evaluate("element => element === document.activeElement"):
            assert element.evaluate(IS_UNCOVERED)
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {target}")


IS_UNCOVERED = """element => {
  const box = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + 2));
}"""


def press(page, target):
    tab_to(page, target)
    page.keyboard.press("Enter")


def test_by_keyboard_alone(committee, new_page, mailoutbox):
    committee.launch()
    page = new_page()
    page.goto(last_link_to(committee.reviewers[0], mailoutbox))
    press(page, page.get_by_role("button", name="Sign in"))
    expect_heading(page, "Reviews to grade")
    press(page, page.get_by_role("link", name="Start grading"))
    expect_heading(page, "Review 1 of 6")
    assert_accessible(page)

    for radio in page.locator(".ratings [value='1']").all():
        tab_to(page, radio)
        for _ in range(1 if radio.get_attribute("name") == "offensiveness" else 3):
            page.keyboard.press("ArrowRight")
    tab_to(page, page.get_by_label("Passage for offensiveness"))
    page.keyboard.insert_text("The writing is clear.")
    press(page, page.get_by_role("button", name="Send grade"))
    expect_heading(page, "Review 2 of 6")
    grade = usable_grades(committee.venue).get()
    assert (grade.claims, grade.offensiveness) == (4, 2)
    assert grade.quotes == {"offensiveness": "The writing is clear."}

    press(page, page.get_by_text("Skip, or declare a conflict"))
    press(page, page.get_by_role("button", name="Skip this review"))
    expect_heading(page, "Review 2 of 5")
    press(page, page.get_by_role("link", name="Your queue"))
    press(page, page.get_by_text("I would rather not take part"))
    press(page, page.get_by_role("button", name="Opt out"))
    expect(page.get_by_role("heading", name="You have opted out")).to_be_visible()
    assert_accessible(page)


def test_a_chair_launches_reminds_closes_and_releases(committee, new_page, mailoutbox):
    page = new_page()
    open_link(page, make_link(account_for(committee.chair.email), f"/v/{committee.venue.slug}/batches/"))
    page.get_by_role("link", name="Committee").click()
    page.get_by_label("The whole committee").check()
    page.get_by_label("Reviews", exact=True).select_option("all")
    assert_accessible(page)
    page.get_by_role("button", name="See the plan").click()
    expect_heading(page, "Choosing graders")
    run_jobs()
    finish_job(page)
    expect(page.get_by_text("54 grades of 18 reviews")).to_be_visible()
    expect(page.get_by_text("Mail is not set up")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("button", name="Launch and invite").click()
    expect(page.get_by_text("0 of 54 grades")).to_be_visible()
    run_jobs()
    assert len(mailoutbox) == 6
    for member in committee.reviewers[:5]:
        grade_all(member)
    page.get_by_role("button", name="Remind the late").click()
    expect(page.get_by_text("Reminders are going out")).to_be_visible()
    run_jobs()
    assert [mail.to for mail in mailoutbox[6:]] == [[committee.reviewers[5].email]]
    page.get_by_role("link", name="Not started").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    assert_accessible(page)

    deadline = Batch.objects.get().closes_at
    page.get_by_role("button", name="Add 3 days").click()
    page.get_by_text("The deadline is 3 days later.").wait_for()
    assert (Batch.objects.get().closes_at - deadline).days == 3
    page.get_by_label("Close it for good").check()
    page.get_by_role("button", name="Close the batch").click()
    page.get_by_role("link", name="Feedback to reviewers").click()
    page.get_by_label("Release it now").check()
    assert_accessible(page)
    page.get_by_role("button", name="Release feedback").click()
    expect(page.get_by_role("heading", name="Released on")).to_be_visible()
