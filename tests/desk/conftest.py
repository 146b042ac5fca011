import csv
import io
from pathlib import Path

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from pypdf import PdfReader

from peerlens.api.tokens import create_token
from tests.support.factories import client_of, make_member, viewer_of
from tests.support.needs import ROOT
from venues.models import Role, Venue
from venues.signin import account_for


class Example:
    """The simulated venue of examples/, as its chair and its operator meet it."""

    def __init__(self, folder):
        self.folder = folder
        files = [ROOT / f"examples/{name}.csv" for name in ("papers", "reviews", "people", "relations")]
        self.run("import", *files, "--accept-from", "6")
        self.chair = make_member(self.venue, Role.CHAIR)

    @property
    def venue(self):
        return Venue.objects.get(slug="conf")

    @property
    def viewer(self):
        return viewer_of(self.chair)

    def run(self, command, *arguments):
        """Its standard output and standard error."""
        out, errors = io.StringIO(), io.StringIO()
        call_command(command, "conf", *map(str, arguments), stdout=out, stderr=errors)
        return out.getvalue(), errors.getvalue()

    def import_rows(self, name, *rows):
        with Path(self.folder, name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        self.run("import", self.folder / name, "--keep-missing")

    def edit(self, review, **changes):
        row = {
            "paper_id": review.paper.external_id,
            "review_id": review.external_id,
            "score": int(review.score),
        }
        row |= {"text": review.text.body} | changes
        self.import_rows("reviews.csv", row.keys(), row.values())

    def assess(self):
        self.run("assess", "--encoder", "none")

    def import_grades(self):
        self.run("import_grades", ROOT / "examples/grades.csv")

    def table(self, name):
        return list(csv.DictReader(io.StringIO(self.run("export", name)[0])))

    def get(self, route, *arguments, member=None, **query):
        return client_of(member or self.chair).get(reverse(route, args=["conf", *arguments]), query)

    def page(self, route, *arguments, **options):
        response = self.get(route, *arguments, **options)
        assert response.status_code == 200
        return response.text

    def api(self, method, path, body=None):
        token = create_token(account_for(self.chair.email), "test")
        headers = {"Authorization": f"Bearer {token}"}
        call = getattr(Client(headers=headers), method)
        return call(f"/api/v1/venues/conf/{path}", body, content_type="application/json")

    def pdf_text(self, **query):
        pages = PdfReader(io.BytesIO(self.get("ranking:pdf", **query).getvalue())).pages
        return "\n".join(page.extract_text() for page in pages)


@pytest.fixture
def example(db, tmp_path):
    return Example(tmp_path)


@pytest.fixture
def ranked(example):
    example.run("rank", "--slots", "12")
    return example
