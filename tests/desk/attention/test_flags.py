import pytest

from desk.attention.actions import dismiss
from desk.attention.revisions import request_revision
from inference.flags.refreshing import refresh_flags
from inference.flags.revision_requests import open_requests_for
from inference.flags.selectors import flags_by_review, text_flagged_review_ids, visible_flags
from jobs.errors import UserError
from tests.support.factories import (
    make_grade,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    run_jobs,
    store_text,
    viewer_of,
)
from venues.access import Viewer
from venues.models import Relation, Role
from venues.services import mark_changed


def essay(subject, sentences=8):
    return " ".join(
        f"Point {n} about {subject} is argued at some length right here." for n in range(sentences)
    )


def paper_scored(venue, *scores):
    paper = make_paper(venue)
    return [make_review(paper, score, essay(f"{paper.pk}-{n}")) for n, score in enumerate(scores)]


def flags(venue):
    refresh_flags(venue)
    return {(flag.kind, flag.review or flag.paper): flag for flag in visible_flags(Viewer.operator(venue))}


def edit(review, text):
    review.text = store_text(review.venue, text)
    review.save()
    mark_changed(review.venue)


@pytest.fixture
def venue(db):
    venue = make_venue()
    for _ in range(3):
        paper_scored(venue, 6, 7, 7)
    return venue


@pytest.fixture
def review(venue):
    return paper_scored(venue, 6, 7, 8)[0]


def test_sound_reviews_raise_no_flag(venue):
    assert flags(venue) == {}


def test_a_short_review_is_flagged_with_its_length(venue, review):
    edit(review, "Fine work.")
    assert flags(venue)["short", review].reason == "It has 2 words; the median review here has 88 words."
    assert text_flagged_review_ids(venue) == {review.pk}


def test_a_long_review_without_spaces_is_not_short(venue, review):
    edit(review, "这篇论文的方法很清楚，但是实验不足。" * 20)
    assert flags(venue) == {}


def test_scores_without_texts_are_neither_short_nor_duplicates(db):
    paper = make_paper(make_venue())
    for _ in range(3):
        make_review(paper, text="")
    assert flags(paper.venue) == {}


@pytest.mark.parametrize("addition", ["", " One more sentence makes it differ from the original text."])
def test_copies_are_flagged_without_naming_the_other_paper(venue, review, addition):
    copy = paper_scored(venue, 6, 7, 8)[0]
    edit(copy, review.text.body + addition)
    found = flags(venue)
    assert set(found) == {("duplicate", review), ("duplicate", copy)}
    assert copy.paper.external_id not in found["duplicate", review].reason


def test_a_shared_review_form_is_not_a_copy(venue):
    for review in venue.reviews.all():
        edit(review, essay("the form", 30) + " " + review.text.body)
    assert flags(venue) == {}


def test_an_insult_is_quoted_and_a_technical_term_is_not(venue, review):
    edit(review, essay("x") + " Garbage collection and naive Bayes are sympathetic choices.")
    assert flags(venue) == {}
    edit(review, essay("x") + " Reading this was a Waste of my time! Really.")
    assert flags(venue)["tone", review].quote == "Reading this was a Waste of my time!"


def test_missing_reviews_count_assignments_and_spare_withdrawn_papers(venue, review):
    unreviewed = make_paper(venue)
    make_paper(venue, status="withdrawn")
    for _ in range(4):
        relate(make_member(venue), review.paper, Relation.Kind.ASSIGNED)
    assert set(flags(venue)) == {("missing", unreviewed), ("missing", review.paper)}


def test_low_confidence_is_flagged(venue):
    paper = paper_scored(venue, 6, 7)[0].paper
    unsure = make_review(paper, 7, essay("doubt"), confidence=1)
    assert set(flags(venue)) == {("low_confidence", unsure)}


def test_dissent_is_listed_but_is_no_flag_against_the_review(venue):
    lone, *_ = paper_scored(venue, 2, 7, 8)
    assert set(flags(venue)) == {("split", lone.paper), ("dissent", lone)}
    assert flags_by_review(Viewer.operator(venue)) == {}


def test_a_complaint_needs_two_graders_and_carries_the_passage(venue, review):
    complaint = {"offensiveness": 1, "quotes": {"offensiveness": "Point 3"}}
    make_grade(review, **complaint)
    assert flags(venue) == {}
    make_grade(review, **complaint)
    make_grade(review)
    flag = flags(venue)["offensive", review]
    assert (flag.reason, flag.quote) == ("2 of 3 graders found it offensive.", "Point 3")


def test_a_chair_sees_no_verdict_of_graders_on_their_own_review(venue, review):
    review.reviewer = make_member(venue, Role.CHAIR)
    review.save()
    for _ in range(2):
        make_grade(review, fairness=1)
    assert flags_by_review(Viewer.operator(venue)) == {review.pk: ["unfair"]}
    assert flags_by_review(viewer_of(review.reviewer)) == {}


def test_a_dismissed_flag_reopens_only_if_the_review_changes(venue, review):
    edit(review, "Fine work.")
    dismiss(Viewer.operator(venue), flags(venue)["short", review])
    paper_scored(venue, 6, 7, 8)
    make_grade(review)
    assert flags(venue)["short", review].state == "dismissed"
    edit(review, "Fine work, really.")
    assert flags(venue)["short", review].state == "open"


def test_a_request_carries_only_the_chairs_words_and_ends_with_the_edit(venue, review, mailoutbox):
    venue.name = "Conf\r\nBcc: other@example.org"
    venue.save()
    review.reviewer = make_member(venue)
    review.save()
    for _ in range(2):
        make_grade(review, fairness=1, quotes={"fairness": "Point 3"})
    refresh_flags(venue)
    for _ in range(2):  # a double click
        request_revision(Viewer.operator(venue), review, "Please say <b>why</b>.")
    run_jobs()
    [mail] = mailoutbox
    assert mail.recipients() == [review.reviewer.email]
    assert mail.message()["Bcc"] is None
    assert "Please say <b>why</b>." in mail.body
    assert "Point 3" not in mail.body
    assert "unfair" not in mail.body
    assert flags(venue)["unfair", review].state == "requested"
    assert open_requests_for(review.reviewer).count() == 1
    edit(review, essay("a better review"))
    assert open_requests_for(review.reviewer).count() == 0


def test_a_request_needs_a_known_writer(venue, review):
    with pytest.raises(UserError, match="cannot reach"):
        request_revision(Viewer.operator(venue), review, "Please.")
