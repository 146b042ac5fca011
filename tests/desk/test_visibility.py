"""Pages, PDFs, exports and the API hide the same things."""

import csv
import io
import re

import pytest
from pypdf import PdfReader

from desk.attention.report import search_flags
from inference.flags.refreshing import refresh_flags
from inference.models.assessment import ReviewAssessment
from inference.ranking.selectors import ranking_for
from tests.support.browser import open_link
from tests.support.factories import relate, viewer_of
from venues.access import Viewer
from venues.models import Relation
from venues.people import add_relation
from venues.signin import account_for, make_link


def ranks_in(text):
    return {
        paper: (int(rank), int(size))
        for paper, rank, size in re.findall(r"#(\d+) .*?Rank (\d+) of (\d+)", text, re.S)
    }


@pytest.mark.parametrize("also_assigned", [False, True])
def test_a_pdf_for_an_area_chair_has_the_ranks_of_their_own_page(ranked, also_assigned):
    member, paper = ranked.venue.members.get(external_id="AC1"), ranked.venue.papers.get(external_id="32")
    relate(member, paper, Relation.Kind.AUTHOR)
    if also_assigned:
        relate(member, paper, Relation.Kind.AREA_CHAIR)
    names = dict(ranked.venue.papers.values_list("pk", "external_id"))
    own_page = {names[row.paper]: (row.rank, 39) for row in ranking_for(viewer_of(member)).rows()}
    text = ranked.pdf_text(area_chair=member.pk)
    assert len(own_page) == 20
    assert ranks_in(text) == own_page
    assert f"Made for {member.name}" in text
    assert "Filter: grey zone" in ranked.pdf_text(area_chair=member.pk, show="grey")


def test_a_pdf_for_an_area_chair_also_obeys_its_makers_conflicts(ranked):
    member = ranked.venue.members.get(external_id="AC1")
    relate(ranked.chair, ranked.venue.papers.get(external_id="1"))
    relate(member, ranked.venue.papers.get(external_id="32"))
    ranks = ranks_in(ranked.pdf_text(area_chair=member.pk))
    assert "1" not in ranks
    assert {size for _, size in ranks.values()} == {38}


def test_the_pdf_button_takes_the_chosen_area_chair_without_filtering_first(
    transactional_db, ranked, live_server, new_page, settings
):
    settings.PUBLIC_URL, page = live_server.url, new_page()
    open_link(page, make_link(account_for(ranked.chair.email), "/v/conf/ranking/"))
    page.get_by_label("All area chairs").select_option(label="Area Chair 1")
    with page.expect_download() as download:
        page.get_by_role("button", name="PDF of this list").click()
    assert "Made for Area Chair 1" in PdfReader(download.value.path()).pages[0].extract_text()


def test_the_text_estimate_of_ones_own_review_is_hidden_everywhere(example):
    example.assess()
    review = example.venue.reviews.first()
    review.reviewer = example.chair
    review.save()
    ReviewAssessment.objects.update(text_quality=3.25)
    ReviewAssessment.objects.filter(pk=review.pk).update(text_quality=1.75)
    exported = b"".join(example.get("exports:download", "reviews", "csv").streaming_content).decode()
    estimates = {row["review_id"]: row["text_quality"] for row in csv.DictReader(io.StringIO(exported))}
    assert estimates.pop(review.external_id) == ""
    assert set(estimates.values()) == {"3.25"}
    assert example.api("get", f"reviews/{review.pk}/").json()["figures"]["text_quality"] is None
    assert review.pk not in [row.pk for row in example.get("assessment:overview").context["lowest_estimated"]]
    assert "about 1.8" not in example.page("attention:reviews") + example.page("attention:review", review.pk)


def test_attention_and_ranking_have_one_grey_zone_for_each_viewer(ranked):
    def zones(viewer):
        refresh_flags(ranked.venue)
        flagged = search_flags(viewer).filter(kind="grey_zone").values_list("paper_id", flat=True)
        return set(flagged), {row.paper for row in ranking_for(viewer).rows() if row.grey}

    ranked.venue.papers.update(decision="", outcome="")
    operator = Viewer.operator(ranked.venue)
    before, _ = zones(operator)
    for row in ranked.table("ranking")[:5]:
        add_relation(operator, row["paper_id"], ranked.chair.email, Relation.Kind.CONFLICT)
    flagged, grey = zones(ranked.viewer)
    assert flagged == grey
    assert grey - before and before - grey
    assert zones(Viewer.operator(ranked.venue)) == (before, before)


def test_a_conflicted_chairs_hotcrp_tags_touch_only_their_papers(ranked):
    relate(ranked.chair, ranked.venue.papers.get(external_id="32"))
    response = ranked.get("exports:download", "ranking", "hotcrp")
    rows = list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode())))
    assert {row["paper"] for row in rows} == {str(number) for number in range(1, 41)} - {"32"}
    assert "a rank may appear twice" in response["Peerlens-Warning"]
    assert "a rank may appear twice" in ranked.page("exports:downloads")
