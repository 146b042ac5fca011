"""Creates and locks an outsider's assignment, for the channels and the worker's pages alike."""

from datetime import datetime

from crowd.models import Assignment, Batch, Link, Listing
from grading.grades import grader_for


def enrol(
    batch: Batch,
    worker: str,
    external_id: str,
    *,
    listing: Listing | None = None,
    link: Link | None = None,
    deadline: datetime | None = None,
) -> Assignment:
    # The prefix keeps an id that anyone can type from being taken for a grader from elsewhere.
    grader = grader_for(batch.venue, f"{batch.channel}:{worker}", batch.channel)
    consents = grader.assignments.filter(batch=batch).exclude(consented_at=None)
    defaults = {
        "grader": grader,
        "deadline": deadline,
        "consented_at": consents.values_list("consented_at", flat=True).first(),
    }
    return batch.assignments.get_or_create(
        listing=listing, link=link, external_id=external_id, worker=worker, defaults=defaults
    )[0]


def lock(assignment: Assignment) -> Assignment:
    """The assignment, fresh and locked until the transaction ends."""
    fresh = Assignment.objects.select_for_update(no_key=True).get(pk=assignment.pk)
    fresh.batch = assignment.batch
    return fresh
