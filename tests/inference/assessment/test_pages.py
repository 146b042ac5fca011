import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from desk.exports.grade_tables import graders_table
from desk.exports.review_tables import reviews_table
from inference.assessment.options import Options
from inference.assessment.services import assess
from jobs.models import Job
from tests.inference.assessment.venues import as_dicts, simulated_venue
from tests.support.factories import client_of, make_grade, make_member, relate, run_jobs, viewer_of

pytestmark = pytest.mark.django_db


def url(name, venue):
    return reverse(f"assessment:{name}", args=[venue.slug])


def test_a_chair_assesses_saves_the_model_and_starts_the_next_edition_from_it():
    earlier, venue = simulated_venue("then", 0, papers=8), simulated_venue("now", 1, papers=8)
    chair = make_member(earlier, "chair")
    make_member(venue, "chair", email=chair.email)
    client = client_of(chair)
    for address, data in [(url("overview", earlier), {"encoder": "none"}), (url("save-model", earlier), {})]:
        assert client.post(address, data).status_code == 302
        run_jobs()
    file = SimpleUploadedFile("then.safetensors", client.get(url("model", earlier)).content)
    client.post(url("overview", venue), {"encoder": "none", "model": file})
    run_jobs()
    page = client.get(url("overview", venue)).text
    assert "with 8 earlier decisions" in page
    assert "Start from then.safetensors again" in page

    client.post(url("overview", venue), {"encoder": "none", "model": SimpleUploadedFile("x", b"not one")})
    run_jobs()
    assert "not a model" in Job.objects.get(state="failed").message


def test_the_page_offers_only_chaired_history_and_known_encoders():
    earlier, venue = simulated_venue("then", 0, papers=2), simulated_venue("now", 1, papers=2)
    chair = make_member(venue, "chair")
    make_member(earlier, "reviewer", email=chair.email)
    make_member(simulated_venue("other", 2, papers=2), "chair", email=chair.email)
    response = client_of(chair).post(url("overview", venue), {"history": ["then"], "encoder": "/a/folder"})
    assert set(response.context["form"].errors) == {"history", "encoder"}
    assert not Job.objects.exists()


def test_conflicts_and_a_chairs_own_review_stay_hidden():
    venue = simulated_venue("now", 1, papers=2)
    chair = make_member(venue, "chair")
    conflicted, own = (paper.reviews.first() for paper in venue.papers.all())
    own.reviewer = chair
    own.save()
    relate(chair, conflicted.paper)
    hidden_graders = [make_grade(review).grader.external_id for review in (own, conflicted)]
    shown_grader = make_grade(own.paper.reviews.last()).grader.external_id
    assess(venue, Options(encoder="none"))

    client, viewer = client_of(chair), viewer_of(chair)
    page = client.get(url("overview", venue))
    assert f">{own.external_id}<" in page.text
    assert f">{conflicted.external_id}<" not in page.text
    assert (
        page.context["reviews"]
        == page.context["histograms"]["p_agrees"]["total"]
        == own.paper.reviews.count()
    )
    assert page.context["histograms"]["quality"]["total"] == len(page.context["lowest_graded"]) == 1
    graders = client.get(url("graders", venue)).text
    assert [f">{name}<" in graders for name in (*hidden_graders, shown_grader)] == [False, False, True]
    assert list(as_dicts(graders_table(viewer))) == [shown_grader]
    reviews = as_dicts(reviews_table(viewer))
    assert conflicted.external_id not in reviews
    assert [reviews[own.external_id][name] for name in ("quality", "conformity", "n_grades")] == [None] * 3


def test_the_review_page_shows_quality_and_what_moved_the_prediction():
    venue = simulated_venue("now", 1, papers=4, graded=8)
    assess(venue, Options(encoder="none"))
    address = reverse("attention:review", args=[venue.slug, venue.reviews.earliest("pk").pk])
    page = client_of(make_member(venue, "chair")).get(address).text
    assert "with 90% intervals, from 3 grades" in page
    assert "scores against the accepting score" in page
