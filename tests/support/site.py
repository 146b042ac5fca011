"""A whole site in processes of its own, driven only as a user would: commands and HTTP."""

import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.support.needs import ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s"
        time.sleep(0.1)
    return value


class Site:
    def __init__(self, home, database_url=""):
        self.home = home
        self.port = free_port()
        self.url = f"http://localhost:{self.port}"
        self.practice_url = f"http://127.0.0.1:{free_port()}"
        self.env = os.environ | {
            "DJANGO_SETTINGS_MODULE": "peerlens.settings",
            "PYTHONPATH": str(ROOT),
            "PEERLENS_HOME": str(home),
            "PEERLENS_URL": self.url,
            "PEERLENS_PRACTICE_URL": self.practice_url,
            "DATABASE_URL": database_url,
            "PEERLENS_SYNC_HOSTS": "",  # so that no generated address can reach a real conference system
        }
        self.env.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)

    def command(self, *arguments):
        return [sys.executable, "-m", "peerlens", *map(str, arguments)]

    def run(self, *arguments, check=True):
        done = subprocess.run(self.command(*arguments), env=self.env, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def evaluate(self, code):
        """Runs Python with the site's database, and returns what it printed."""
        return self.run("shell", "--verbosity=0", "--command", code).stdout.strip()

    def another_machine(self):
        """The same site from a home of its own. Only on PostgreSQL do the two share anything."""
        other = Site(self.home.with_name(f"home-{secrets.token_hex(3)}"), self.env["DATABASE_URL"])
        other.env["PEERLENS_URL"] = self.env["PEERLENS_URL"]
        return other

    @contextmanager
    def running(self, *arguments, log=None):
        """Runs `serve`, `worker` or `demo` as `self.process`, and yields what it printed until ready."""
        process = self.process = subprocess.Popen(
            self.command(*arguments), env=self.env, stdout=subprocess.PIPE, stderr=log, text=True
        )
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                line = process.stdout.readline()
                assert line, f"peerlens {arguments[0]} stopped: {printed}"
                printed += line
            yield printed
        finally:
            process.terminate()
            process.communicate()


@contextmanager
def scratch_database(server=None):
    """The URL of an empty database on the tests' PostgreSQL server; empty when testing on SQLite."""
    server = server or os.environ.get("DATABASE_URL")
    if not server:
        yield ""
        return
    name = f"site_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(server, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def pytest_addoption(parser):
    parser.addoption(
        "--database-tests", action="store_true", help="only tests that use a database, and no browser"
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--database-tests"):
        items[:] = [item for item in items if _uses_a_database(item) and "browser" not in item.fixturenames]


def _uses_a_database(item):
    return (
        item.get_closest_marker("django_db")
        or {"db", "transactional_db", "live_server", "django_db_setup", "site"} & set(item.fixturenames)
        or hasattr(item.module, "scratch_database")
    )


@pytest.fixture
def site(tmp_path):
    with scratch_database() as database_url:
        yield Site(tmp_path / "home", database_url)
