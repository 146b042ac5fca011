"""The API as its users meet it: a real server and worker, the documented script, and a browser."""

import re
import subprocess
import sys
import time

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, assert_accessible, open_link
from tests.support.factories import make_member
from tests.support.needs import ROOT
from tests.support.site import free_port
from venues.signin import account_for, make_link


def new_token(site):
    site.run("add-chair", "chair@example.org")
    return site.run("token", "create", "chair@example.org").stdout.strip()


@pytest.mark.long
def test_the_documented_client_runs(site):
    script = re.search("```python\n(.+?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)[1]
    env = site.env | {"PEERLENS_TOKEN": new_token(site), "NO_PROXY": "*"}
    with site.running("serve", "--no-practice", "--processes=1"):
        done = subprocess.run(
            [sys.executable, "-c", script], env=env, cwd=ROOT, capture_output=True, text=True
        )
    expected = r"[1-9]\d+ reviews\n\d+ flags\n(\d\. paper \S+, chance \d+%\n){3}"
    assert re.fullmatch(expected, done.stdout), done.stderr


def test_a_token_from_the_page_makes_a_call_from_the_reference(live_server, venue, settings, new_page):
    settings.PUBLIC_URL = live_server.url
    page, asked = new_page(PHONE), []
    page.on("request", lambda request: asked.append(request.url))
    open_link(page, make_link(account_for(make_member(venue).email), "/api/tokens/"))
    page.get_by_label("Name").fill("Client")
    page.get_by_role("button", name="Create the token").click()
    secret = page.get_by_label("Your new token").input_value()
    assert_accessible(page)

    page.set_viewport_size(DESKTOP["viewport"])
    page.get_by_role("link", name="API reference").click()
    page.get_by_role("button", name="Authorize", exact=True).click(timeout=120_000)
    page.get_by_role("textbox").fill(secret)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".close-modal").click()
    page.locator("#operations-venues-list_venues .opblock-summary-control").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"slug": "conf"')
    assert all(url.startswith(live_server.url) for url in asked)


def test_the_throttle_holds_across_servers(site):
    site.env["PEERLENS_API_CALLS_A_MINUTE"] = "3"
    headers = {"Authorization": f"Bearer {new_token(site)}"}
    ports, alone = [free_port(), free_port()], ("--no-practice", "--no-worker", "--processes=1")
    with (
        site.running("serve", f"--port={ports[0]}", *alone),
        site.running("serve", f"--port={ports[1]}", *alone),
    ):
        time.sleep(0 if time.time() % 60 < 50 else 60 - time.time() % 60)  # to stay within one minute
        with httpx.Client(headers=headers, trust_env=False, timeout=60) as api:
            statuses = [api.get(f"http://127.0.0.1:{port}/api/v1/token/").status_code for port in ports * 2]
    assert statuses == [200, 200, 200, 429]
