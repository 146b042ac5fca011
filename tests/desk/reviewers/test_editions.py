"""Records across editions, and what a chair of only one of them may see."""

import pytest
from django.core.management import call_command

from desk.editions import delete_venue, start_next_edition
from desk.models import CarriedRecord, ReviewerNote
from desk.reviewers.notes import set_note
from desk.reviewers.retention import delete_expired_records, set_months_kept
from jobs.errors import UserError
from tests.access.routes import discover
from tests.peerlens.api.caller import Caller
from tests.support.factories import client_of, make_member, make_venue, relate, viewer_of
from tests.support.records import assessed, exported, flag, import_csv, visit
from venues.access import Viewer
from venues.models import Role, Venue

PROFILE = "~Grace_Example1"


@pytest.fixture
def editions(committee):
    """Next year's committee has two of this year's reviewers, under other ids, and a chair of its own."""
    old, (rude, good) = viewer_of(committee.chair), committee.reviewers[:2]
    good.external_id, good.email = PROFILE, ""
    good.save()
    flag(rude.reviews.earliest("pk"), "tone", confirmed=True)
    assessed(rude.reviews.earliest("pk"), 1.5)
    set_note(old, rude, "do_not_invite", "Insulted the authors.")
    set_note(old, good, "promote", "Thorough.")
    committee.new = start_next_edition(old, "next", "Next year")
    committee.new_chair = make_member(committee.new, Role.CHAIR)
    people = f"reviewer_id,email,name,role\n7,{rude.email},Rude,reviewer\n{PROFILE},,Grace,reviewer\n"
    # A stranger has the id that the rude reviewer had.
    committee.preview = import_csv(committee.new, people=f"{people}{rude.external_id},,Stranger,reviewer\n")
    return committee


def earlier_of(chair, reviewer_id):
    member = chair.venue.members.get(external_id=reviewer_id)
    return Caller(chair).get(f"reviewers/{member.pk}/")["earlier"]


def test_notes_and_summaries_follow_by_email_or_profile_id_and_an_import_points_them_out(editions):
    chair, name = editions.new_chair, editions.venue.name
    [rude], [good] = earlier_of(chair, "7"), earlier_of(chair, PROFILE)
    assert (rude["verdict"], rude["summary"]["n_reviews"], rude["summary"]["confirmed"]) == (
        "do_not_invite",
        3,
        1,
    )
    assert good["reason"] == "Thorough." and earlier_of(chair, editions.reviewers[0].external_id) == []
    notes = " ".join(editions.preview["notes"])
    assert f"“do not invite” for Rude ({name})" in notes and "“promote” for Grace" in notes
    assert editions.new.members.get(external_id="7").role == Role.REVIEWER
    assert exported(chair, "reviewers")[0]["earlier_notes"] == f"{name}: do_not_invite"

    unrelated = make_venue()
    preview = import_csv(
        unrelated, people=f"reviewer_id,email,role\n7,{editions.reviewers[0].email},reviewer\n"
    )
    assert (
        "noted" not in " ".join(preview["notes"])
        and earlier_of(make_member(unrelated, Role.CHAIR), "7") == []
    )


def test_a_summary_is_frozen_but_a_note_follows_at_once_down_the_chain(editions):
    old, rude = viewer_of(editions.chair), editions.reviewers[0]
    third = start_next_edition(viewer_of(editions.new_chair), "third", "Third year")
    make_member(third, external_id="7", email=rude.email)
    chair = third.members.get(email=editions.new_chair.email)
    flag(rude.reviews.latest("pk"), "thin", confirmed=True)
    set_note(old, rude, "invite", "They apologised.")
    [record] = earlier_of(chair, "7")
    assert (record["verdict"], record["summary"]["confirmed"]) == ("invite", 1)

    visit(editions.chair, "reviewers:carry", post={})
    set_note(old, rude, "")
    [record] = earlier_of(chair, "7")
    assert (record["verdict"], record["reason"], record["summary"]["confirmed"]) == ("", "", 2)
    with pytest.raises(UserError, match="a reason"):
        set_note(old, rude, "promote", " ")


