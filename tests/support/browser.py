"""A real Chromium that blocks third-party cookies."""

import os
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import missing

DESKTOP = {"viewport": {"width": 1280, "height": 860}}
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
FLAGS = ["--test-third-party-cookie-phaseout", "--disable-background-networking", "--disable-quic"]

expect.set_options(timeout=30_000)


def find_chromium(playwright):
    names = ("chromium", "chromium-browser", "google-chrome")
    found = [os.environ.get("CHROMIUM"), *map(shutil.which, names), playwright.chromium.executable_path]
    return next((path for path in found if path and Path(path).exists()), None)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        path = find_chromium(playwright) or missing("Chromium is not installed")
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def new_page(browser):
    """Opens a page with its own cookies. A script error or a CSP violation in it fails the test."""
    contexts, faults = [], []

    def open_page(device=DESKTOP):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def open_link(page, link):
    page.goto(link)
    page.get_by_role("button", name="Sign in").click()


def finish_job(page):
    """Wait on a job's page until it is done, and go to its result."""
    card = page.locator("[data-job-state=done], [data-job-state=failed]")
    expect(card).to_be_visible(timeout=180_000)
    assert card.get_attribute("data-job-state") == "done", card.inner_text()
    page.get_by_role("link", name="See the result").click()


def assert_accessible(page):
    page.wait_for_load_state()
    violations = (
        Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    )
    serious = [found for found in violations if found["impact"] in ("serious", "critical")]
    assert not serious, [(found["id"], [node["html"] for node in found["nodes"][:3]]) for found in serious]
    overflow = page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")
    assert overflow <= 0, f"{page.url} scrolls sideways"


def fill_grade(form, rating=3, recommendation=None):
    """Fill in the grading form in a page or frame, quoting nothing. The full form needs `recommendation`."""
    for radio in form.locator(f".ratings input[value='{rating}']").all():
        radio.check()
    for box in form.get_by_label("No such passage").all():
        if box.is_visible():
            box.check()
    if recommendation:
        form.locator(f"input[name=recommendation][value={recommendation}]").check()
