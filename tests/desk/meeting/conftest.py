import pytest
from django.urls import reverse

from tests.support.factories import client_of, make_member, make_venue, viewer_of
from venues.models import Role


class Person:
    """A member of the venue `conf`, at its pages."""

    def __init__(self, member):
        self.member, self.client = member, client_of(member)

    @property
    def viewer(self):
        return viewer_of(self.member)

    def get(self, route, *arguments, **query):
        response = self.client.get(reverse(route, args=["conf", *arguments]), query)
        assert response.status_code == 200
        return response

    def post(self, route, *arguments, htmx=False, **sent):
        url, headers = reverse(route, args=["conf", *arguments]), {"HX-Request": "true"} if htmx else {}
        return self.client.post(url, sent, headers=headers, follow=True)

    def choose(self, paper, choice, was=""):
        sent = {f"paper-{paper.pk}": choice, f"was-{paper.pk}": was}
        response = self.post("desk:decisions", htmx=True, **sent)
        paper.refresh_from_db()
        return response.text


@pytest.fixture
def venue(db):
    return make_venue("conf")


@pytest.fixture
def join(venue):
    return lambda role, **fields: Person(make_member(venue, role, **fields))


@pytest.fixture
def chair(join):
    return join(Role.CHAIR)
