"""A small committee that grades its own reviews."""

import re
from dataclasses import dataclass

from django.test import Client
from django.urls import reverse

from crowd import batches, syncing
from crowd.models import Task
from crowd.peers import queue
from crowd.peers.launching import draft_batch
from grading.grades import Answers
from grading.rubric import CRITERIA
from tests.support.factories import make_member, make_paper, make_review, make_venue, relate, viewer_of
from venues.access import Viewer
from venues.models import Member, Paper, Relation, Role, Venue
from venues.outbox.sending import send_due_mail


@dataclass
class Committee:
    venue: Venue
    chair: Member
    reviewers: list[Member]
    papers: list[Paper]

    def url(self, route, *arguments):
        return reverse(f"peers:{route}", args=[self.venue.slug, *arguments])

    def launch(self, **terms):
        viewer = Viewer.operator(self.venue)
        batch = draft_batch(viewer, **terms)
        batches.publish(viewer, batch)
        sync(batch)
        return batch


def sync(batch):
    """A sync, and the sending of the mail that it queued."""
    syncing.sync(batch)
    send_due_mail()


def make_committee(size=6, **venue_fields):
    """As many papers as reviewers. Paper i is reviewed by reviewers i, i + 1 and i + 2."""
    venue = make_venue(**venue_fields)
    reviewers = [make_member(venue, name=f"Reviewer {number}") for number in range(size)]
    papers = [make_paper(venue) for _ in range(size)]
    for number, paper in enumerate(papers):
        for step in range(3):
            make_review(paper, reviewer=reviewers[(number + step) % size])
    relate(make_member(venue, Role.NONE), papers[0], Relation.Kind.AUTHOR)
    return Committee(venue, make_member(venue, Role.CHAIR), reviewers, papers)


def held(batch, **filters):
    return Task.objects.filter(batch=batch, holds_place=True, **filters)


def grade_all(member, rating=3):
    viewer = viewer_of(member)
    for task in queue.open_tasks_of(viewer):
        queue.submit(viewer, task, Answers(dict.fromkeys(CRITERIA, rating)))


def links_in(body):
    """A mail's sign-in link and its opt-out link."""
    return re.findall(r"http://\S+", body)


def client_at(link):
    client = Client()
    assert client.post(link).status_code == 302
    return client
