import logging
import subprocess
from pathlib import Path

import pytest
from django.db import OperationalError, connection
from django.test import Client

from jobs import storage
from peerlens.api.tokens import create_token
from peerlens.operations.doctor import Level, examine
from peerlens.operations.logs import NoRepeats
from tests.support.factories import client_of, make_member, make_venue
from tests.support.needs import ROOT
from venues.models import Role
from venues.signin import account_for


def api_of(member):
    return Client(headers={"Authorization": f"Bearer {create_token(account_for(member.email), 'test')}"})


def test_health_and_doctor_name_a_full_disk(db, client, monkeypatch):
    assert client.get("/health/").status_code == 200
    monkeypatch.setattr(storage, "FULL_BELOW_BYTES", 10**18)
    for address in ("/health/", "/health/workers/"):
        answer = client.get(address)
        assert (answer.status_code, answer.json()["problem"]) == (503, storage.DISK_FULL)
    problems = [finding.text for _, finding in examine(connect=False) if finding.level == Level.PROBLEM]
    assert any("disk is full" in text for text in problems)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite can be told that it has no room")
def test_a_page_says_that_the_disk_is_full(transactional_db):
    chair = make_member(make_venue("conf"), Role.CHAIR)
    client = client_of(chair)

    def fill(execute, sql, params, many, context):
        execute("PRAGMA max_page_count = 1", None, False, context)
        return execute("CREATE TABLE filler AS SELECT zeroblob(100000000)", None, False, context)

    with connection.execute_wrapper(fill):
        answer = client.get("/v/conf/people/")
    connection.close()
    assert answer.status_code == 503
    assert "disk is full" in answer.text


def test_the_api_answers_503_and_the_log_reports_it_once(db, caplog):
    api = api_of(make_member(make_venue("conf"), Role.CHAIR))
    caplog.handler.addFilter(no_repeats := NoRepeats())

    def down(*arguments):
        raise OperationalError("connection refused")

    with connection.execute_wrapper(down), caplog.at_level(logging.ERROR):
        answers = [api.get("/api/v1/venues/conf/") for _ in range(5)]
    caplog.handler.removeFilter(no_repeats)
    assert {(answer.status_code, answer.json()["error"]["code"]) for answer in answers} == {
        (503, "unavailable")
    }
    assert len(caplog.records) == 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="Linux only")
def test_a_command_whose_output_cannot_be_written_says_why(site):
    with Path("/dev/full").open("w") as full:
        command = site.command("import", "conf", ROOT / "examples/reviews.csv", "--accept-from", "6")
        done = subprocess.run(command, env=site.env, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Error: The disk is full")
    assert "Traceback" not in done.stderr
