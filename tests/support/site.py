"""A whole site in processes of its own, driven only as a user would: commands and HTTP."""

import os
import secrets
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.support.needs import ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Site:
    def __init__(self, home, database_url=""):
        self.home = home
        self.url = f"http://localhost:{free_port()}"
        self.practice_url = f"http://127.0.0.1:{free_port()}"
        self.env = os.environ | {
            "DJANGO_SETTINGS_MODULE": "peerlens.settings",
            "PYTHONPATH": str(ROOT),
            "PEERLENS_HOME": str(home),
            "PEERLENS_URL": self.url,
            "PEERLENS_PRACTICE_URL": self.practice_url,
            "DATABASE_URL": database_url,
        }

    def command(self, *arguments):
        return [sys.executable, "-m", "peerlens", *map(str, arguments)]

    def run(self, *arguments, check=True):
        done = subprocess.run(self.command(*arguments), env=self.env, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    @contextmanager
    def running(self, *arguments):
        """Runs `serve`, `worker` or `demo`, and yields what it printed up to being ready."""
        process = subprocess.Popen(self.command(*arguments), env=self.env, stdout=subprocess.PIPE, text=True)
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
def scratch_database():
    """The URL of an empty database on the tests' PostgreSQL server; empty when testing on SQLite."""
    server = os.environ.get("DATABASE_URL")
    if not server:
        yield ""
        return
    name = f"site_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def site(tmp_path):
    with scratch_database() as database_url:
        yield Site(tmp_path / "home", database_url)
