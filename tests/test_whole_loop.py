"""A chair, a crowd worker and a reviewer go through the whole loop: real pages, real worker, no shortcuts."""

import csv
import re

import pytest
from playwright.sync_api import expect

from peerlens.navigation import RARELY_USED
from tests.crowd.support import answer_instructed_check
from tests.support.browser import PHONE, assert_accessible, fill_grade, finish_job, open_link
from tests.support.needs import ROOT

EXAMPLES = ROOT / "examples"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).first.click()


def go(page, name):
    menu = page.get_by_role("navigation", name="Venue")
    if name in RARELY_USED and menu.locator("details").get_attribute("open") is None:
        menu.get_by_text("More", exact=True).click()
    menu.get_by_role("link", name=name, exact=True).click()


def download(page, table):
    go(page, "Export")
    with page.expect_download() as started:
        press(page, f"{table}: CSV")
    return list(csv.DictReader(started.value.path().read_text(encoding="utf-8-sig").splitlines()))


def create_and_import(chair):
    chair.get_by_label("Name", exact=True).fill("Example 2027")
    chair.get_by_label("Short name").fill("example")
    press(chair, "Create the venue")
    assert_accessible(chair)
    press(chair, "Import the reviews")
    chair.get_by_label("Files").set_input_files(
        [EXAMPLES / f"{name}.csv" for name in ("papers", "reviews", "people", "relations")]
    )
    press(chair, "Upload and preview")
    chair.get_by_label("Accepting score", exact=True).fill("6")
    press(chair, "Update the preview")
    chair.get_by_role("button", name="Import", exact=True).click()
    finish_job(chair)
    go(chair, "Import")
    chair.get_by_role("link", name=re.compile("grades", re.I)).first.click()
    chair.get_by_label("File", exact=True).set_input_files(EXAMPLES / "grades.csv")
    press(chair, "Import grades")
    finish_job(chair)


def assess(chair):
    go(chair, "Assessment")
    chair.get_by_label("Reading the text").select_option("none")
    chair.get_by_role("button", name="Assess").click()
    finish_job(chair)
    assert_accessible(chair)


def launch_on_mturk(chair):
    go(chair, "Batches")
    chair.locator(".choice-cards").get_by_role("link", name="MTurk").click()
    chair.get_by_label("How many").fill("2")
    chair.get_by_label("Counted as").select_option("top")
    chair.get_by_label("Graders per review").fill("1")
    chair.get_by_label("Reward", exact=True).fill("1.50")
    press(chair, "Preview the cost")
    chair.get_by_label("These reviews are public.").check()
    chair.get_by_label("I confirm the cost of $3.60").check()
    chair.get_by_role("button", name="Publish").click()
    finish_job(chair)


def do_a_hit(worker, market, *, attentive):
    """Returns the passage that the worker quoted."""
    worker.goto(market)
    press(worker, "Preview")
    form = worker.frame_locator("iframe")
    expect(form.get_by_role("button", name="Send grade")).to_be_disabled()
    worker.get_by_role("button", name="Accept").click()
    form.get_by_role("button", name="I agree").click()
    favourable = int(form.locator(".review-figure strong").first.inner_text()) >= 6
    assert_cookies_are_blocked(worker.frames[1])
    fill_grade(form, 3, "accept" if favourable == attentive else "reject")
    form.locator("input[name=length][value='2']").check()
    answer_instructed_check(form)
    sentence = form.locator("#review-text [data-sentence]").first
    sentence.select_text()
    form.get_by_role("button", name="Justification").click()
    passage = sentence.inner_text().strip()
    press(form, "Send grade")
    press(form, "Hand in the HIT")
    expect(form.get_by_text("The HIT has been submitted")).to_be_visible()
    return passage


def assert_cookies_are_blocked(frame):
    assert frame.url.startswith("http://localhost:")
    assert frame.page.url.startswith("http://127.0.0.1:")
    assert frame.evaluate("document.cookie = 'probe=1; SameSite=None; Secure'; document.cookie") == ""


@pytest.mark.long
def test_from_import_to_export(site, new_page):
    chair = new_page()
    link = site.run("add-chair", "chair@example.org").stdout.strip()
    with site.running("serve"):
        open_link(chair, link)
        create_and_import(chair)
        go(chair, "Attention")
        chair.goto(f"{chair.url}?kind=short")
        expect(chair.locator(".entry", has_text="the median review here").first).to_be_visible()

        assess(chair)
        before = {row["review_id"]: row for row in download(chair, "Reviews")}
        launch_on_mturk(chair)
        market = f"{site.practice_url}/mturk/?worker="
        passage = do_a_hit(new_page(), market + "ACAREFUL", attentive=True)
        do_a_hit(new_page(), market + "AHASTY", attentive=False)
        press(chair, "Sync now")
        finish_job(chair)
        expect(chair.get_by_text("$3.60 spent")).to_be_visible()

        go(chair, "Assessment")
        expect(chair.get_by_text("Grades have changed since this run")).to_be_visible()
        assess(chair)
        [graded] = [
            row
            for row in download(chair, "Reviews")
            if row["n_grades"] != before[row["review_id"]]["n_grades"]
        ]
        earlier = before[graded["review_id"]]
        assert graded["quality"] != earlier["quality"]
        assert graded["conformity"] != earlier["conformity"]
        wanting = sorted(
            (float(row["entropy"]) for row in before.values() if row["n_grades"] == "0"), reverse=True
        )
        assert float(earlier["entropy"]) >= wanting[1]

        go(chair, "Ranking")
        press(chair, "Rank the papers")
        chair.get_by_label("Places").fill("12")
        chair.get_by_label("BOPA: reads only").check()
        press(chair, "Rank the papers")
        finish_job(chair)
        assert_accessible(chair)
        chair.locator("tbody a").first.click()
        assert chair.locator("main svg").count() >= 3
        assert round(sum(float(row["p_accept"]) for row in download(chair, "Ranking"))) == 12

        go(chair, "Graders")
        expect(chair.get_by_text("ACAREFUL")).to_be_visible()
        assert_accessible(chair)
        go(chair, "All reviews")
        chair.get_by_role("searchbox", name="Search by paper").fill(graded["review_id"])
        press(chair, "Filter")
        assert_accessible(chair)
        press(chair, graded["review_id"])
        expect(chair.locator(".grade blockquote")).to_contain_text(passage)
        assert_accessible(chair)

        go(chair, "Attention")
        assert_accessible(chair)
        chair.goto(f"{chair.url}?kind=weak")
        weak = chair.locator(".entry", has_text="Weak on").first
        weak.get_by_role("link", name="Ask to revise").click()
        chair.get_by_label("Your message").fill("Could you point to the sections that you mean?")
        press(chair, "Send the request")
        expect(weak).to_contain_text("Waiting for the reviewer")
        weak.get_by_role("link", name="Read").click()
        weak.get_by_role("link", name="with its grades").click()
        press(chair, "Show who wrote it")
        email = re.search(r"reviewer\d+@example\.org", chair.locator("main").inner_text())[0]
        for name in ("People", "Conflicts", "Decisions", "Rubric", "Settings", "Audit log"):
            go(chair, name)
            assert_accessible(chair)
        expect(chair.get_by_text("Saw who wrote review")).to_be_visible()

        reviewer = new_page(PHONE)
        open_link(reviewer, site.run("link", email).stdout.strip())
        expect(reviewer.get_by_text("Could you point to the sections")).to_be_visible()