def test_a_chair_of_one_edition_sees_nothing_else_of_the_other(editions):
    editions.new.members.filter(email=editions.chair.email).update(role=Role.REVIEWER)
    old, new = editions.venue, editions.new
    set_note(viewer_of(editions.new_chair), new.members.get(external_id="7"), "invite", "Next year's secret")
    ours = (
        "reviewers:",
        "report:",
        "own_reviews:links",
        "desk:reviewer-settings",
        "api:record",
        "api:report",
    )
    routes = [route for route in discover() if route.name.startswith(ours)]
    assert len(routes) > 10
    for chair, own, other, refusal in [(editions.new_chair, new, old, 404), (editions.chair, old, new, 403)]:
        pages, api, seen = client_of(chair), Caller(chair).client, ""
        for route in routes:
            client = api if route.operations else pages
            theirs, mine = (
                {"pk": venue.members.filter(role=Role.REVIEWER).exclude(email=chair.email).earliest("pk").pk}
                for venue in (other, own)
            )
            assert client.get(route.url(editions, theirs | {"venue": other.slug})).status_code == refusal
            if "pk" in route.parameters:
                assert client.get(route.url(editions, theirs | {"venue": own.slug})).status_code in (404, 405)
            if not route.name.endswith("pdf"):
                seen += client.get(route.url(editions, mine | {"venue": own.slug})).getvalue().decode()
        if own == new:
            assert "Insulted the authors." in seen and not any(p.title in seen for p in editions.papers)
        else:
            assert "Next year" not in seen


def test_a_new_chair_keeps_the_conflicts_that_they_had_and_never_sees_their_own_record(committee):
    writer, promoted = committee.reviewers[:2]
    review = writer.reviews.earliest("pk")
    relate(promoted, review.paper)
    flag(review, "tone", confirmed=True)
    set_note(viewer_of(committee.chair), promoted, "promote", "About the new chair.")
    new = start_next_edition(viewer_of(committee.chair), "next", "Next year")
    people = f"reviewer_id,email,role\n7,{writer.email},reviewer\n8,{promoted.email},chair\n"
    import_csv(new, people=people)
    delete_venue(committee.venue)

    old_chair, new_chair = (new.members.get(email=each.email) for each in (committee.chair, promoted))
    summaries = [earlier_of(chair, "7")[0]["summary"] for chair in (old_chair, new_chair)]
    assert [(each["n_reviews"], each["confirmed"]) for each in summaries] == [(3, 1), (2, 0)]
    assert earlier_of(old_chair, "8")[0]["reason"] == "About the new chair."
    assert [row["reviewer_id"] for row in exported(new_chair, "reviewers")] == ["7"]


def test_an_archive_keeps_what_was_carried(editions, tmp_path):
    call_command("archive", "next", tmp_path / "next.zip")
    call_command("import_archive", tmp_path / "next.zip", "--as", "copy")
    chair = Venue.objects.get(slug="copy").members.get(email=editions.new_chair.email)
    assert earlier_of(chair, "7")[0]["summary"] == earlier_of(editions.new_chair, "7")[0]["summary"]


def test_records_go_when_their_time_has_passed_and_reviews_stay(editions, let_pass):
    Caller(editions.chair).call("patch", "reviewers/settings/", {"months_kept": 2})
    let_pass(days=55)
    delete_expired_records()
    assert earlier_of(editions.new_chair, "7") and ReviewerNote.objects.count() == 2
    let_pass(days=10)
    assert earlier_of(editions.new_chair, "7") == [] and exported(editions.chair, "reviewers") == []
    delete_expired_records()
    assert not ReviewerNote.objects.exists() and not CarriedRecord.objects.exists()
    assert editions.venue.reviews.count() == 18


def test_a_limit_that_has_passed_already_gives_a_week_to_think_again(editions, let_pass):
    let_pass(days=100)
    set_months_kept(Viewer.operator(editions.venue), 1)
    delete_expired_records()
    assert ReviewerNote.objects.count() == 2
    let_pass(days=8)
    delete_expired_records()
    assert not ReviewerNote.objects.exists()
