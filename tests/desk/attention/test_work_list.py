import re

import pytest

from desk.attention.work_list import WorkList
from desk.papers.views import REVIEWS_A_PAGE
from inference.flags.refreshing import refresh_flags
from inference.flags.selectors import flags_by_review, visible_flags
from inference.models.attention import Flag
from inference.ranking.options import Options
from inference.ranking.services import rank
from inference.reader import results
from tests.support.factories import client_of, make_member, make_review, relate
from venues.models import Paper, Relation, Review, Role
from venues.services import mark_changed


def test_what_could_change_an_outcome_comes_after_abuse_and_before_the_rest(desk):
    hopeless, abused, decided = desk.paper(2, 2, 2), desk.paper(1, 1, 2), desk.paper(5, 5, 9)
    desk.paper(5, 6, 7)  # as much in doubt as the next two, with nothing against it
    held_up, doubted = desk.paper(5, 5, 9), desk.paper(5, 5, 9)
    for scores in [(6, 8, 9), (5, 7, 9), (4, 7, 8), (4, 6, 7), (3, 5, 7), (2, 4, 6)] * 2:
        desk.paper(*scores)
    Paper.objects.filter(pk=decided[0].paper_id).update(decision="Accept", outcome="accept")

    desk.plant(hopeless[0], "thin", 0.9)
    desk.plant(abused[0], "tone", 0.3)
    desk.plant(decided[2], "thin", 0.9)
    desk.plant(doubted[2], "thin", 0.4)
    desk.plant(held_up[2], "thin", 0.7)
    assert desk.listed() == [each[0].paper for each in (abused, hopeless, held_up, doubted, decided)]

    desk.venue.reviews.update(reviewer=None)  # one review each would say nothing of their habits
    rank(desk.viewer.venue, Options(8))
    assert desk.listed() == [each[0].paper for each in (abused, held_up, doubted, hopeless, decided)]
    assert desk.listed(decisive=1) == [held_up[0].paper, doubted[0].paper]
    page, entry = desk.report().text, desk.entries()[1]
    assert entry.chance.p_accept - entry.chance.p_accept_without > 0.1
    assert "Review 3 says little." in page
    assert f"Without it: <b>{entry.chance.p_accept:.0%} → " in page

    # The grey zone is context on a row, makes none of its own, and clears with the decision.
    rows = {row.paper: row for row in desk.report().context["rows"]}
    assert rows[held_up[0].paper].in_grey_zone and not rows[decided[0].paper].in_grey_zone
    grey = {flag.paper for flag in visible_flags(desk.viewer).filter(kind="grey_zone")}
    assert grey - rows.keys() and decided[0].paper not in grey

    desk.on_review(held_up[2], "set-aside", text="It gives no reasons.")
    assert "Out of date" in desk.report().text


def test_low_confidence_is_context_that_clears_and_offers_no_request(desk):
    unsure, *_ = desk.paper(5, 5, 5)
    Review.objects.filter(pk=unsure.pk).update(confidence=1)
    assert desk.listed() == []
    page = desk.report(kind="low_confidence").text
    assert "Review 1 has low confidence" in page and "Ask to revise" not in page
    desk.plant(unsure, "thin")
    assert "Low confidence: review 1" in desk.report().text

    Paper.objects.update(decision="Reject", outcome="reject")
    assert "Low confidence: review 1" not in desk.report().text
    assert not visible_flags(desk.viewer).filter(kind="low_confidence")
    assert "low_confidence" in flags_by_review(desk.viewer)[unsure.pk]


def test_a_review_that_is_short_and_says_little_has_one_problem(desk):
    review, *_ = desk.paper(5, 5, 5)
    for kind in ("short", "thin", "tone"):
        desk.plant(review, kind)
    [entry] = desk.entries()
    assert entry.headline == "Review 1 may be harshly worded and says little"
    desk.act("dismiss", entry, kind="short")
    assert dict(review.flags.values_list("kind", "state")) == {
        "short": "dismissed",
        "thin": "dismissed",
        "tone": "open",
    }


def test_a_paper_needs_an_emergency_reviewer_until_it_has_enough_judgements(desk):
    short, declined, spare, struck = (
        desk.paper(5),
        desk.paper(5, 5, 5),
        desk.paper(5, 5, 5, 5),
        desk.paper(5, 5, 5),
    )
    desk.paper(5, 5, 5)
    desk.on_review(struck[0], "set-aside", text="An undeclared conflict.")
    declines = desk.plant(declined[0], "declines")
    desk.plant(spare[0], "declines")
    lacking = {short[0].paper_id: 2, declined[0].paper_id: 1, struck[0].paper_id: 1}
    assert WorkList(desk.viewer).reviews_lacking == lacking
    assert desk.listed(state="emergency")[0] == short[0].paper
    assert "Needs two emergency reviewers" in desk.report(state="emergency").text

    desk.client.post(desk.url("attention:flag", declines.pk))
    Paper.objects.filter(pk=short[0].paper_id).update(decision="Reject")
    assert desk.listed(state="emergency") == [struck[0].paper]


