"""Two venues that stay in the database while this package's tests run, since building them is slow."""

import httpx
import pytest
from django.core.management import call_command
from django.test import override_settings

from crowd.practice.server import PracticeMarketplace, in_background
from crowd.practice.store import Store
from tests.access.sweep import sweep
from tests.access.visits import visitors
from tests.access.world import World
from tests.crowd.support import Market


@pytest.fixture(scope="package")
def worlds(django_db_setup, django_db_blocker, tmp_path_factory):
    """A small venue, and a larger one that is both the other venue and the same one grown."""
    marketplace = PracticeMarketplace(Store(tmp_path_factory.mktemp("market") / "store.sqlite3"))
    with (
        in_background(marketplace) as url,
        httpx.Client(base_url=url, trust_env=False) as http,
        override_settings(PRACTICE_URL=url, PROLIFIC_ENDPOINT=url, MTURK_ENDPOINT=""),
    ):
        market = Market(marketplace, http)
        try:
            with django_db_blocker.unblock():
                small, large = World("zz", 1, market), World("yy", 2, market)
                small.visitors, large.visitors = visitors(small, large), visitors(large, small)
            yield small, large
        finally:
            with django_db_blocker.unblock():
                call_command("flush", interactive=False, verbosity=0)


@pytest.fixture(scope="package")
def world(worlds):
    return worlds[0]


@pytest.fixture(scope="package")
def replies(worlds, django_db_blocker):
    with django_db_blocker.unblock():
        return sweep(*worlds, worlds[0].visitors)
