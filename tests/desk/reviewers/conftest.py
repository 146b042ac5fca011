import pytest

from tests.support.peers import make_committee


@pytest.fixture
def committee(db):
    return make_committee()
