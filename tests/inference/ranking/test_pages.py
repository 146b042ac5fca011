import io
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils.html import strip_tags
from pypdf import PdfReader

from desk.exports.paper_tables import ranking_table
from inference.models.runs import Run
from inference.ranking.options import Options
from inference.ranking.services import rank
from tests.support.factories import (
    client_of,
    make_member,
    make_paper,
    make_review,
    relate,
    run_jobs,
    viewer_of,
)
from venues.models import Relation, Role
from venues.scale import Level, Scale


def url(name, *arguments):
    return reverse(f"ranking:{name}", args=["conf", *arguments])


def listed(client, **query):
    context = client.get(url("table"), query).context
    return [(entry["paper"].external_id, entry["row"].rank) for entry in context["entries"]]


def pdf_text(client, **query):
    return " ".join(
        page.extract_text() for page in PdfReader(io.BytesIO(client.get(url("pdf"), query).getvalue())).pages
    )


@pytest.mark.django_db(transaction=True)
def test_a_chair_starts_a_run_and_sees_every_page(venue, papers, chair):
    client = client_of(chair)
    pages = [url(name) for name in ("table", "summary", "what_if", "reviewers")]
    assert all("No ranking yet" in client.get(page).text for page in pages)
    form = {"slots": 3, "method": "bopa", "seed": 0, "time_limit": 60, "reliability": "on"}
    assert "cannot both" in client.post(url("start"), form | {"weight_by_grades": "on"}).text

    client.post(url("start"), form)
    run_jobs()

    assert all("BOPA method" in client.get(page).text for page in pages)
    assert client.get(url("paper", papers[0].pk)).text.count('<svg class="plot"') == 3
    assert "Out of date" not in client.get(url("table")).text
    make_review(papers[0], 1)
    assert "Out of date" in client.get(url("table")).text


def test_sorting_and_filtering(venue, papers, run, chair):
    client, area_chair = client_of(chair), make_member(venue, Role.AREA_CHAIR)
    relate(area_chair, papers[5], Relation.Kind.AREA_CHAIR)
    make_paper(venue, title="Late arrival")

    assert listed(client, track="b", sort="mean_score") == [("P7", 8), ("P5", 6), ("P3", 4), ("P1", 2)]
    assert listed(client, q="title 2") == [("P2", 3)]
    assert listed(client, area_chair=area_chair.pk) == [("P5", 6)]
    assert len(listed(client, sort="nonsense", slots="9" * 30, page="x")) == 8
    assert "Late arrival" in client.get(url("table"), {"show": "unranked"}).text
    assert "Late arrival" not in client.get(url("table")).text


def test_queries_do_not_grow_with_the_venue(venue, chair):
    def queries():
        rank(venue, Options(3, "bopa"))
        with CaptureQueriesContext(connection) as captured:
            client.get(url("table"))
        return len(captured)

    client = client_of(chair)
    few = queries()
    for _ in range(20):
        make_review(make_paper(venue))
    assert queries() == few


def test_a_conflict_is_neither_a_row_nor_a_gap(venue, papers, chair):
    hidden, sole_reviewer = papers[1], make_member(venue, name="Only on the hidden paper")
    make_review(hidden, 9, reviewer=sole_reviewer)
    rank(venue, Options(3))
    relate(chair, hidden)
    client = client_of(chair)

    assert listed(client) == [(f"P{k}", place) for place, k in enumerate([0, 2, 3, 4, 5, 6, 7], 1)]
    rows = list(ranking_table(viewer_of(chair)).rows)
    assert [row[1] for row in rows] == list(range(1, 8)) and max(row[4] for row in rows) == 7
    assert sum(row[5] for row in rows) == pytest.approx(3, abs=0.02)
    assert client.get(url("paper", hidden.pk)).status_code == 404
    text = pdf_text(client)
    assert "Title 1" not in text and re.findall(r"Rank (\d) of 7", text) == list("1234567")
    assert "Reviewer 0" in (page := client.get(url("reviewers")).text) and "Only on" not in page
    assert "uses no review" in client.post(url("what_if"), {"reviews": "P1-0"}).text
    assert "P1-0" not in client.get(url("what_if"), {"review": hidden.reviews.earliest("pk").pk}).text
    # Reviewer 2 gave the hidden paper an 8, and no other paper but this one.
    panel = client.get(url("paper", papers[2].pk)).context["panels"].drawings[1].description
    assert panel.startswith("Reviewer 1 gave 8 here, and elsewhere 4 (2×), 5 (1×), 9 (1×).")


