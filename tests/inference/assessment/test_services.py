import math
from io import StringIO
from unittest.mock import Mock

import pytest
from django.core.management import call_command
from django.db import connection

from desk.exports.grade_tables import graders_table
from grading.grades import exclude_grade
from inference.assessment import encoding, storing
from inference.assessment.jobs import start_assessment
from inference.assessment.options import Options
from inference.assessment.quality import current_quality_sd
from inference.assessment.selectors import review_panel, warnings
from inference.assessment.services import assess, assess_now
from inference.models.assessment import ModelFile, ReviewAssessment, TextVectors
from inference.pgpr.encoders import Encoder
from inference.staleness import stale_reason
from jobs.errors import UserError
from jobs.models import Job
from jobs.runner import run_job
from tests.inference.assessment.venues import as_dicts, exported, simulated_venue
from tests.support.factories import make_grade, make_paper, make_review, make_venue, run_jobs, store_text
from venues.access import Viewer
from venues.services import mark_changed

pytestmark = pytest.mark.django_db

PLAIN = Options(encoder="none")


def command(*arguments):
    output = StringIO()
    call_command("assess", *map(str, arguments), stdout=output, stderr=output)
    return output.getvalue()


def test_exports_are_empty_before_a_run_and_filled_after():
    venue = simulated_venue("now", 1, graded=60)
    assert {row["conformity"] for row in exported(venue).values()} == {None}
    assess(venue, PLAIN)
    rows = list(exported(venue).values())
    assert all(0 <= row["p_agrees"] <= 1 and 0 <= row["conformity"] <= 1 for row in rows)
    assert all(row["quality_lo"] <= row["quality"] <= row["quality_hi"] for row in rows[:60])
    assert all(row["quality_fairness"] >= 1 and row["text_quality"] is None for row in rows[:60])
    assert all(row["quality"] is None and row["n_grades"] == 0 and row["text_quality"] for row in rows[60:])
    graders = as_dicts(graders_table(Viewer.operator(venue)))
    assert min(graders, key=lambda name: graders[name]["reliability"]) == "G6"
    assert sum(row["n_grades"] for row in graders.values()) == 180
    sd = current_quality_sd(venue)
    assert sd == pytest.approx(
        dict(ReviewAssessment.objects.exclude(quality=None).values_list("pk", "quality_sd")), rel=0.1
    )


def test_removing_the_decisions_changes_nothing_and_the_seed_repeats_a_run():
    simulated_venue("then", 0)
    venue, options = simulated_venue("now", 1, graded=12), Options(["then"], encoder="none", seed=5)
    first, before = assess(venue, options), exported(venue)
    venue.papers.update(outcome="")
    assert assess(venue, options).fingerprint == first.fingerprint
    assert exported(venue) == before
    assess(venue, Options(["then"], encoder="none", seed=6))
    assert exported(venue) != before


def test_grades_move_conformity_but_not_p_agrees_and_excluded_ones_do_not_count():
    venue = simulated_venue("now", 1, papers=6)
    run, before = assess(venue, PLAIN), exported(venue)
    good, poor = venue.reviews.order_by("pk")[:2]
    grades = [make_grade(review, rating) for review, rating in [(good, 4), (poor, 1)] * 2]
    assert "Grades have changed" in stale_reason(run)
    assess(venue, PLAIN)
    after = exported(venue)
    assert [row["p_agrees"] for row in after.values()] == [row["p_agrees"] for row in before.values()]
    assert after[poor.external_id]["conformity"] < before[poor.external_id]["conformity"]
    for grade in grades:
        exclude_grade(grade, "Test")
    assess(venue, PLAIN)
    assert exported(venue) == before


def test_a_score_on_the_cut_or_missing_has_no_p_agrees():
    paper = make_paper(make_venue(cut=5, cut_is_borderline=True))
    for score in (5, None, 8):
        make_grade(make_review(paper, score, text="", confidence=None))
    assess(paper.venue, PLAIN)
    rows = exported(paper.venue).values()
    assert [row["p_agrees"] is None for row in rows] == [True, True, False]
    assert all(math.isfinite(row["conformity"]) and math.isfinite(row["quality"]) for row in rows)


def test_grades_without_signal_raise_a_warning_and_call_nobody_weak():
    venue = simulated_venue("now", 1, papers=5)
    for review in venue.reviews.all():
        make_grade(review, 1), make_grade(review, 1)
    assert "no signal" in warnings(assess(venue, PLAIN))[0]
    assert not ReviewAssessment.objects.filter(weak=True).exists()


