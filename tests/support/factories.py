"""Small venues for tests, made directly in the database."""

import pkgutil
from itertools import count
from unittest.mock import patch

import pytest
from django.test import Client

from grading.grades import Answers, grader_for, record_grade, with_unused_because
from grading.models import Grade
from grading.rubric import CRITERIA
from jobs.models import Job
from jobs.runner import run_job
from venues.access import Viewer
from venues.models import Member, Paper, Relation, Review, Role, Text, Venue
from venues.outbox.sending import send_due_mail
from venues.services import mark_changed
from venues.signin import account_for

_numbers = count(1)


def make_venue(slug=None, **fields):
    slug = slug or f"venue{next(_numbers)}"
    scale = {"levels": [[value, str(value)] for value in range(1, 11)], "cut": 6}
    return Venue.objects.create(slug=slug, **({"name": slug} | scale | fields))


def make_member(venue, role=Role.REVIEWER, **fields):
    number = next(_numbers)
    defaults = {"external_id": f"m{number}", "email": f"m{number}@example.org"}
    return Member.objects.create(venue=venue, role=role, **(defaults | fields))


def make_paper(venue, **fields):
    number = next(_numbers)
    return Paper.objects.create(
        venue=venue, **({"external_id": f"p{number}", "title": f"Paper {number}"} | fields)
    )


def store_text(venue, body):
    defaults = {"words": len(body.split()), "body": body}
    return Text.objects.get_or_create(venue=venue, digest=Text.digest_of(body), defaults=defaults)[0]


def make_review(paper, score=6, text=None, remarks=None, **fields):
    number, venue = next(_numbers), paper.venue
    if text is None:
        text = f"Report {number}. The method is sound. Section 3 lacks a baseline. The writing is clear."
    review = Review.objects.create(
        venue=venue,
        paper=paper,
        score=score,
        text=store_text(venue, text),
        remarks=store_text(venue, remarks) if remarks else None,
        **({"external_id": f"r{number}", "confidence": 3} | fields),
    )
    mark_changed(venue)
    return review


def relate(member, paper, kind=Relation.Kind.CONFLICT):
    return Relation.objects.create(member=member, paper=paper, kind=kind)


def grader_for_member(member):
    defaults = {"venue": member.venue, "external_id": f"peer-{member.pk}", "source": "peers"}
    return member.graders.get_or_create(defaults=defaults)[0]


def make_grade(review, rating=3, grader=None, quotes=None, **ratings):
    grader = grader or grader_for(review.venue, f"g{next(_numbers)}", "import")
    return record_grade(review, grader, Answers(dict.fromkeys(CRITERIA, rating) | ratings, quotes or {}))


def why_unused(grade):
    return with_unused_because(Grade.objects.all()).get(pk=grade.pk).unused_because


def viewer_of(member):
    return Viewer.of(account_for(member.email), member.venue.slug)


def client_of(member):
    client = Client()
    client.force_login(account_for(member.email))
    return client


def run_jobs_interrupted(at):
    """As `run_jobs`, but the worker first dies once, just after the function at this path has returned."""
    function = pkgutil.resolve_name(at)

    def and_die(*arguments, **options):
        function(*arguments, **options)
        raise SystemExit

    with patch(at, and_die), pytest.raises(SystemExit):
        run_jobs()
    send_due_mail()
    Job.objects.filter(state=Job.State.RUNNING).update(state=Job.State.QUEUED)
    run_jobs()


def run_jobs():
    """Do in this process what a worker would, until no job is waiting and no mail is due."""
    # A heartbeat, being another connection, would wait for the test's own transaction to end.
    with patch("jobs.runner.HEARTBEAT_SECONDS", 3600):
        while job := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
            run_job(job.pk)
    send_due_mail()
