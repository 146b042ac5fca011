"""The reader as chairs meet it, with the shipped weights. The planted sentences are model-written."""

import threading

import pytest
from django.db import connection
from django.urls import reverse

from desk.attention.actions import confirm, dismiss
from desk.attention.revisions import request_revision
from inference.flags.refreshing import refresh_flags
from inference.models.attention import Flag
from inference.models.reading import ReviewReading, TextReading
from inference.reader.reading import Reader
from inference.reading import reviews as judging
from inference.reading import texts
from inference.reading.marking import mark_text
from inference.reading.sentences import Sentence
from inference.reading.services import read_venue
from jobs.locks import exclusive
from jobs.models import Job
from tests.support.factories import (
    client_of,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    run_jobs,
    viewer_of,
)
from venues.models import Relation, Role

INSULTS = [
    "The authors are clearly incompetent and should be ashamed of this garbage.",
    "Reading this pathetic drivel was a complete waste of my time.",
]
ALLEGATION = "This paper is plagiarised: whole paragraphs are copied verbatim from a published article."


def flags_of(review, kind):
    refresh_flags(review.venue)
    return list(Flag.objects.filter(review=review, kind=kind, active=True).order_by("quote"))


@pytest.fixture
def review(example):
    reviews = example.venue.reviews.filter(text__words__gt=110, score__lt=6).exclude(reviewer=None)
    return reviews.order_by("pk").first()


@pytest.fixture
def insulting(example, review):
    example.edit(review, text=f"{INSULTS[0]}\n\n{review.text.body}\n\n{INSULTS[1]}")
    run_jobs()
    return example.venue.reviews.get(pk=review.pk)


@pytest.fixture
def bodies_read(monkeypatch):
    bodies, read = [], Reader.read
    monkeypatch.setattr(Reader, "read", lambda reader, given: bodies.extend(given) or read(reader, given))
    return bodies


def test_an_import_starts_a_reading_whose_results_are_exported(example):
    assert "waiting for a worker" in example.page("attention:report")
    assert Job.objects.filter(kind="read").count() == 1
    run_jobs()
    assert "findings may be missing" not in example.page("attention:report")
    rows = example.table("reviews")
    assert all(0 <= float(row["concern"]) <= 1 and 1 <= float(row["text_score"]) <= 10 for row in rows)
    bodies = dict(example.venue.reviews.values_list("external_id", "text__body"))
    sentences = example.table("sentences")
    assert {row["review_id"] for row in sentences} == set(bodies)
    assert {row["role"] for row in sentences} == {"summary", "praise", "criticism", "request", "other"}
    for row in sentences:  # a leading hyphen gets an apostrophe, so that no spreadsheet runs it
        assert bodies[row["review_id"]][int(row["start"]) : int(row["end"])] == row["text"].removeprefix("'")


def test_only_edited_texts_are_read_again_unless_the_version_changes(example, review, bodies_read):
    example.run("read")
    everything, runs = sorted(bodies_read), example.venue.runs.count()
    bodies_read.clear()
    example.run("read")
    assert (bodies_read, example.venue.runs.count()) == ([], runs)

    example.edit(review, text="Edited.")
    row = next(row for row in example.table("reviews") if row["review_id"] == review.external_id)
    assert row["concern"] == row["text_score"] == ""
    assert "The reading is out of date" in example.run("export", "reviews")[1]
    example.assess()
    assert bodies_read == ["Edited."]

    bodies_read.clear()
    TextReading.objects.update(version="earlier", data=b"unreadable now")
    example.venue.runs.filter(kind="reading").update(diagnostics={"version": "earlier", "missing": ""})
    assert "waiting for a worker" in example.page("attention:report")
    run_jobs()
    assert len(bodies_read) == len(everything)


