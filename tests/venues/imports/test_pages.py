from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from jobs.models import Job
from tests.support.browser import PHONE, assert_accessible, finish_job, open_link
from tests.support.exports import PLAIN, SECRET, as_csv, as_json, hotcrp_json, load, stored
from tests.support.factories import (
    client_of,
    make_member,
    make_venue,
    relate,
    run_jobs,
    run_jobs_interrupted,
    viewer_of,
)
from tests.support.needs import ROOT
from venues.decisions import record_decisions
from venues.imports import uploads
from venues.imports.uploads import discard_old_uploads
from venues.models import Paper, Role, Venue
from venues.models.uploads import Upload, UploadPiece


@pytest.fixture
def chair(db):
    return make_member(make_venue("v", levels=[], cut=None), Role.CHAIR)


class Visit:
    def __init__(self, chair, content):
        self.client = client_of(chair)
        file = SimpleUploadedFile("<b>export.csv", content)
        self.url = self.client.post(reverse("imports:upload", args=["v"]), {"files": [file]}).url
        self.reload()

    def reload(self):
        run_jobs()
        self.page = self.client.get(self.url)

    def values(self):
        return {field.name: field.value() or "" for field in self.page.context["form"]}

    def press(self, action, **changes):
        self.client.post(self.url, self.values() | changes | {"action": action})
        self.reload()


def test_nothing_is_stored_until_what_was_shown_is_confirmed(chair, monkeypatch):
    monkeypatch.setattr(uploads, "PIECE", 50)
    visit = Visit(chair, as_csv(PLAIN))
    assert "cannot be guessed" in visit.page.text
    assert "--accept-from" not in visit.page.text
    visit.press("import", cut="6")
    assert not Paper.objects.exists()
    visit.press("import")
    assert len(stored()) == 3
    assert "Reviews: 3 added" in visit.page.text
    assert not UploadPiece.objects.exists()


def test_an_import_whose_worker_died_once_it_was_stored_says_that_it_was(chair):
    visit = Visit(chair, as_csv(PLAIN))
    visit.press("preview", cut="6")
    visit.client.post(visit.url, visit.values() | {"action": "import"})
    run_jobs_interrupted("venues.imports.service.import_records")
    job = Job.objects.get(kind="import")
    assert (job.state, job.attempts, len(stored())) == ("done", 2, 3)
    assert "3 added" in job.message and not UploadPiece.objects.exists()


def test_fields_and_decisions_can_be_chosen(chair):
    rows = [
        ["paper_id", "decision", "Verdict", "aside", "text", "review_id"],
        ["1", "Shepherd", "5", "<i>Aside", SECRET, "a"],
    ]
    visit = Visit(chair, as_csv(rows))
    select = {field["name"]: bound.name for field, bound in visit.page.context["form"].field_rows()}
    uses = {select["Verdict"]: "score", select["aside"]: "shown", select["text"]: "hidden"}
    visit.press("preview", preset="hotcrp", decision_0="accept", **uses)
    assert "<i>" not in visit.page.text
    visit.press("import")
    assert stored() == {"a": ("1", None, "5", None, "<i>Aside")}
    assert (Paper.objects.get().outcome, Venue.objects.get().cut) == ("accept", 3)


def test_columns_and_the_encoding_can_be_named(chair):
    visit = Visit(
        chair, as_csv([["Talk", "Judge", "score", "text"], ["a", "J", "3", "ş"]], encoding="cp1254")
    )
    assert "column paper_id is missing" in visit.page.text
    visit.press("preview", column_paper_id="Talk")
    visit.press("preview", column_reviewer_id="judge", encoding="cp1254", cut="3")
    assert "Read as cp1254" in visit.page.text
    visit.press("import")
    assert stored() == {"a-1": ("a", "J", "3", None, "ş")}


def test_a_bad_file_is_explained(chair):
    assert "is a PDF" in Visit(chair, b"%PDF-1.4").page.text
    assert client_of(chair).post(reverse("imports:upload", args=["v"])).status_code == 400


