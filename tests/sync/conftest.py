import io

import pytest
from django.core.management import call_command

from tests.support.factories import make_member
from tests.support.hotcrp import HotCRP
from tests.support.openreview import OpenReview
from venues.models import Role, Venue


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr("sync.calls.PAUSES", (0, 0, 0))
    monkeypatch.setattr("inference.bopa.sampling.MOST_DRAWS", 500)


@pytest.fixture
def peerlens(db):
    """Runs a command, and returns what it printed."""

    def run(*arguments):
        printed = io.StringIO()
        call_command(*map(str, arguments), stdout=printed, stderr=printed)
        return printed.getvalue()

    return run


@pytest.fixture
def hotcrp(shared, monkeypatch):
    with HotCRP() as stand_in:
        monkeypatch.setenv("HOTCRP_TOKEN", stand_in.token)
        yield stand_in


@pytest.fixture
def openreview(shared, monkeypatch):
    with OpenReview() as stand_in:
        monkeypatch.setenv("OPENREVIEW_TOKEN", stand_in.token)
        yield stand_in


@pytest.fixture
def venue(hotcrp, peerlens):
    """Connected to `hotcrp`."""
    peerlens("connect", "conf", "hotcrp", hotcrp.address, "--accept-from", 3, "--no-refresh")
    return Venue.objects.get(slug="conf")


@pytest.fixture
def chair(venue):
    return make_member(venue, Role.CHAIR)
