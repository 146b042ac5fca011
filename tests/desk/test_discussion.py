"""The discussion from files: what is imported, who sees it, what it flags, and the list of changes."""

import csv
import io
import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db.models import F
from django.urls import reverse
from django.utils.html import strip_tags

from inference.flags.refreshing import refresh_flags
from inference.flags.selectors import visible_flags
from tests.support.factories import client_of, make_member, viewer_of
from tests.support.openreview import OpenReview
from venues.access import Viewer
from venues.discussion import posts_on, readers_in_words
from venues.imports.service import run_import
from venues.models import LastLook, Post, Relation, Review, Role, Venue
from venues.parsers import concerns
from venues.parsers.choices import Choices
from venues.parsers.containers.sources import Source
from venues.people import add_relation

COMMITTEE = ("Program_Chairs", "Area_Chairs", "Reviewers")
NAMED = ["by_writer_of__external_id", "about__external_id"]


@pytest.fixture
def forum(shared):
    with OpenReview() as site:
        yield site


def load(*contents, **choices):
    venue = Venue.objects.first() or Venue(slug="conf", name="Conf")
    sources = [Source.from_bytes(f"file{place}", content) for place, content in enumerate(contents)]
    preview = run_import(Viewer.operator(venue), sources, Choices(**choices))
    refresh_flags(venue)
    return preview


def pull(forum):
    file = {"venue_group": forum.group, "notes": forum.notes, "groups": forum.groups}
    load(json.dumps(file).encode(), accept_from="6", levels=list(map(str, range(1, 11))))
    return Venue.objects.get()


def flagged(viewer, kind):
    flags = visible_flags(viewer).filter(kind=kind).order_by("pk")
    return {flag.review.external_id if flag.review else flag.paper.external_id: flag for flag in flags}


def area_chair_of(venue, key):
    member = make_member(venue, Role.AREA_CHAIR)
    add_relation(Viewer.operator(venue), key, member.email, Relation.Kind.AREA_CHAIR)
    return member


def test_replies_are_imported_with_their_writers_threads_and_readers(db, forum):
    rebuttal = forum.post(1, "Official_Comment", "Authors", replyto="r10", comment="We added it.")
    forum.post(1, "Official_Comment", "Reviewer_a10x", replyto=rebuttal["id"], comment="Thanks.")
    forum.post(1, "Official_Comment", "Authors", ["Area_Chairs", "Authors"], comment="To the AC alone.")
    forum.post(1, "Official_Comment", "Reviewer_a11x", ["Program_Chairs"], comment="To the chairs alone.")
    private = {"value": "Only for us.", "readers": [f"{forum.venue_id}/Program_Chairs"]}
    forum.post(1, "Meta_Review", "Area_Chair_zz1", COMMITTEE, metareview="Sound.", confidential=private)
    forum.post(1, "Public_Comment", "~Passer_By1", comment="See my paper.")
    venue = pull(forum)
    assert list(venue.posts.order_by("pk").values_list("kind", "role", "readers", *NAMED)) == [
        ("rebuttal", "author", "everyone", None, "r10"),
        ("comment", "reviewer", "everyone", "r10", "r10"),
        ("comment", "author", "authors area_chairs", None, None),
        ("comment", "reviewer", "", "r11", None),
        ("meta_review", "area_chair", "reviewers area_chairs", None, None),
        ("meta_review", "area_chair", "", None, None),
        ("comment", "public", "everyone", None, None),
    ]
    assert not venue.members.filter(external_id__contains="Passer").exists()
    assert readers_in_words("authors area_chairs") == "Seen by authors, area chairs and chairs"
    seen = [
        post.body
        for post in posts_on(viewer_of(area_chair_of(venue, "1")), venue.papers.get(external_id="1"))
    ]
    assert seen == ["We added it.", "Thanks.", "To the AC alone.", "Sound.", "See my paper."]

    before = venue.last_change("changed_at", "texts_changed_at")
    rebuttal["content"]["comment"]["value"] = "We added two."
    forum.replies(1).pop()
    assert pull(forum).last_change("changed_at", "texts_changed_at") == before  # so no model is outdated
    assert venue.posts.count() == 6 and venue.posts.get(kind="rebuttal").body == "We added two."


