"""The full form as a crowd worker meets it, reached through an open link."""

import pytest
from playwright.sync_api import expect

from grading.grades import usable_grades
from tests.crowd.support import answer_instructed_check, launch, visit_link
from tests.support.browser import DESKTOP, PHONE, assert_accessible, fill_grade
from tests.support.factories import make_paper, make_review, make_venue

pytestmark = pytest.mark.django_db(transaction=True)

LINE_HEIGHT = 23
SENTENCE = "The bound in Eq. 3, $O(n^2)$, is  loose 🙂 here."
TEXT = f"A <b>bold</b> claim.\r\n\r\n- {SENTENCE} Nothing else is wrong.\n" + "More detail follows.\n" * 80


@pytest.fixture
def venue():
    return make_venue()


@pytest.fixture
def open_form(venue, live_server, new_page):
    def open_on(device):
        batch = launch("link", [make_review(make_paper(venue), text=TEXT)], venue=venue, reward=0)
        page = new_page(device)
        page.goto(live_server.url + visit_link(batch, participant="p1").consent().path)
        return page

    return open_on


def send(page):
    page.get_by_role("button", name="Send grade").click()


def select_sentence(page):
    """Drag the mouse across SENTENCE."""
    first = page.locator("#review-text [data-sentence]", has_text="The bound").bounding_box()
    last = page.locator("#review-text [data-sentence]", has_text="loose").bounding_box()
    page.mouse.move(first["x"] + 1, first["y"] + 5)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] - 1, last["y"] + 5)
    page.mouse.up()


def test_selecting_quotes_and_neither_an_error_nor_a_reload_loses_anything(open_form, venue):
    page = open_form(DESKTOP)
    expect(page.locator("#review-text")).to_contain_text("A <b>bold</b> claim.")
    assert_accessible(page)
    fill_grade(page, 3, "accept")
    answer_instructed_check(page)
    expect(page.get_by_text("A <b>bold</b> claim.")).to_be_in_viewport()

    select_sentence(page)
    page.get_by_role("button", name="Justification").click()
    page.get_by_label("Passage for fairness").fill("Words that it never says")
    page.get_by_label("Anything to add").fill("Typed just before a reload")
    page.reload()
    expect(page.get_by_label("Anything to add")).to_have_value("Typed just before a reload")

    send(page)
    expect(page.get_by_text("These words are not in the review")).to_be_visible()
    expect(page.get_by_label("Passage for fairness")).to_have_value("Words that it never says")
    expect(page.locator(".ratings input:checked")).to_have_count(8)
    assert_accessible(page)
    page.get_by_label("Passage for fairness").fill("nothing else is wrong")
    send(page)

    expect(page.locator(".completion-code")).to_be_visible()
    grade = usable_grades(venue).get()
    assert grade.quotes == {
        "justification": f"- {SENTENCE}",
        "fairness": "Nothing else is wrong",
        "offensiveness": None,
    }
    assert grade.feedback == "Typed just before a reload"


def test_on_a_phone_a_tap_quotes_the_sentence_for_the_question_in_view(open_form):
    page = open_form(PHONE)
    assert_accessible(page)
    page.get_by_label("Passage for fairness").evaluate("box => box.scrollIntoView()")
    page.get_by_text("The bound in").tap()
    expect(page.get_by_label("Passage for fairness")).to_have_value(f"- {SENTENCE}")
    page.get_by_text("Nothing else is wrong").tap()
    expect(page.get_by_label("Passage for fairness")).to_have_value("Nothing else is wrong.")
    assert [box.input_value() for box in page.locator(".quote textarea").all()].count("") == 2
    page.get_by_role("button", name="Fairness").tap()
    expect(page.get_by_label("Passage for fairness")).to_have_value(f"- {SENTENCE}")

    for width, height in [(320, 568), (667, 375)]:
        page.set_viewport_size({"width": width, "height": height})
        assert page.locator("#review-text").bounding_box()["height"] > 9 * LINE_HEIGHT


def test_an_older_tab_neither_hides_nor_overwrites_a_newer_draft(open_form):
    def rate(tab, rating):
        tab.locator(f"input[name=structure][value='{rating}']").check()

    older = open_form(PHONE)
    rate(older, 1)
    expect(older.get_by_text("Draft saved")).to_be_attached()
    newer = older.context.new_page()
    newer.goto(older.url)
    rate(newer, 2)
    expect(newer.get_by_text("Draft saved")).to_be_attached()

    rate(older, 3)
    expect(older.get_by_text("Draft not saved. You have a newer draft")).to_be_in_viewport()
    older.reload()
    expect(older.locator("input[name=structure][value='2']")).to_be_checked()
    rate(older, 4)
    expect(older.get_by_text("Draft saved")).to_be_attached()
