import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_accessible, finish_job, open_link
from tests.support.needs import ROOT


@pytest.mark.long
def test_a_chair_ranks_reads_a_paper_and_asks_what_if(site, new_page):
    files = (ROOT / "examples" / f"{name}.csv" for name in ("papers", "reviews"))
    site.run("import", "conf", *files, "--accept-from", 6, "--simulated")
    with site.running("serve"):
        page = new_page(PHONE)
        open_link(page, re.search(r"http\S+", site.run("add-chair", "chair@example.org", "conf").stdout)[0])
        page.goto(f"{site.url}/v/conf/ranking/")
        page.get_by_role("link", name="Rank the papers").click()
        page.get_by_label("Places").fill("12")
        page.get_by_role("button", name="Rank the papers").click()
        finish_job(page)

        expect(page.get_by_text("The 12 places end here")).to_be_visible()
        assert_accessible(page)
        page.get_by_role("link", name="Summary").click()
        assert_accessible(page)
        page.get_by_role("link", name="in the grey zone").click()
        page.locator("tbody a").first.click()
        expect(page.get_by_role("img", name="The distribution of the rank")).to_be_visible()
        assert_accessible(page)
        with page.expect_download() as download:
            page.get_by_role("link", name="PDF").click()
        assert download.value.path().read_bytes().startswith(b"%PDF")

        page.get_by_role("link", name="Without this review").first.click()
        page.get_by_role("button", name="Rank without them").click()
        finish_job(page)
        expect(page.get_by_role("heading", name=re.compile("^Without review"))).to_be_visible()
        assert_accessible(page)