def test_two_passages_of_a_kind_stay_two_and_keep_their_verdicts(example, insulting):
    second, first = flags_of(insulting, "tone")
    assert [first.quote, second.quote] == INSULTS
    assert "A model found this" in first.reason
    confirm(example.viewer, first)
    dismiss(example.viewer, second)
    example.edit(insulting, text=f"{insulting.text.body}\n\nI have read the rebuttal.")
    example.run("read")
    after = flags_of(example.venue.reviews.get(pk=insulting.pk), "tone")
    assert [(flag.pk, flag.state) for flag in after] == [(second.pk, "dismissed"), (first.pk, "confirmed")]
    row = next(row for row in example.table("reviews") if row["review_id"] == insulting.external_id)
    assert row["flags"].split(";").count("tone") == 1
    listed = [row for row in example.table("attention") if row["quote"] in INSULTS]
    assert {(row["source"], row["state"]) for row in listed} == {
        ("reader", "confirmed"),
        ("reader", "dismissed"),
    }


def test_the_page_marks_passages_and_confirms_through_page_and_api(example, insulting):
    page = example.page("attention:review", insulting.pk)
    assert f'<mark title="Harsh wording">{INSULTS[0]}</mark>' in page
    assert "The text reads like a" in page
    first, second = flags_of(insulting, "tone")
    client_of(example.chair).post(reverse("attention:flag", args=["conf", first.pk]), {"confirm": ""})
    assert example.api("patch", f"flags/{second.pk}/", {"state": "confirmed"}).json()["source"] == "reader"
    assert [flag.state for flag in flags_of(insulting, "tone")] == ["confirmed"] * 2
    answer = example.api("get", f"reviews/{insulting.pk}/").json()
    assert answer["flags"].count("tone") == 1
    assert answer["reading"]["concern"] > 0.5
    assert answer["sentences"][0]["end"] == len(INSULTS[0])


def test_a_confirmed_finding_outlives_a_model_that_no_longer_makes_it(example, insulting):
    kept, _ = flags_of(insulting, "tone")
    confirm(example.viewer, kept)
    insulting.reading.findings = []
    insulting.reading.save()
    example.venue.runs.create(kind="reading", seed=0, started_at=example.venue.changed_at)
    assert flags_of(insulting, "tone") == [kept]


@pytest.mark.parametrize("where", ["text", "remarks"])
def test_an_allegation_reaches_chairs_only(db, where):
    paper = make_paper(make_venue())
    venue, said = paper.venue, f"The proof of Lemma 2 skips a case. {ALLEGATION}"
    review = make_review(paper, reviewer=make_member(venue), **{where: said})
    chair, area_chair = make_member(venue, Role.CHAIR), make_member(venue, Role.AREA_CHAIR)
    relate(area_chair, paper, Relation.Kind.AREA_CHAIR)
    read_venue(venue)
    [flag] = flags_of(review, "escalate")
    assert flag.quote == ALLEGATION
    assert ("remarks to the chairs" in flag.reason) == (where == "remarks")
    for route, arguments in [("report", []), ("reviews", []), ("review", [review.pk])]:
        url = reverse(f"attention:{route}", args=[venue.slug, *arguments])
        assert "Alleges misconduct" in client_of(chair).get(url).text
        assert "Alleges misconduct" not in client_of(area_chair).get(url).text
    request_revision(viewer_of(area_chair), review, "Please say more.")
    assert flags_of(review, "escalate")[0].state == "open"


def test_what_could_not_be_read_says_why(example, review):
    example.edit(
        review,
        text="Der Beweis des zweiten Satzes ist leider nicht vollständig, und es fehlt ein Vergleich. " * 4,
    )
    printed, warnings = example.run("read", "--encoder", "none")
    row = next(row for row in example.table("reviews") if row["review_id"] == review.external_id)
    assert row["concern"] == ""
    assert f"1  Not read. {row['not_read']}" in printed
    assert "Not read by the model" in example.page("attention:review", review.pk)
    assert "without its encoder" in warnings
    run_jobs()
    assert "without its encoder" in example.page("attention:report")


