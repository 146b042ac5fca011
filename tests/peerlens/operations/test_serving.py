"""A real `peerlens serve`, as an operator runs it."""

import re
import subprocess
import sys
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest

from tests.support.site import free_port, wait_for

PUBLIC = "https://peerlens.example.org"


def status(url):
    try:
        return httpx.get(url, timeout=30).status_code
    except httpx.TransportError:
        return None


def form_token(page):
    return re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]


def test_behind_an_https_proxy(site):
    site.env["PEERLENS_URL"] = PUBLIC
    site.run("check", "--deploy", "--fail-level=WARNING")
    link = site.run("add-chair", "chair@example.org").stdout.strip()
    assert link.startswith(PUBLIC)
    port = free_port()
    inside = f"http://127.0.0.1:{port}"
    proxied = {"Host": "peerlens.example.org", "X-Forwarded-Proto": "https", "Origin": PUBLIC}
    with site.running("serve", "--port", port, "--no-worker", "--no-practice"):
        assert status(f"{inside}/health/") == 200
        assert httpx.get(f"{inside}/sign-in/").headers["Location"] == f"{PUBLIC}/sign-in/"
        assert httpx.get(f"{inside}/sign-in/", headers=proxied | {"Host": "example.com"}).status_code == 400
        assert httpx.get(f"{inside}/static/peerlens/site.css", headers=proxied).status_code == 200

        page = httpx.get(link.replace(PUBLIC, inside), headers=proxied)
        assert "max-age" in page.headers["Strict-Transport-Security"]
        signed_in = httpx.post(
            page.url,
            headers=proxied | {"Cookie": page.headers["Set-Cookie"].partition(";")[0]},
            data={"csrfmiddlewaretoken": form_token(page)},
        )
        assert signed_in.status_code == 302
        assert [cookie.secure for cookie in signed_in.cookies.jar] == [True, True]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a child that its parent has died")
def test_a_killed_server_leaves_no_child_holding_its_port(site):
    with site.running("serve", "--no-worker", "--no-practice"):
        assert status(f"{site.url}/health/") == 200
        assert "choose another with --port" in site.run("serve", check=False).stderr
        site.process.kill()
        wait_for(lambda: status(f"{site.url}/health/") is None)


def test_commands_that_start_together_make_one_database_and_one_key(site):
    machines = [site.another_machine() if site.env["DATABASE_URL"] else site for _ in range(3)]
    code = "from django.conf import settings; print(settings.SECRET_KEY)"
    started = [
        subprocess.Popen(each.command("shell", "-v0", "-c", code), env=each.env, stdout=subprocess.PIPE)
        for each in machines
    ]
    [key] = {process.communicate()[0] for process in started}
    assert len(key) > 50


def test_web_and_worker_share_only_postgresql_and_outlast_an_outage(site):
    if not (url := site.env["DATABASE_URL"]):
        pytest.skip("needs PostgreSQL")
    name, worker = urlsplit(url).path[1:], site.another_machine()
    site.run("add-chair", "chair@example.org")
    with (
        site.running("serve", "--no-worker", "--no-practice"),
        worker.running("worker"),
        psycopg.connect(url, dbname="postgres", autocommit=True) as admin,
        httpx.Client(base_url=site.url, timeout=30) as browser,
    ):
        wait_for(lambda: status(f"{site.url}/health/workers/") == 200)
        form = {"email": "chair@example.org", "csrfmiddlewaretoken": form_token(browser.get("/sign-in/"))}

        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        assert status(f"{site.url}/health/") == 503
        assert browser.post("/sign-in/", data=form).status_code == 503
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

        assert browser.post("/sign-in/", data=form).status_code == 200
        [mail] = wait_for(lambda: [text for path in worker.home.glob("mail/*") if (text := path.read_text())])
        assert f"{site.url}/sign-in/" in mail
