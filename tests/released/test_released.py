"""What an earlier release stored must open, whole, in this one. `keep` adds a release."""

import csv
import gzip
import io
from pathlib import Path

import pytest
from django.core.management import call_command
from django.urls import reverse

from tests.support.factories import client_of
from venues.models import Member

TABLES = ("reviews", "ranking", "graders", "grades")
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/archive.zip"))

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def assert_same_table(exported, kept):
    """Later releases may add columns."""
    then = list(csv.DictReader(io.StringIO(kept.read_text(encoding="utf-8"))))
    now = list(csv.DictReader(io.StringIO(exported)))
    assert then
    assert [{column: row[column] for column in then[0]} for row in now] == then


@pytest.mark.parametrize("stored_as", [pytest.param("database", marks=pytest.mark.long), "backup"])
def test_the_site_opens(release, site, stored_as):
    if stored_as == "backup":
        first = site.run("restore", release / "backup.zip")
    else:
        site.env["DATABASE_URL"] = ""
        site.home.mkdir()
        (site.home / "peerlens.sqlite3").write_bytes(
            gzip.decompress((release / "peerlens.sqlite3.gz").read_bytes())
        )
        first = site.run("link", "chair@example.org")
    assert "Upgrading the database" in first.stderr or release == RELEASES[-1]
    for table in TABLES:
        assert_same_table(site.run("export", "kept", table).stdout, release / f"{table}.csv")
    assert "Batch 1" in site.run("batch", "status", 1).stdout


def test_the_archive_opens(release, db, capfd):
    call_command("import_archive", release / "archive.zip")
    for table in TABLES:
        capfd.readouterr()
        call_command("export", "kept", table)
        assert_same_table(capfd.readouterr().out, release / f"{table}.csv")
    chair = client_of(Member.objects.get(email="chair@example.org"))
    for route in (
        "attention:report",
        "assessment:overview",
        "ranking:table",
        "evaluation:report",
        "crowd:batches",
    ):
        assert chair.get(reverse(route, args=["kept"])).status_code == 200


def test_the_saved_model_opens(release, db, tmp_path, capfd):
    reviews = tmp_path / "reviews.csv"
    reviews.write_text("paper_id,score\na,8\na,7\na,3\nb,2\nb,3\nb,6\n")
    call_command("import", "next", reviews, "--accept-from", "6")
    call_command("assess", "next", "--model", release / "model.safetensors", "--encoder", "none")
    capfd.readouterr()
    call_command("export", "next", "reviews")
    chances = [float(row["p_agrees"]) for row in csv.DictReader(io.StringIO(capfd.readouterr().out))]
    assert chances[3] > 0.5 > chances[5]
