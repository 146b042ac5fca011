"""From the ranking of ten papers to their last check."""

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from desk.meeting.recommendations import recommend
from inference.flags.refreshing import refresh_flags
from inference.models.attention import Flag
from inference.ranking.options import Options
from inference.ranking.selectors import ranking_for
from inference.ranking.services import fit, rank
from tests.peerlens.api.caller import Caller
from tests.support.factories import make_member, make_paper, make_review, relate
from venues.models import Paper, Role
from venues.set_aside import set_score_aside

SCORES = {
    "best": (9, 9, 10),
    "strong": (9, 9, 9),
    "good": (8, 9, 9),
    "propped": (4, 5, 9),
    "even": (6, 6, 6),
    "mixed": (5, 6, 7),
    "fair": (5, 6, 6),
    "weak": (3, 3, 4),
    "poor": (2, 3, 3),
    "worst": (1, 2, 2),
}
SHORT = {("propped", 9), ("worst", 1)}  # these reviews have an open finding


@pytest.fixture
def papers(venue):
    made = {}
    for name, scores in SCORES.items():
        made[name] = make_paper(venue, external_id=name, title=f"On {name} things")
        for place, score in enumerate(scores):
            words = 8 if (name, score) in SHORT else 120
            make_review(made[name], score, " ".join(f"{name}{place}w{n}" for n in range(words)))
    venue.slots = 5
    venue.save()
    return made


@pytest.fixture(scope="module")
def fits():
    return []


@pytest.fixture
def ranked(venue, papers, fits, monkeypatch):
    """The scores are the same in every test, so the sampler runs once."""

    def fit_once(*arguments, **options):
        fits[:] = fits or [fit(*arguments, **options)]
        return fits[0]

    monkeypatch.setattr("inference.ranking.services.fit", fit_once)
    rank(venue, Options(5))
    refresh_flags(venue)
    return papers


def ids(response):
    return [entry.paper.external_id for entry in response.context["page"]]


def reasons(response):
    return {
        entry.paper.external_id: " ".join(reason.text for reason in entry.reasons)
        for entry in response.context["page"]
    }


def decided(venue, label):
    return set(venue.papers.filter(decision=label).values_list("external_id", flat=True))


def decide_preview(chair, label, **terms):
    preview = chair.get("meeting:bulk", **terms)
    address = f"{preview.request['PATH_INFO']}?{preview.request['QUERY_STRING']}"
    sent = {"label": label, "version": preview.context["proposal"].version}
    return lambda: chair.client.post(address, sent, follow=True)


def test_the_pages_work_before_any_ranking(chair, papers, venue):
    assert ids(chair.get("desk:decisions"))[::9] == ["best", "worst"]
    assert "Rank the papers" in chair.get("meeting:bulk").text
    assert "no ranking yet" in chair.post("meeting:agenda", size=3).text
    chair.choose(papers["fair"], "Reject")
    chair.choose(papers["weak"], "Accept")
    assert reasons(chair.get("meeting:last-check")) == {
        "weak": "Accepted, although every score recommends rejection.",
        "fair": "Rejected, although on average the scores recommend acceptance.",
    }


def test_the_pages_work_before_any_import(chair, venue):
    type(venue).objects.update(cut=None, levels=[])
    make_paper(venue, external_id="1")
    assert "It has no rank" in chair.post("meeting:agenda", paper="1").text
    for route in ("desk:decisions", "meeting:bulk", "meeting:last-check", "meeting:recommendations"):
        chair.get(route, rule="reject_rest", sort="scores")


def test_decisions_sorts_filters_and_counts_the_places(chair, ranked, venue):
    recommend(chair.viewer, ranked["poor"], "accept", "")
    recommend(chair.viewer, ranked["best"], "reject", "")
    chair.choose(ranked["good"], "Accept")
    page = chair.get("desk:decisions")
    assert "1 of 5 used" in page.text
    assert [entry.ranked.rank for entry in page.context["page"]] == list(range(1, 11))
    assert ids(chair.get("desk:decisions", sort="scores"))[:3] == ["worst", "poor", "weak"]
    assert ids(chair.get("desk:decisions", sort="-recommendation"))[:2] == ["poor", "best"]
    assert ids(chair.get("desk:decisions", sort="recommendation"))[:2] == ["best", "poor"]
    assert ids(chair.get("desk:decisions", sort="-flags"))[:2] == ["propped", "worst"]
    assert ids(chair.get("desk:decisions", show="accepted")) == ["good"]
    assert ids(chair.get("desk:decisions", q="mixed things", sort="nonsense")) == ["mixed"]
    assert len(ids(chair.get("desk:decisions", undecided="on"))) == 9


