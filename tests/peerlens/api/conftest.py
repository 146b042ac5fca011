import pytest

from tests.peerlens.api.caller import Caller
from tests.support.factories import make_member, make_venue
from venues.models import Role


@pytest.fixture
def venue(db):
    return make_venue("conf")


@pytest.fixture
def chair(venue):
    return Caller(make_member(venue, Role.CHAIR))
