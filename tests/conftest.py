import gc

import pytest
from hypothesis import settings

from tests.support.needs import SHARED, missing

pytest_plugins = ["tests.support.browser", "tests.support.clock", "tests.support.site", "tests.support.smtp"]

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # what is loaded stays, so collections can pass over it


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and samples, which is not part of the repository."""
    if not (SHARED / "data").is_dir():
        missing(f"{SHARED} is not there")
    return SHARED