def test_clear_cases_are_previewed_decided_and_undone(chair, join, ranked, venue):
    recommend(chair.viewer, ranked["poor"], "discuss", "")
    venue.flags.create(paper=ranked["weak"], kind=Flag.Kind.UNANSWERED, priority=0)
    assert reasons(chair.get("meeting:bulk", rule="reject_clear", held=1)) == {
        "poor": "The area chair disagrees, or asks to discuss it.",
        "worst": "It has an open flag.",
    }
    outdated = decide_preview(chair, "Accept")
    assert not decided(venue, "Accept")
    chair.choose(ranked["good"], "Reject")
    assert "The list has changed" in outdated().text
    assert "Choose one of these labels: Accept" in decide_preview(chair, "Reject")().text
    decide_preview(chair, "Accept")()
    done = decide_preview(chair, "Reject", rule="reject_clear", include="flag")()
    assert (decided(venue, "Accept"), decided(venue, "Reject")) == (
        {"best", "strong"},
        {"good", "weak", "worst"},
    )

    other = join(Role.CHAIR)
    other.choose(ranked["weak"], "Accept", was="Reject")
    other.choose(ranked["weak"], "Reject", was="Accept")
    undone = chair.post("meeting:undo", done.context["undoable"][0].pk)
    assert "1 paper is undecided again. 1 had been changed since" in undone.text
    assert (decided(venue, "Accept"), decided(venue, "Reject")) == ({"best", "strong"}, {"good", "weak"})
    assert [bulk.label for bulk in undone.context["undoable"]] == ["Accept"]


def test_bulk_never_gives_more_places_than_are_left(chair, ranked, venue):
    for name in ("worst", "poor", "weak"):
        chair.choose(ranked[name], "Accept")
    assert "There is no place for 1 more" in chair.get("meeting:bulk").text
    set_score_aside(chair.viewer, ranked["best"].reviews.first().pk, "A friend wrote it.")
    decide_preview(chair, "Accept", rule="fill_places")()
    # The best paper is held back, since its scores have changed, and keeps its place.
    assert len(decided(venue, "Accept")) == 4
    assert "best" not in decided(venue, "Accept")


def test_a_conflicted_chair_neither_sees_nor_undoes_their_papers(chair, join, ranked, venue):
    conflicted = join(Role.CHAIR)
    for name in ("best", "mixed"):
        relate(conflicted.member, ranked[name])
    decide_preview(chair, "Accept")()
    chair.post("meeting:agenda", size=4)
    [bulk] = conflicted.get("meeting:bulk").context["undoable"]
    assert bulk.papers == 2
    conflicted.post("meeting:undo", bulk.pk)
    assert decided(venue, "Accept") == {"best"}
    assert len(ids(conflicted.post("meeting:agenda", size=2))) == 2
    assert "mixed" in ids(chair.get("meeting:agenda"))


def test_the_agenda_gives_reasons_and_holds_still(chair, ranked):
    recommend(chair.viewer, ranked["poor"], "discuss", "")
    recommend(chair.viewer, ranked["best"], "reject", "")
    chair.post("meeting:agenda", paper="weak")
    agenda = reasons(chair.post("meeting:agenda", size=7))
    assert list(agenda)[:3] == ["weak", "poor", "propped"]
    assert not {"strong", "good", "worst"} & agenda.keys()
    assert agenda["poor"] == "The area chair asks to discuss it."
    assert agenda["best"] == "The area chair recommends rejection, against the ranking."
    assert "A review that gives “9” has an open finding: very short. Without it: " in agenda["propped"]
    assert "The scores do not settle it" in agenda["even"]
    chair.choose(ranked["poor"], "Reject")
    assert ids(chair.get("meeting:agenda")) == list(agenda)
    assert "on the agenda already" in chair.post("meeting:agenda", paper="weak").text
    assert "poor" not in ids(chair.post("meeting:agenda", size=10))


def test_the_projector_first_says_who_leaves_and_nothing_else(chair, ranked, venue):
    paper, writer = ranked["propped"], make_member(venue, name="Wrote Itall")
    paper.reviews.update(reviewer=writer)
    relate(make_member(venue, name="Colleague Two"), paper)
    relate(make_member(venue, Role.AREA_CHAIR, name="Author One"), paper, "author")
    relate(make_member(venue, Role.NONE, name="Outside Author"), paper, "author")
    for name in ("propped", "weak", "even"):
        first = chair.post("meeting:agenda", paper=name).context["first"]
    chair.choose(ranked["weak"], "withdrawn")
    chair.client.post("/v/conf/decisions/agenda/", {"paper": "fair"})  # leaves a message waiting
    door = chair.get("meeting:who-leaves", first)
    assert [str(member) for member in door.context["leaving"]] == ["Author One", "Colleague Two"]
    assert not [word for word in ("propped", "Added", "used", "Attention") if word in door.text]
    screen = chair.get("meeting:projected-paper", first)
    assert "On propped things" in screen.text
    assert not [word for word in ("finding", "Very short", "Wrote Itall", " used") if word in screen.text]
    assert screen.context["next"] == ranked["even"].agenda_item.pk


