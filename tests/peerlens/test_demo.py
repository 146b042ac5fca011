import re

import pytest
from playwright.sync_api import expect

from inference.models.attention import Flag
from tests.support.browser import PHONE, assert_accessible, open_link


def links(printed):
    return dict(re.findall(r"^  (\S.*?) +(http\S+)$", printed, re.MULTILINE))


@pytest.mark.long
def test_each_role_has_something_to_do_and_a_second_run_keeps_it(site, new_page):
    port = site.url.rpartition(":")[2]
    chair, reviewer, worker = new_page(), new_page(PHONE), new_page()
    with site.running("demo", "--port", port) as printed:
        open_link(chair, links(printed)["Chair"])
        expect(chair.locator(".topbar")).to_contain_text("Simulated")
        kinds = chair.get_by_role("navigation", name="Kinds of flag")
        for kind in ("Offensive", "Unfair", "Weak", "Duplicated", "Very short"):
            expect(kinds).to_contain_text(kind)
        for kind in Flag.FROM_READER:
            expect(kinds).to_contain_text(kind.label)
        chair.get_by_role("button", name="Dismiss", exact=True).first.click()
        expect(chair.get_by_text("Dismissed. It comes back")).to_be_visible()
        counts = kinds.inner_text()
        chair.get_by_role("link", name="Changes", exact=True).click()
        for section in ("Crossed the line", "New findings", "Changed scores", "Edited reviews"):
            expect(chair.get_by_role("heading", name=section)).to_be_visible()
        assert_accessible(chair)

        open_link(reviewer, links(printed)["Reviewer"])
        reviewer.locator("main a[href*='/queue/']").first.click()
        reviewer.locator("#grade-form").wait_for()
        expect(reviewer.locator("[name=recommendation]")).to_have_count(0)
        assert_accessible(reviewer)
        reviewer.goto(f"{site.url}/v/demo-2027/your-reviews/")
        for words in ("The chairs ask you to revise this", "This is wrong", "How your reviews were rated"):
            expect(reviewer.locator("main")).to_contain_text(words)
        assert_accessible(reviewer)

        worker.goto(links(printed)["Crowd worker"])
        worker.get_by_role("link", name="Preview").click()
        expect(worker.frame_locator("iframe").get_by_text("made-up sample")).to_be_visible()

    with site.running("demo", "--port", port) as printed:
        again = new_page()
        open_link(again, links(printed)["Chair"])
        assert again.get_by_role("navigation", name="Kinds of flag").inner_text() == counts


def test_the_demo_refuses_a_site_that_sends_real_mail(site):
    site.env["EMAIL_URL"] = "smtp://127.0.0.1:1"
    refused = site.run("demo", check=False)
    assert refused.returncode == 1
    assert "does not run on a real site" in refused.stderr
