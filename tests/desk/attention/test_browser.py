import pytest
from django.conf import settings
from playwright.sync_api import expect

from inference.models.attention import RevisionRequest
from tests.desk.attention.conftest import Desk
from tests.support.browser import assert_accessible


@pytest.mark.long
def test_the_list_is_worked_by_keyboard_without_losing_the_place(live_server, transactional_db, new_page):
    desk = Desk()
    reviews = [desk.paper(5)[0] for _ in range(10)]
    for review in reviews:
        desk.plant(review, "thin")
    page, name = new_page(), settings.SESSION_COOKIE_NAME
    page.context.add_cookies(
        [{"name": name, "value": desk.client.cookies[name].value, "url": live_server.url}]
    )
    page.goto(live_server.url + desk.url("attention:report"))
    current, to_do = page.locator(".entry.is-current"), page.get_by_role("link", name="To do")

    def press(keys):
        for key in keys:
            page.keyboard.press(key)

    press("j" * 8)
    place = page.evaluate("scrollY"), current.bounding_box()["y"]
    press("d")
    expect(current).to_contain_text("Dismissed")
    expect(to_do).to_contain_text("9")
    assert place[0] > 0 and place == (page.evaluate("scrollY"), current.bounding_box()["y"])

    press("ja")
    expect(page.get_by_label("Your message")).to_be_focused()
    page.keyboard.type("Add. ")  # letters that are also keys
    assert_accessible(page)
    page.get_by_role("button", name="Send the request").click()
    expect(current).to_contain_text("Waiting for the reviewer")
    asked = RevisionRequest.objects.get()
    assert asked.review == reviews[8] and "Add. " in asked.message

    press("jxkkkxc")
    expect(to_do).to_contain_text("6")
    assert {flag.review for flag in desk.venue.flags.filter(state="confirmed")} == {reviews[6], reviews[9]}

    page.context.clear_cookies()
    press("kd")
    expect(page.get_by_text("That did not go through")).to_be_visible()
    expect(to_do).to_contain_text("6")