def test_the_last_check_lists_each_kind_of_decision(chair, ranked, venue):
    recommend(chair.viewer, ranked["mixed"], "accept", "")
    recommend(chair.viewer, ranked["best"], "accept", "")
    for name in ("best", "propped", "poor", "weak"):
        chair.choose(ranked[name], "Accept")
    for name in ("mixed", "fair", "worst"):
        chair.choose(ranked[name], "Reject")
    chair.choose(ranked["weak"], "withdrawn", was="Accept")
    listed = reasons(chair.get("meeting:last-check"))
    assert listed.keys() == {"poor", "mixed", "propped"}
    assert listed["mixed"] == "Rejected, although the area chair recommends acceptance."
    assert "open finding: very short. Without it:" in listed["propped"]
    assert ids(chair.get("meeting:last-check", kind="other_finding")) == ["worst"]
    venue.flags.filter(paper=ranked["propped"]).update(state=Flag.State.DISMISSED)
    assert "propped" not in ids(chair.get("meeting:last-check"))
    venue.flags.create(
        paper=ranked["best"], review=ranked["best"].reviews.first(), kind="escalate", priority=0
    )
    assert "misconduct or ethics" in reasons(chair.get("meeting:last-check"))["best"]


def test_no_page_makes_a_query_for_each_paper(chair, ranked, venue):
    def queries():
        counts = []
        for route in ("desk:decisions", "meeting:recommendations", "meeting:agenda", "meeting:last-check"):
            chair.get(route)
            with CaptureQueriesContext(connection) as made:
                assert ids(chair.get(route))
            counts.append(len(made))
        return counts

    chair.choose(ranked["worst"], "Accept")
    chair.post("meeting:agenda", size=1)
    before = queries()
    for paper in ranked.values():
        recommend(chair.viewer, paper, "reject", "No.")
    chair.post("meeting:agenda", size=9)
    venue.papers.update(decision="Accept", outcome=Paper.Outcome.ACCEPT)
    assert queries() == before


def test_a_meeting_through_the_api(chair, ranked, venue):
    api = Caller(chair.member)
    unranked = make_paper(venue, external_id="late")
    relate(make_member(venue, name="Colleague"), ranked["propped"])
    api.post("decision-labels/add/", name="Oral", outcome="accept")
    preview = api.get("bulk-decisions/preview/", certainty=95, include="flag,agenda")
    assert set(preview["paper_ids"]) == {"best", "strong", "good"}
    bulk = api.post("bulk-decisions/", certainty=95, decision="Oral", version=preview["version"])
    assert api.rows("bulk-decisions/") == [bulk]
    assert api.get("places/")["accepted_by_label"] == {"Oral": 3}

    rows = api.rows("decisions/")
    chances = [row.p_accept for row in ranking_for(chair.viewer).rows()]
    assert np.allclose([row["p_accept"] for row in rows[:-1]], chances)
    assert (rows[0]["scores"], rows[-1]["paper"]["paper_id"], rows[-1]["rank"]) == ([10, 9, 9], "late", None)

    api.call("put", "agenda/", {"size": 2}, status=204)
    assert [row["must_leave"] for row in api.rows("agenda/")].count(["Colleague"]) == 1
    api.call("delete", f"papers/{ranked['propped'].pk}/agenda-item/", status=204)
    assert len(api.rows("agenda/")) == 1

    path = f"papers/{ranked['poor'].pk}/decision/"
    assert api.call("put", path, {"choice": "Oral", "was": ""})["outcome"] == "accept"
    api.call("put", path, {"choice": "Reject", "was": ""}, status=409)
    assert (
        api.call("put", f"papers/{unranked.pk}/decision/", {"choice": "withdrawn"})["status"] == "withdrawn"
    )
    assert [row["reasons"][0]["kind"] for row in api.rows("last-check/")] == ["scores"]
    assert api.post(f"bulk-decisions/{bulk['id']}/undo/") == {"undone": 3, "kept": 0}
    api.call("post", "decision-labels/remove/", {"name": "Oral"}, status=409)