def test_an_area_chair_sees_only_their_papers(venue, papers, run):
    area_chair = make_member(venue, Role.AREA_CHAIR)
    for paper in (papers[0], papers[2], papers[6]):
        relate(area_chair, paper, Relation.Kind.AREA_CHAIR)
    relate(area_chair, papers[0])
    client = client_of(area_chair)

    assert listed(client) == [("P2", 2), ("P6", 6)]
    assert [row[0] for row in ranking_table(viewer_of(area_chair)).rows] == ["P2", "P6"]
    assert re.findall(r"Title \d", pdf_text(client)) == ["Title 2", "Title 6"]
    page = client.get(url("paper", papers[2].pk)).text
    assert not re.search(r"rev\d|\bP[013-7]\b|Title [013-7]", page)
    assert client.get(url("paper", papers[1].pk)).status_code == 404
    assert client.get(url("pdf"), {"paper": papers[1].pk}).status_code == 302
    assert {client.get(url(name)).status_code for name in ("start", "summary", "reviewers")} == {403}


def test_other_slots_are_tried_and_adopted_without_a_run(venue, run, chair):
    client = client_of(chair)
    entries = client.get(url("what_if"), {"slots": 5}).context["entries"]
    assert {paper.external_id for paper, change in entries if change.crossing == "in"} == {"P3", "P4"}
    assert client.get(url("table")).context["ranking"].slots == 3

    client.post(url("slots"), {"slots": 5})

    assert sum(row[5] for row in ranking_table(viewer_of(chair)).rows) == pytest.approx(5, abs=0.02)
    assert Run.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_leaving_out_a_hostile_reviewer_brings_a_paper_back(venue, chair):
    paper, hostile = make_paper(venue), make_member(venue)
    make_review(paper, 9, reviewer=venue.members.get(external_id="rev0"))
    make_review(paper, 1, reviewer=hostile)
    make_review(venue.papers.get(external_id="P4"), 5, reviewer=hostile)
    make_review(venue.papers.get(external_id="P2"), 8, reviewer=hostile)
    rank(venue, Options(2, "bopa"))
    client = client_of(chair)

    client.post(url("what_if"), {"reviewers": hostile.email})
    run_jobs()

    result = url("what_if_result", Run.objects.get(kind=Run.Kind.WHAT_IF).pk)
    change = dict(client.get(result).context["entries"][:3])[paper]
    assert change.after.p_accept > change.before.p_accept + 0.05 and change.beyond_noise
    assert result in client.get(url("what_if")).text
    assert client_of(make_member(venue, Role.CHAIR)).get(result).status_code == 404


def test_titles_stay_text_and_simulated_is_labelled(venue, papers, run, chair):
    title = r"<script>x</script> $\broken{ 深$"
    venue.papers.filter(pk=papers[0].pk).update(title=title)
    venue.simulated = True
    venue.save()
    client = client_of(chair)

    for page in (url("table"), url("paper", papers[0].pk)):
        assert "&lt;script&gt;x" in (text := client.get(page).text) and "<script>x" not in text
    text = pdf_text(client, paper=papers[0].pk)
    assert r"$\broken{" in text and "(simulated)" in text


def test_pages_and_pdf_say_when_a_run_did_not_converge(venue, papers, chair):
    rank(venue, Options(3, time_limit=1e-6))
    client = client_of(chair)
    for page in (url("table"), url("summary"), url("paper", papers[0].pk)):
        assert "did NOT converge" in client.get(page).text
    assert "did NOT converge" in pdf_text(client, paper=papers[0].pk)


@pytest.mark.parametrize(
    ("labels", "shown"),
    [
        (["Reject", "Weak accept", "Accept"], ["Reject", "Reject to Weak accept", "Accept"]),
        (["3", "2: fair", "1"], ["3.00", "2.50", "1.10"]),  # 1 is best
    ],
)
def test_a_mean_is_written_as_the_venue_writes_scores(labels, shown):
    scale = Scale(tuple(map(Level, [1, 2, 3], labels)), 2)
    assert [scale.mean_label(mean) for mean in (1, 1.5, 2.9)] == shown


def test_the_pages_keep_statistics_under_details_and_use_the_venues_words(venue, papers, run, chair):
    venue.levels = [[value, f"Level {'abcdefghij'[value - 1]}"] for value in range(1, 11)]
    venue.save()
    venue.papers.update(outcome="reject")
    client = client_of(chair)
    pages = [url(name) for name in ("table", "summary", "what_if", "reviewers", "start")]
    for page in [*pages, url("paper", papers[0].pk), reverse("evaluation:report", args=["conf"])]:
        text = strip_tags(re.sub(r"<details.*?</details>", "", client.get(page).text, flags=re.S))
        assert not re.findall(
            r"(?i:\bslots?\b|\bcut\b|the line|borderline|entropy|r-hat|9\.33)|ESS|AUC", text
        )
    assert "Level i to Level j" in client.get(url("table")).text