def test_a_venue_is_refused_as_its_own_history_under_any_name(tmp_path):
    venue, file = simulated_venue("now", 1, papers=8), tmp_path / "model.safetensors"
    simulated_venue("copy", 1, papers=8)
    command("copy", "--encoder=none", "--save-model", file)
    for arguments, reason in [
        (["--history=now"], "its own history"),
        (["--history=copy"], "same reviews"),
        (["--model", file], "same venue"),
        (["--history=missing"], "no venue called"),
        (["--model", tmp_path / "missing"], "Cannot read"),
        (["--model", __file__], "not a model"),
        (["--seed=-1"], "seed must be"),
    ]:
        with pytest.raises(UserError, match=reason):
            command("now", "--encoder=none", *arguments)
    assert not venue.runs.filter(kind="assessment").exists()
    with pytest.raises(UserError, match="no reviews yet"):
        command(make_venue().slug)


def test_a_saved_model_stands_in_for_a_history_that_is_gone(tmp_path):
    earlier, venue = simulated_venue("then", 0, papers=40, graded=60), simulated_venue("now", 1, papers=8)
    venue.previous, file = earlier, tmp_path / "model.safetensors"
    venue.save()
    assert "40 earlier decisions" in command("now", "--encoder=none")
    from_history = exported(venue)
    command("then", "--encoder=none", "--save-model", file)
    assert "40 earlier decisions" in command("now", "--encoder=none", "--history=then", "--model", file)
    earlier.delete()
    assert "40 earlier decisions" in command("now", "--encoder=none", "--model", file)
    for key, row in exported(venue).items():
        assert row["p_agrees"] == pytest.approx(from_history[key]["p_agrees"], abs=0.03)
        assert row["text_quality"] == pytest.approx(from_history[key]["text_quality"], abs=0.01)


def test_a_first_result_arrives_without_text_and_is_then_replaced(tiny_encoder):
    simulated_venue("then", 0, papers=50)
    venue = simulated_venue("now", 1, papers=5)
    job = start_assessment(Viewer.operator(venue), Options(["then"], encoder=tiny_encoder))
    run_job(job.pk)
    runs = venue.runs.filter(kind="assessment")
    assert runs.get().diagnostics["encoder"] == "none"
    assert assess_now(venue, PLAIN, job_id=job.pk) == runs.get()
    run_jobs()
    assert set(Job.objects.values_list("state", flat=True)) == {"done"}
    assert [run.diagnostics["encoder"] for run in runs.order_by("pk")] == ["none", tiny_encoder]

    review = next(review for review in venue.reviews.all() if review.assessment.sentences)
    assert all(sentence["text"] in review.text.body for sentence in review_panel(review).sentences)
    review.text = store_text(venue, "Rewritten since.")
    assert review_panel(review).sentences == []
    venue.delete()
    assert set(TextVectors.objects.values_list("text__venue__slug", flat=True)) == {"then"}
    assert not ModelFile.objects.exists()


def test_encoding_resumes_and_never_reads_a_text_twice(tiny_encoder, monkeypatch):
    read, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, texts: read.extend(texts) or encode(self, texts))
    monkeypatch.setattr(encoding, "CHUNK", 4)
    venue = simulated_venue("now", 1, papers=4)

    def stop_half_way(stage, done=0, total=0):
        if done == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        encoding.encode_texts([venue], tiny_encoder, stop_half_way)
    assert TextVectors.objects.count() == 8
    encoding.encode_texts([venue, simulated_venue("copy", 1, papers=4)], tiny_encoder)
    assert sorted(read) == sorted(venue.texts.values_list("body", flat=True))
    assert TextVectors.objects.count() == 2 * len(read)


def test_without_the_encoder_assess_says_so_and_carries_on(tmp_path):
    venue = simulated_venue("now", 1, papers=4)
    assert "could not be loaded" in command("now", "--encoder", tmp_path)
    assert all(row["p_agrees"] for row in exported(venue).values())


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL stores a run in one transaction")
def test_a_large_run_is_stored_in_parts_and_says_so_if_it_is_stopped(monkeypatch):
    venue = simulated_venue("now", 1, papers=4)
    assess(venue, PLAIN)
    whole = exported(venue)
    monkeypatch.setattr(storing, "SQLITE_ROWS", 5)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(storing.time, "sleep", Mock(side_effect=KeyboardInterrupt))
        assess_now(venue, PLAIN, job_id=7)
    assert "Only part" in stale_reason(venue.runs.latest("pk"))
    assert exported(venue) == whole

    run = assess_now(venue, PLAIN, job_id=7)
    assert stale_reason(venue.runs.get(job_id=7)) == ""
    assert set(ReviewAssessment.objects.values_list("run", flat=True)) == {run.pk}
    assert exported(venue) == whole


def test_a_change_to_the_history_makes_a_run_stale():
    earlier = simulated_venue("then", 0, papers=3)
    run = assess(simulated_venue("now", 1, papers=3), Options(["then"], encoder="none"))
    assert stale_reason(run) == ""
    mark_changed(earlier)
    assert "earlier edition" in stale_reason(run)