def test_filters_and_acting_on_all_that_match(desk):
    first, second, third = (desk.paper(5, 5, 5, track=track)[0] for track in ("A", "A", "B"))
    area_chair = make_member(desk.venue, Role.AREA_CHAIR)
    relate(area_chair, third.paper, Relation.Kind.AREA_CHAIR)
    for review, kind in [(first, "thin"), (second, "broken"), (third, "thin")]:
        desk.plant(review, kind)
    assert desk.listed(area_chair=area_chair.pk) == desk.listed(q=third.external_id) == [third.paper]
    assert desk.listed(track="A", kind="thin") == [first.paper]
    assert len(desk.listed(state="nonsense", kind="nonsense", area_chair="x")) == 3

    back = desk.url("attention:report") + "?kind=thin"
    assert "The list has changed" in desk.act("confirm", everything=1, back=back).text
    assert "Confirmed 2 items" in desk.act("confirm", everything=2, back=back).text
    assert desk.listed() == [second.paper]
    assert desk.listed(state="confirmed") == desk.listed(state="handled") == [first.paper, third.paper]

    # An area chair's choice of somebody else's item does nothing.
    sent = {"action": "dismiss", "chosen": desk.entries()[0].choice}
    assert (
        "Nothing was changed" in client_of(area_chair).post(desk.url("attention:act"), sent, follow=True).text
    )
    assert desk.listed() == [second.paper]


def test_setting_a_score_aside_handles_a_fault_but_not_abuse(desk):
    thin, rude, _ = desk.paper(5, 5, 5)
    for review in (thin, rude):
        desk.on_review(review, "set-aside", text="No <b>reasons</b>.")
    desk.plant(thin, "thin")
    desk.plant(rude, "tone")
    assert {entry.review: entry.state for entry in desk.entries() if entry.review} == {
        thin: "set_aside",
        rude: "open",
    }
    assert "No &lt;b&gt;reasons" in desk.report().text
    assert desk.on_review(thin, "set-aside", text=" ").status_code == 400
    desk.on_review(thin, "restore")
    assert Review.objects.get(pk=thin.pk).counted_score == 5


def test_a_persons_flag_outlives_a_refresh_and_follows_its_paper(desk):
    review, *_ = desk.paper(5, 5, 5)
    for reason in ("It reviews last year's version.", "Signed.", "Signed."):
        desk.on_review(review, "flag", text=reason)
    for status, count in [("active", 2), ("withdrawn", 0), ("active", 2)]:
        Paper.objects.update(status=status)
        mark_changed(desk.venue)
        refresh_flags(desk.viewer.venue)
        assert visible_flags(desk.viewer).filter(kind="raised", raised_by="Chair").count() == count
    assert Flag.objects.first().source == "person"


def test_kinds_that_are_often_wrong_are_folded_away_until_confirmed(desk, monkeypatch):
    monkeypatch.setattr(results, "OFTEN_WRONG", frozenset({"mismatch"}))
    review, *_ = desk.paper(5, 5, 5)
    desk.plant(review, "mismatch")
    assert desk.listed() == []
    assert "Score at odds with text (1)" in desk.report().text
    assert "1 less reliable finding" in desk.client.get(desk.url("ranking:paper", review.paper_id)).text
    assert flags_by_review(desk.viewer) == {review.pk: ["mismatch"]}
    desk.act("confirm", *desk.entries(kind="mismatch"))
    assert desk.listed(state="handled") == [review.paper]


def test_a_plain_case_of_such_a_kind_is_listed(desk, monkeypatch):
    monkeypatch.setattr(results, "OFTEN_WRONG", frozenset({"tone"}))
    (weak, *_), (plain, *_) = desk.paper(5, 5, 5), desk.paper(5, 5, 5)
    desk.plant(weak, "tone", strength=0.5)
    desk.plant(plain, "tone", strength=0.9)
    assert desk.listed() == [plain.paper]


def test_notes_and_marks_are_shared_but_not_everyones_to_change(desk):
    review, own, _ = desk.paper(5, 5, 5)
    area_chair = make_member(desk.venue, Role.AREA_CHAIR)
    relate(area_chair, review.paper, Relation.Kind.AREA_CHAIR)
    Review.objects.filter(pk=own.pk).update(reviewer=desk.chair)
    desk.on_review(review, "note", text="Ask <i>why</i>.")
    desk.on_review(review, "excellent")
    assert desk.on_review(own, "excellent").status_code == 400

    theirs, remove = client_of(area_chair), desk.url("papers:remove-note", review.notes.get().pk)
    page = theirs.get(desk.url("ranking:paper", review.paper_id)).text
    assert "Ask &lt;i&gt;why" in page and page.count("★ Excellent") == 1
    assert theirs.post(remove).status_code == 400
    desk.client.post(remove)
    desk.on_review(review, "not-excellent")
    page = theirs.get(desk.url("ranking:paper", review.paper_id)).text
    assert "Ask &lt;i&gt;why" not in page and "★ Excellent" not in page


def test_a_papers_page_works_before_a_ranking_and_stays_small(desk):
    first, *_ = desk.paper(5, 5, 5)
    address = desk.url("ranking:paper", first.paper_id)
    desk.plant(first, "thin")
    page = desk.client.get(address).text
    assert all(part in page for part in ("Planted thin", "Section 3 of report", 'name="verdict"', "Unranked"))

    template = {"venue": desk.venue, "paper": first.paper, "score": 5, "text": first.text}
    Review.objects.bulk_create(Review(external_id=f"x{n}", **template) for n in range(1996))
    last = make_review(first.paper, text="The last of them.")
    refresh_flags(desk.viewer.venue)
    page = desk.client.get(address, {"review": last.pk}).text
    assert "The last of them." in page
    for text in (desk.client.get(address).text, desk.report().text):
        assert len(text) < 150_000
        assert len(re.findall("<h2>Review ", text)) <= REVIEWS_A_PAGE


@pytest.mark.parametrize("sent", [{}, {"action": "dismiss", "chosen": ["x", "1:" + "9" * 30, "٣:1", ":"]}])
def test_a_garbled_action_changes_nothing(desk, sent):
    flag = desk.plant(desk.paper(5, 5, 5)[0], "thin")
    assert desk.client.post(desk.url("attention:act"), sent).status_code in (302, 400)
    assert Flag.objects.get(pk=flag.pk).state == "open"
