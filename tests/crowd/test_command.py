import csv
import io
import re

import pytest
from django.core.management import call_command

from crowd.models import Batch
from grading.grades import usable_grades
from jobs.errors import UserError
from tests.crowd.support import Visitor, launch, settled
from tests.support.factories import make_paper, make_review, make_venue
from tests.support.site import free_port

pytestmark = pytest.mark.django_db


def batch_command(*arguments):
    printed = io.StringIO()
    call_command("batch", *map(str, arguments), stdout=printed, stderr=io.StringIO())
    return printed.getvalue()


def rows(printed):
    return list(csv.DictReader(io.StringIO(printed)))


@pytest.fixture
def venue():
    paper = make_paper(make_venue(simulated=True))
    for _ in range(4):
        make_review(paper)
    return paper.venue


def test_a_batch_runs_its_course_with_no_server(market, settings, venue):
    settings.PRACTICE_URL = f"http://127.0.0.1:{free_port()}"
    printed = batch_command("create", venue.slug, "--strategy", "random", "--percent", 50, "--reward", "0.50")
    assert "Cost $3.60: $3.00 for 6 places and $0.60 in fees" in printed and not market.all("hit")
    number = Batch.objects.get().pk
    with pytest.raises(UserError, match=r"costs \$3.60"):
        batch_command("publish", number, "--statement", "public")
    batch_command("publish", number, "--statement", "public", "--confirm-cost", "3.60")
    batch_command("rehearse", number, "--limit", 2)
    assert "Spent $1.20" in batch_command("status", venue.slug)
    assert "stopped" in batch_command("stop", number)
    assert [line["state"] for line in rows(batch_command("ledger", number))] == ["confirmed"] * 2
    assert "no batch to sync" in batch_command("sync")


def test_the_queue_is_worked_and_a_bonus_command_run_twice_pays_once(market):
    batch = launch("mturk")
    market.accept(batch).hand_in("nothing")
    suggested = re.search(
        r"peerlens batch (decide \d+ \d+) pay\|reject", batch_command("queue", settled(batch).pk)
    )
    batch_command(*suggested[1].split(), "pay")
    assert "nothing to decide" in batch_command("queue", batch.pk)
    (line,) = rows(batch_command("ledger", batch.pk))
    for _ in range(2):
        batch_command("bonus", batch.pk, line["assignment"], "0.25", "--reason", "Thanks")
    assert market.charges() == [("AONE", "reward", 180), ("AONE", "bonus", 25)]


def test_a_paid_link_from_its_codes_to_what_is_owed(market, venue):
    batch_command(
        "create", venue.slug, "--all", "--channel", "link", "--reward", 2, "--contact", "a@example.org"
    )
    number = Batch.objects.get().pk
    batch_command("publish", number, "--statement", "agreed", "--confirm-cost", 24)
    first = rows(batch_command("codes", number))[0]
    Visitor(first["address"]).post({"code": first["access_code"]}).grade_all()
    assert usable_grades(venue).count() == 4
    assert rows(batch_command("owed", number))[0]["owed"] == "8.00"
    assert rows(batch_command("owed", number, "--mark-paid", 8))[0]["owed"] == "0.00"


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        (["publish", "99999999999999999999999"], "no batch number"),
        (["status", "nowhere"], "no venue called"),
        (["create", "VENUE"], "Say which reviews"),
        (["create", "VENUE", "--all", "--graders", "999"], "graders per review"),
        (["create", "VENUE", "--all", "--channel", "link"], "contact address"),
        (["create", "VENUE", "--all", "--channel", "prolific", "--masters"], "only on MTurk"),
    ],
)
def test_bad_input_is_explained(market, venue, arguments, refusal):
    with pytest.raises(UserError, match=refusal):
        batch_command(*[venue.slug if each == "VENUE" else each for each in arguments])
    assert not Batch.objects.exists()