def test_reports_ratings_and_ethics_fields_raise_flags_that_name_their_source(db, forum):
    forum.replies(1)[0]["content"]["flag_for_ethics_review"] = {"value": ["No ethics review needed."]}
    forum.replies(1)[1]["content"]["flag_for_ethics_review"] = {"value": ["Yes, Privacy"]}
    forum.post(
        1, "Review_Issue_Report", "Authors", ["Area_Chairs"], "r10", I4_unprofessional_tone="It is rude."
    )
    forum.post(
        1, "Review_Issue_Report", "Authors", ["Program_Chairs"], "r11", justification="Kept from the AC."
    )
    forum.post(1, "Rating", "Authors", ["Area_Chairs"], "r12", review_quality=2)
    forum.post(1, "Rating", "Area_Chair_zz1", COMMITTEE, "r12", review_quality=0)
    forum.post(2, "Rating", "Area_Chair_zz2", COMMITTEE, "r20", review_quality=2)
    forum.post(2, "Meta_Review", "Area_Chair_zz2", COMMITTEE, metareview="Fine.", poor_reviews="a21x, zzzz")
    venue = pull(forum)
    chair = Viewer.operator(venue)
    reports, ratings, ethics = (flagged(chair, kind) for kind in ("author_report", "poor_rating", "ethics"))
    assert (list(reports), list(ratings), list(ethics)) == (["r10", "r11"], ["r12", "r21"], ["1"])
    assert (reports["r10"].source, reports["r10"].quote) == ("authors", "I4 unprofessional tone: It is rude.")
    assert "An area chair rated it" in ratings["r12"].reason and "review r11" in ethics["1"].reason
    assert Review.objects.get(external_id="r12").ratings == ["review quality: 0"]  # and not the authors'
    assert not venue.texts.filter(body__contains="rude").exists()

    area_chair = area_chair_of(venue, "1")
    assert list(flagged(viewer_of(area_chair), "author_report")) == ["r10"]
    assert not flagged(viewer_of(area_chair), "ethics")  # the field is hidden, so it is for chairs alone
    Review.objects.filter(external_id__in=["r10", "r12"]).update(reviewer=area_chair)
    own = viewer_of(area_chair)
    assert not flagged(own, "author_report") and not flagged(own, "poor_rating")
    assert not posts_on(own, reports["r10"].paper)

    venue.flags.update(state="dismissed")
    forum.replies(1)[0]["content"]["rating"]["value"] = 5
    assert flagged(Viewer.operator(pull(forum)), "author_report")["r10"].state == "dismissed"
    forum.post(1, "Review_Issue_Report", "Authors", ["Area_Chairs"], "r10", justification="And again.")
    assert flagged(Viewer.operator(pull(forum)), "author_report")["r10"].state == "open"


@pytest.mark.parametrize(
    ("answer", "raises"),
    [
        ("No", False),
        ("N/A", False),
        ("No ethics review needed.", False),
        ("NO or VERY MINOR ethics concerns only", False),
        ("There are no concerns with this submission", False),
        ("I don't see any ethical issues.", False),
        ("Yes", True),
        ("Flag this paper for an ethics review.", True),
        ("No consent was obtained from the participants.", True),
        ("No major concerns, but the data were scraped.", True),
    ],
)
def test_an_ethics_field_raises_a_concern_unless_it_denies_one(answer, raises):
    assert concerns.raises_concern({"ethical_concerns": answer}) is raises
    assert not concerns.ethics_answers({"code_of_ethics": "Yes", "summary": answer})


def test_hotcrp_easychair_and_cmt_files_bring_theirs(db, shared):
    def sample(*paths):
        return [(shared / "samples" / path).read_bytes() for path in paths]

    load(*sample("hotcrp/genuine/stock/hc-rqc-all.json"), accept_from="3")
    assert "too short, too vague" in flagged(Viewer.operator(Venue.objects.get()), "poor_rating")["1A"].reason
    assert "post" not in load(*sample("hotcrp/genuine/stock/hc-reviews.csv"), keep_missing=True)["totals"]
    assert Post.objects.get().readers == "authors reviewers area_chairs"
    header = b'"submission #","member #","member name",'
    load(
        *sample("easychair/metareview.csv"),
        header + b"text,date,time\n10,3,Member 3,I agree.,2027-01-05,09:00\n",
    )
    load(b"Paper ID,Meta-Reviewer Email,Q1 (Summary),Q2 (Confidential note)\n2,m@example.org,Good.,Hush.\n")
    posts = Post.objects.filter(paper__external_id__in=["2", "10"]).order_by("pk")
    assert [(post.kind, post.body.split("\n")[-1], bool(post.readers)) for post in posts] == [
        ("meta_review", "I recommend to reject this paper!", True),
        ("comment", "I agree.", True),
        ("meta_review", "Good.", True),
        ("meta_review", "Hush.", False),
    ]