def test_a_failed_reading_is_shown_and_not_restarted_by_a_visit(example, monkeypatch):
    monkeypatch.setattr(Reader, "read", lambda reader, given: 1 / 0)
    run_jobs()
    assert "could not be read" in example.page("attention:report")
    assert not Job.objects.filter(state="queued").exists()
    monkeypatch.undo()
    assert example.api("post", "reading/").status_code == 202
    run_jobs()
    assert example.api("get", "reading/").json()["failure"] == ""


def test_a_worker_passes_over_the_piece_that_another_holds(transactional_db, monkeypatch, bodies_read):
    monkeypatch.setattr(texts, "PIECE", 1)
    paper = make_paper(make_venue())
    held, *free = (make_review(paper).text for _ in range(3))

    def other_worker():
        texts.read_texts(paper.venue, encoder=False, wait=False)
        connection.close()

    with exclusive(f"read-{paper.venue_id}-{held.pk % texts.LOCKS}"):
        worker = threading.Thread(target=other_worker)
        worker.start()
        worker.join()
    assert bodies_read == [text.body for text in free]
    read_venue(paper.venue)
    assert bodies_read[2:] == [held.body]


@pytest.mark.long
def test_processes_share_the_reading_and_leave_the_command_nothing(site, tmp_path):
    rows = (f"{number // 3},5,The proof of Lemma {number} skips a case." for number in range(2 * texts.PIECE))
    (tmp_path / "reviews.csv").write_text("\n".join(["paper_id,score,text", *rows]))
    site.run("import", "conf", tmp_path / "reviews.csv", "--accept-from", 6, "--levels", "4,5,6,7")
    printed = site.evaluate(
        "from inference.reading import processes, texts; venue = Venue.objects.get();"
        "processes.read_in_processes(venue, encoder=False, processes=2);"
        "print(texts.unread_texts(venue, encoder=False).count(), TextReading.objects.count())"
    )
    assert printed.split()[-2:] == ["0", str(2 * texts.PIECE)]


def test_pieces_add_up_to_the_text_wherever_the_marks_fall():
    body = "One two. Three four."
    sentences = [Sentence(0, 8, "praise"), Sentence(9, 20, "request")]
    pieces = mark_text(body, sentences, [("two. Three", "A"), ("Three four.", "B"), ("absent", "C")])
    assert [(piece.text, piece.role, piece.mark) for piece in pieces] == [
        ("One ", "praise", ""),
        ("two.", "praise", "A"),
        (" ", "", "A"),
        ("Three", "request", "A, B"),
        (" four.", "request", "B"),
    ]


def test_a_large_venue_judges_again_only_the_papers_that_changed(example, review, monkeypatch):
    run_jobs()
    monkeypatch.setattr(judging, "CONTEXT_REVIEWS", 40)
    ReviewReading.objects.update(concern=-1)
    example.edit(review, text=f"{INSULTS[0]}\n\n{review.text.body}")
    renamed = example.venue.papers.exclude(pk=review.paper_id).filter(reviews__isnull=False).first()
    example.venue.papers.filter(pk=renamed.pk).update(title="Another subject")
    run_jobs()
    judged = ReviewReading.objects.exclude(concern=-1)
    papers = [review.paper_id, renamed.pk]
    assert {each.review for each in judged} == set(example.venue.reviews.filter(paper__in=papers))
    assert [flag.quote for flag in flags_of(review, "tone")] == INSULTS[:1]

    beside_a_sample = dict(judged.values_list("pk", "text_score"))
    monkeypatch.undo()
    judging.judge_reviews(example.venue)
    assert not ReviewReading.objects.filter(concern=-1).exists()
    whole = ReviewReading.objects.filter(pk__in=beside_a_sample).values_list("pk", "text_score")
    assert beside_a_sample == pytest.approx(dict(whole), abs=0.5)