def test_a_preview_is_its_uploaders_alone_and_lapses_with_a_new_conflict(chair):
    load(PLAIN, accept_from="6")
    visit = Visit(chair, as_csv(PLAIN))
    assert "Table 2 convinces" in visit.page.text
    assert client_of(make_member(chair.venue, Role.CHAIR)).get(visit.url).status_code == 404
    relate(chair, Paper.objects.get(external_id="1"))
    visit.reload()
    assert "Table 2 convinces" not in visit.page.text
    assert "out of date" in visit.page.text


@pytest.mark.parametrize("while_queued", [False, True])
def test_a_co_chairs_decision_outdates_the_preview(chair, while_queued):
    load(PLAIN, accept_from="6")
    visit = Visit(chair, as_csv([["paper_id", "decision"], ["1", "Reject"]]))
    if while_queued:
        assert "/jobs/" in visit.client.post(visit.url, visit.values() | {"action": "import"}).url
    record_decisions(viewer_of(make_member(chair.venue, Role.CHAIR)), {Paper.objects.first().pk: "Accept"})
    visit.reload() if while_queued else visit.press("import")
    assert "This preview is out of date" in visit.page.text
    visit.client.post(visit.url, {"action": "preview"})
    visit.reload()
    assert "both changed" in visit.page.text
    assert Paper.objects.first().decision == "Accept"
    visit.press("import", disagreement_0="source")
    visit.press("import")
    assert Paper.objects.first().decision == "Reject"


def test_a_large_removal_needs_a_confirmation(chair):
    load(PLAIN, accept_from="6")
    visit = Visit(chair, as_csv([*PLAIN[:2], ["3", "3A", "R2", "6", "1", "New."]]))
    text = visit.page.text
    assert text.index("review removed") < text.index("Reviews added: 1") < text.index('value="import"')
    visit.press("import")
    assert stored().keys() == {"1A", "1B", "2A"}
    visit.press("import", confirm_removal="on")
    assert stored().keys() == {"1A", "3A"}


def test_someone_who_is_no_longer_chair_imports_nothing(chair):
    client_of(chair).post(
        reverse("imports:upload", args=["v"]), {"files": [SimpleUploadedFile("r", as_csv(PLAIN))]}
    )
    chair.role = Role.REVIEWER
    chair.save()
    run_jobs()
    assert Upload.objects.get().preview is None


def test_forgotten_uploads_are_deleted(chair):
    Visit(chair, as_csv(PLAIN))
    discard_old_uploads()
    assert Upload.objects.update(created_at=timezone.now() - timedelta(days=2)) == 1
    discard_old_uploads()
    assert not UploadPiece.objects.exists()


@pytest.mark.long
def test_a_chair_uploads_previews_imports_and_downloads(site, new_page):
    site.run("import", "v", ROOT / "examples/papers.csv", "--accept-from", "B")
    link = site.run("add-chair", "chair@example.org", "v").stdout.strip()
    with site.running("serve"):
        page = new_page(PHONE)
        open_link(page, link)
        page.goto(f"{site.url}/v/v/import/")
        assert_accessible(page)
        page.get_by_label("Files").set_input_files(
            {"name": "rqc.json", "mimeType": "text/plain", "buffer": as_json(hotcrp_json())}
        )
        page.get_by_role("button", name="Upload and preview").click()
        sample = page.locator("#as-a-grader-sees-it")
        expect(sample).to_contain_text("Report 1A.")
        expect(sample).not_to_contain_text(SECRET)
        assert_accessible(page)
        page.get_by_role("button", name="Import", exact=True).click()
        finish_job(page)
        expect(page.get_by_text("Reviews: 3 added.")).to_be_visible()
        page.goto(f"{site.url}/v/v/export/")
        assert_accessible(page)
        with page.expect_download() as download:
            page.get_by_role("link", name="Decisions: OpenReview decisions").click()
        assert download.value.path().read_text().startswith("1,Long talk\n")
