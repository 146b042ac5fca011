import pytest
from django.urls import reverse

from inference.flags.refreshing import refresh_flags
from inference.flags.storing import priority_of
from inference.models.attention import Flag
from tests.support.factories import client_of, make_member, make_paper, make_review, make_venue, viewer_of
from venues.models import Role

ENOUGH = "Section 3 of report {0} lacks a baseline, and the proof of lemma {0} has a gap in step {0}. " * 5


class Desk:
    """A venue whose reviews raise no flag of their own, so that a test can plant the ones that it needs."""

    def __init__(self):
        self.chair = make_member(make_venue("conf"), Role.CHAIR, name="Chair")
        self.venue, self.client = self.chair.venue, client_of(self.chair)

    @property
    def viewer(self):
        return viewer_of(self.chair)

    def paper(self, *scores, **fields):
        """Its reviews."""
        paper = make_paper(self.venue, **fields)
        return [
            make_review(paper, score, ENOUGH.format(f"{paper.pk}-{n}"), reviewer=make_member(self.venue))
            for n, score in enumerate(scores)
        ]

    def plant(self, review, kind, strength=0.6, **fields):
        """It lasts until the next change to the venue's reviews."""
        refresh_flags(self.viewer.venue)
        values = {"reason": f"Planted {kind}.", "priority": priority_of(kind, strength)} | fields
        return Flag.objects.create(venue=self.venue, paper=review.paper, review=review, kind=kind, **values)

    def url(self, route, *arguments):
        return reverse(route, args=["conf", *arguments])

    def report(self, **query):
        return self.client.get(self.url("attention:report"), query)

    def listed(self, **query):
        return [row.paper for row in self.report(**query).context["rows"]]

    def entries(self, **query):
        return [entry for row in self.report(**query).context["rows"] for entry in row.entries]

    def act(self, action, *entries, **sent):
        sent |= {"action": action, "chosen": [entry.choice for entry in entries]}
        return self.client.post(self.url("attention:act"), sent, follow=True)

    def on_review(self, review, action, **sent):
        return self.client.post(self.url("attention:act-on-review", review.pk), sent | {"action": action})


@pytest.fixture
def desk(db, monkeypatch):
    """No kind is folded away, so that these tests do not depend on how good the weights are."""
    monkeypatch.setattr("inference.reader.results.OFTEN_WRONG", frozenset())
    return Desk()
