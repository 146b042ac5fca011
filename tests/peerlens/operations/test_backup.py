import json
import threading
from zipfile import ZipFile

import pytest
from django.db import connection

from grading.models import Grade
from peerlens.json_rows import as_line
from peerlens.operations.backup import MANIFEST, back_up
from tests.support.factories import make_grade, make_paper, make_review, make_venue
from tests.support.needs import ROOT
from tests.support.site import Site, scratch_database

EXAMPLES = [ROOT / "examples" / f"{name}.csv" for name in ("papers", "reviews", "people", "relations")]
ODD_VALUES = """
from django.conf import settings
from venues.models import Paper, Venue
upload = Venue.objects.get().uploads.create(names=["é", None, 1e-300, "\\\\u0000"])
upload.pieces.create(file=0, content=bytes(range(256)))
Paper.objects.filter(pk=1).update(title="A\\0B")
print(settings.SECRET_KEY)
"""


def tables_in(backup):

    with ZipFile(backup) as archive:
        names = json.loads(archive.read(MANIFEST))["tables"]
        return {name: sorted(map(in_key_order, archive.read(f"{name}.jsonl").splitlines())) for name in names}


def in_key_order(line):
    """PostgreSQL keeps the keys of JSON in an order of its own."""
    return json.dumps(json.loads(line), sort_keys=True)


def altered(backup, copy, change):
    with ZipFile(backup) as source, ZipFile(copy, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return copy


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A backup of a site on SQLite, and that site's signing key."""
    site = Site(tmp_path_factory.mktemp("original") / "home")
    site.run("import", "example", *EXAMPLES, "--accept-from", "6")
    site.run("import-grades", "example", ROOT / "examples" / "grades.csv")
    key = site.evaluate(ODD_VALUES)
    assert "reviews: 136, grades: 135" in site.run("backup", site.home / "site.zip").stdout
    return site.home / "site.zip", key


def test_a_site_moves_from_sqlite_to_this_database_unchanged(original, site, tmp_path):
    backup, key = original
    assert backup.stat().st_mode & 0o077 == 0
    site.run("doctor")  # leaves an empty site with a key of its own
    site.run("restore", backup)
    site.run("backup", tmp_path / "again.zip")

    expected = tables_in(backup)
    if site.env["DATABASE_URL"]:
        expected["venues_paper"] = [row.replace("\\u0000", "\\ufffd") for row in expected["venues_paper"]]
    assert tables_in(tmp_path / "again.zip") == expected
    assert len(expected["grading_grade"]) == 135

    new_row = "Paper.objects.create(venue_id=1, external_id='new').pk"
    printed = site.evaluate(f"from django.conf import settings; print(settings.SECRET_KEY, {new_row})")
    assert printed.split() == [key, str(len(expected["venues_paper"]) + 1)]
    assert "never overwrites" in site.run("restore", backup, check=False).stderr
    assert "--overwrite" in site.run("backup", tmp_path / "again.zip", check=False).stderr


def test_a_bad_backup_restores_nothing_and_says_why(original, site, tmp_path):
    def without_a_grade(name, content):
        return content.partition(b"\n")[2] if name == "grading_grade.jsonl" else content

    def from_the_future(name, content):
        return content.replace(b"0001_initial", b"0099_later") if name == MANIFEST else content

    backup, _ = original
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-500])
    for path, reason in [
        (tmp_path / "cut.zip", "not a whole backup"),
        (altered(backup, tmp_path / "newer.zip", from_the_future), "newer Peerlens"),
        (altered(backup, tmp_path / "short.zip", without_a_grade), "not a whole backup"),
    ]:
        refused = site.run("restore", path, check=False)
        assert refused.returncode == 1
        assert reason in refused.stderr
    assert "venues: 0, reviews: 0" in site.run("backup", tmp_path / "empty.zip").stdout


@pytest.mark.long
def test_an_older_backup_is_restored_and_upgraded(original, site, tmp_path):
    with scratch_database() as url:
        older = Site(tmp_path / "older", url)
        older.run("restore", original[0])
        older.run("migrate", "sessions", "zero")
        older.run("backup", tmp_path / "older.zip")
    assert "django_session" not in tables_in(tmp_path / "older.zip")
    site.run("doctor")
    site.run("restore", tmp_path / "older.zip")
    assert site.evaluate("print(Session.objects.count(), Grade.objects.count())") == "0 135"


@pytest.mark.django_db(transaction=True)
def test_a_backup_shows_one_moment_and_holds_up_no_grader(tmp_path, monkeypatch):

    paper = make_paper(make_venue())
    make_grade(make_review(paper))

    def grade():
        make_grade(make_review(paper))
        connection.close()

    def as_line_while_someone_grades(
        row,
    ):
        if not graders:
            graders.append(threading.Thread(target=grade))
            graders[0].start()
            graders[0].join(20)
            assert not graders[0].is_alive()
        return as_line(row)

    graders = []
    monkeypatch.setattr("peerlens.operations.backup.as_line", as_line_while_someone_grades)
    back_up(tmp_path / "site.zip")
    tables = tables_in(tmp_path / "site.zip")
    assert Grade.objects.count() == 2
    assert len(tables["grading_grade"]) == len(tables["venues_review"]) == 1
