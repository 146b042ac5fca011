"""Shortcuts for tests of reviewers' records."""

import csv
import io

from django.urls import reverse
from django.utils import timezone
from pypdf import PdfReader

from inference.models.assessment import ReviewAssessment
from inference.models.attention import Flag
from inference.models.runs import Run
from tests.support.factories import client_of, make_grade
from venues.access import Viewer
from venues.imports.service import run_import
from venues.parsers.choices import Choices
from venues.parsers.containers.sources import Source


def visit(member, route, *arguments, post=None, **query):
    url, client = reverse(route, args=[member.venue.slug, *arguments]), client_of(member)
    return client.get(url, query) if post is None else client.post(url, post, follow=True)


def stored_run(venue, kind, **diagnostics):
    defaults = {"seed": 0, "started_at": timezone.now(), "diagnostics": diagnostics}
    return Run.objects.get_or_create(venue=venue, kind=kind, defaults=defaults)[0]


def assessed(review, quality, sd=0.25):
    """As `assess` would store a review with one grade."""
    make_grade(review, round(quality))
    figures = {
        "quality": quality,
        "quality_sd": sd,
        "quality_low": quality - sd,
        "quality_high": quality + sd,
    }
    run = stored_run(review.venue, Run.Kind.ASSESSMENT)
    ReviewAssessment.objects.create(
        review=review,
        run=run,
        conformity=0,
        conformity_sd=1,
        n_grades=1,
        text_read=review.text.digest,
        **figures,
    )


def flag(review, kind, *, confirmed=False, **fields):
    state = {"state": "confirmed", "confirmed_at": timezone.now()} if confirmed else {}
    return Flag.objects.create(
        venue=review.venue, paper=review.paper, review=review, kind=kind, priority=1, **state | fields
    )


def import_csv(viewer, **files):
    viewer = viewer if isinstance(viewer, Viewer) else Viewer.operator(viewer)
    sources = [Source.from_bytes(f"{name}.csv", text.encode()) for name, text in files.items()]
    return run_import(viewer, sources, Choices(accept_from="6", keep_missing=True))


def exported(member, table):
    content = visit(member, "exports:download", table, "csv").getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(content)))


def pdf_text(content):
    return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)
