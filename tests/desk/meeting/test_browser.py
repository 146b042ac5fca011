import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.factories import make_paper, make_review
from venues.models import Role


@pytest.mark.django_db(transaction=True)
def test_a_choice_saves_without_leaving_the_page_or_says_that_it_did_not(
    live_server, new_page, chair, join, venue
):
    paper, page = make_paper(venue), new_page()
    make_review(paper)
    cookies = chair.client.cookies.values()
    page.context.add_cookies(
        [{"name": each.key, "value": each.value, "url": live_server.url} for each in cookies]
    )
    page.goto(f"{live_server.url}/v/conf/decisions/")
    assert_accessible(page)
    join(Role.CHAIR).choose(paper, "Reject")
    page.evaluate("htmx.ajax('POST', 'changes/', {source: document.querySelector('[hx-include]')})")
    expect(page.get_by_role("alert")).to_contain_text("changed this from Undecided to Reject")

    page.get_by_role("button", name="Accept", exact=True).click()
    expect(page.locator("#places")).to_contain_text("1 accepted")
    expect(page.get_by_role("button", name="Accept", exact=True)).to_be_focused()

    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Reject", exact=True).click()
    expect(page.locator(".save-state")).to_contain_text("Not saved")
    paper.refresh_from_db()
    assert paper.decision == "Accept"
