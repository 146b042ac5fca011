import pytest

from desk.editions import start_next_edition
from desk.meeting.places import places_for
from jobs.errors import UserError
from tests.support.factories import make_paper, relate
from venues import decisions
from venues.access import Viewer
from venues.imports.service import run_import
from venues.models import Edit, Role
from venues.parsers.choices import Choices
from venues.parsers.containers.sources import Source


def import_papers(venue, text):
    venue.refresh_from_db()
    run_import(Viewer.operator(venue), [Source.from_bytes("papers.csv", text.encode())], Choices())


def test_a_choice_is_saved_at_once(chair, venue):
    paper = make_paper(venue)
    assert 'value="Accept" aria-pressed="true"' in chair.choose(paper, "Accept")
    assert (paper.decision, paper.outcome) == ("Accept", "accept")
    assert "not one of this venue" in chair.choose(paper, "Oral", was="Accept")
    chair.choose(paper, "", was="Accept")
    assert (paper.decision, paper.outcome, Edit.objects.count()) == ("", "", 0)


def test_two_chairs_who_change_one_paper_are_both_told(chair, join, venue):
    other, paper = join(Role.CHAIR), make_paper(venue)
    chair.choose(paper, "Accept")
    refusal = other.choose(paper, "Reject")
    assert f"{chair.member.email} changed paper {paper.external_id} to Accept meanwhile" in refusal
    assert paper.decision == "Accept"
    assert f"It replaces Accept, which {chair.member.email} chose" in other.choose(paper, "Reject", "Accept")
    assert paper.decision == "Reject"
    watch = chair.post("meeting:changes", htmx=True, **{f"was-{paper.pk}": "Accept"}).text
    assert f"{other.member.email} changed this from Accept to Reject" in watch
    assert not chair.post("meeting:changes", htmx=True, **{f"was-{paper.pk}": "Reject"}).text.strip()


def test_a_chair_is_told_of_an_import_and_never_of_a_conflict(chair, venue):
    import_papers(venue, "paper_id,title,decision\n1,One,Reject\n2,Two,Accept\n")
    first, hidden = venue.papers.order_by("external_id")
    relate(chair.member, hidden)
    assert "An import changed paper 1 to Reject" in chair.choose(first, "Accept")
    assert not chair.choose(hidden, "Reject", was="Accept").strip()
    assert not chair.post("meeting:changes", htmx=True, **{f"was-{hidden.pk}": ""}).text.strip()
    assert (hidden.decision, places_for(chair.viewer).used) == ("Accept", 0)


def test_a_withdrawn_paper_frees_its_place_and_stays_withdrawn_through_an_import(chair, venue):
    file = "paper_id,title,decision\n1,One,Accept\n2,Two,Accept\n"
    import_papers(venue, file)
    first, second = venue.papers.order_by("external_id")
    chair.choose(first, "withdrawn", was="Accept")
    chair.choose(second, "Reject", was="Accept")
    import_papers(venue, file.replace("One", "Uno"))
    places = places_for(chair.viewer)
    assert (places.used, places.rejected, places.out_of_review) == (0, 1, 1)
    chair.choose(first, "Accept", was="withdrawn")
    assert (first.title, first.status, places_for(chair.viewer).used) == ("Uno", "active", 1)


def test_a_venue_names_its_labels_and_the_next_edition_keeps_them(chair, venue):
    for label, outcome in [("Poster", "accept"), ("Workshop", ""), (" Oral ", "accept")]:
        decisions.add_label(chair.viewer, label, outcome)
    assert list(decisions.offered_labels(chair.viewer)) == ["Poster", "Oral", "Workshop", "Reject"]
    for label in ("oral", "Withdrawn", "undecided", ""):
        with pytest.raises(UserError):
            decisions.add_label(chair.viewer, label, "accept")
    chair.choose(make_paper(venue), "Oral")
    assert places_for(chair.viewer).accepted_by_label == {"Oral": 1}
    with pytest.raises(UserError, match="Give them another"):
        decisions.remove_label(chair.viewer, "Oral")
    decisions.remove_label(chair.viewer, "Workshop")
    edition = start_next_edition(chair.viewer, "next", "Next")
    assert list(decisions.offered_labels(Viewer.operator(edition))) == ["Poster", "Oral", "Reject"]


def test_an_imported_label_can_be_given_back_to_its_only_paper(chair, venue):
    paper = make_paper(venue, decision="Spotlight", outcome="accept")
    chair.choose(paper, "Reject", was="Spotlight")
    chair.choose(paper, "Spotlight", was="Reject")
    assert (paper.decision, paper.outcome) == ("Spotlight", "accept")