def test_answers_that_are_owed_and_scores_that_were_never_entered(db, forum):
    pull(forum)
    forum.post(1, "Rebuttal", "Authors", rebuttal="To all reviewers.")
    forum.post(2, "Official_Comment", "Authors", replyto="r20", comment="To one reviewer.")
    forum.post(3, "Official_Comment", "Authors", ["Area_Chairs", "Authors"], comment="Not to the reviewers.")
    forum.post(1, "Official_Comment", "Reviewer_a10x", comment="Convinced. I raise my score to 7.")
    forum.replies(1)[1]["content"]["review"]["value"] += " I will increase my rating."
    venue = pull(forum)
    chair = Viewer.operator(venue)
    assert list(flagged(chair, "unanswered")) == ["r12", "r20"]
    assert [flag.reason for flag in flagged(chair, "unentered_score").values()] == [
        "Its writer announced a score of 7, but the score entered is 4.",
        "Its writer announced a higher score, but the score entered is still 5.",
    ]
    client = client_of(make_member(venue, Role.CHAIR))
    assert "Rev Iewer" in client.get("/v/conf/changes/unanswered/").text
    assert "I raise my score to 7." in client.get("/v/conf/changes/unentered/").text

    for place, score in enumerate([7, 6, 3]):
        forum.replies(1)[place]["content"]["rating"]["value"] = score
    chair = Viewer.operator(pull(forum))
    assert list(flagged(chair, "unanswered")) == ["r20"] and not flagged(chair, "unentered_score")
    review = Review.objects.get(external_id="r10")
    for route, pk in [("ranking:paper", review.paper_id), ("attention:review", review.pk)]:
        page = client.get(reverse(route, args=["conf", pk])).text
        assert "Before the rebuttal 4, after it 7" in strip_tags(page)
        assert 'href="https://openreview.net/forum?id=forum1&amp;noteId=r10"' in page
        assert ("To all reviewers." in page) == (route == "ranking:paper")


def test_since_you_last_looked(db, forum):
    venue = pull(forum)
    area_chair = area_chair_of(venue, "1")
    client, page = client_of(area_chair), "/v/conf/changes/"
    assert "Nothing has changed" in client.get(page).text
    forum.replies(1)[0]["content"]["review"]["value"] = "Quentin Authorman wrote this <b>badly</b>."
    forum.replies(1)[1]["content"]["rating"]["value"] = 1
    forum.replies(1)[2]["content"]["confidential_remarks"] = {"value": "For the chairs."}
    forum.replies(2)[0]["content"]["review"]["value"] = "Of another area chair's paper."
    pull(forum)
    for _ in range(2):  # a reload is the same sitting
        text = client.get(page).text
        assert "<del>well.</del><ins>&lt;b&gt;badly&lt;/b&gt;.</ins>" in text
        assert "Changed scores" in text and "Split scores" in text
        assert "For the chairs" not in text and "another area chair" not in text
    forum.replies(1)[1]["content"]["rating"]["value"] = 2
    pull(forum)
    client.post(page)  # what came after the list was shown has not been seen
    text = client.get(page).text
    assert "Changed scores" in text and "badly" not in text
    LastLook.objects.update(at=F("at") - timedelta(hours=2))
    venue.history.update(at=F("at") - timedelta(hours=2))
    assert "Changed scores" not in client.get(page).text and "badly" in client.get(f"{page}?period=day").text


def test_the_import_command_reruns_what_the_venue_has_run(db, shared, settings, monkeypatch):
    def run(*arguments):
        call_command(*map(str, arguments), stdout=(printed := io.StringIO()), stderr=io.StringIO())
        return printed.getvalue()

    monkeypatch.setattr("inference.bopa.sampling.MOST_DRAWS", 500)
    genuine = shared / "samples/hotcrp/genuine"
    run("import", "conf", genuine / "stock/hc-rqc-all.json", "--accept-from", 3)
    venue = Venue.objects.get()
    assert not venue.runs.exists()
    run("assess", "conf", "--encoder", "none", "--seed", 3)
    run("rank", "conf", "--slots", 4)
    settings.READER_ENCODER = "minilm"
    printed = run("import", "conf", genuine / "later/hc-rqc.json", "--refresh")
    assert not venue.runs.filter(kind="reading").latest("pk").settings["encoder"]
    assert "assessed again" in printed and "ranked again" in printed
    first, again = venue.runs.filter(kind="assessment").order_by("pk")
    assert again.settings == first.settings
    assert "again" not in run("import", "conf", genuine / "later/hc-rqc.json", "--refresh")
    assert venue.runs.count() == 6
    assert {row["what"] for row in csv.DictReader(io.StringIO(run("export", "conf", "changes")))} >= {"text"}
