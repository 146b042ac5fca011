"""Importing again keeps what people did here."""

import random

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from desk.editions import delete_venue, retire_venue
from grading.imports.service import import_grades
from inference.flags.refreshing import refresh_flags
from inference.models.attention import Flag
from jobs.errors import UserError
from tests.support.exports import PLAIN, VENUE_ID, as_csv, as_json, load, look, operator, sources, stored
from tests.support.factories import make_member, viewer_of
from venues import people
from venues.decisions import record_decisions
from venues.earlier_edits import recover_edits
from venues.edits import set_by_hand
from venues.imports.report import report
from venues.imports.service import basis_of, import_records, run_import
from venues.models import AuditEntry, Edit, Member, Paper, Relation, Role, Venue
from venues.parsers.bundle import Bundle
from venues.parsers.choices import Choices
from venues.parsers.records import PaperRecord, ReviewRecord

pytestmark = pytest.mark.django_db
HEADER, FIRST, SECOND, THIRD = PLAIN
PEOPLE = [
    ["reviewer_id", "email", "name", "role"],
    ["R1", "r1@example.org", "Ann", "reviewer"],
    ["R2", "r2@example.org", "Bo", "reviewer"],
    ["A", "a@example.org", "Cy", "area_chair"],
    ["B", "b@example.org", "Di", "area_chair"],
    ["C", "c@example.org", "Ed", "chair"],
]
RELATIONS = [["paper_id", "reviewer_id", "relation"], ["1", "A", "area_chair"], ["2", "R2", "conflict"]]


def decided(*labels):
    return [["paper_id", "decision"], *([str(paper), label] for paper, label in enumerate(labels, 1))]


FILES = {"r.csv": PLAIN, "people.csv": PEOPLE, "x.csv": RELATIONS, "d.csv": decided("Reject", "Reject")}


@pytest.fixture
def chair():
    load(FILES, accept_from="6")
    return viewer_of(make_member(Venue.objects.get(), Role.CHAIR))


def paper(key):
    return Paper.objects.get(external_id=key)


def member(key):
    return Member.objects.get(external_id=key)


def change(viewer, key, **values):
    now = member(key)
    people.change_person(
        viewer, now, **{"email": now.email, "role": Role(now.role), "name": now.name} | values
    )


def relations():
    return set(Relation.objects.values_list("paper__external_id", "member__external_id", "kind"))


def writes_of(action):
    with CaptureQueriesContext(connection) as queries:
        action()
    return [
        q["sql"] for q in queries if any(verb in q["sql"][:30] for verb in ("INSERT", "UPDATE", "DELETE"))
    ]


def edit_everything(chair):
    record_decisions(chair, {paper("1").pk: "Accept"})
    change(chair, "R1", email="ann@example.org", name="Ann Lee")
    change(chair, "B", role=Role.NONE)
    change(chair, "C", role=Role.NONE)
    people.remove_relation(chair, Relation.objects.get(kind="conflict"))
    people.add_relation(chair, "1", "R2", Relation.Kind.AREA_CHAIR)


def assert_everything_is_kept():
    assert (paper("1").decision, paper("1").outcome) == ("Accept", "accept")
    assert (member("R1").email, member("R1").name) == ("ann@example.org", "Ann Lee")
    assert (member("B").role, member("C").role) == ("none", "none")
    assert relations() == {("1", "A", "area_chair"), ("1", "R2", "area_chair")}


def test_the_old_files_undo_no_edit_and_write_nothing(chair):
    edit_everything(chair)
    assert not writes_of(lambda: load(FILES))
    assert_everything_is_kept()
    text = report(load(FILES), with_sample=False)
    assert (
        f"Kept the decision of paper 1: Accept, set here by {chair.name}. The files still say Reject" in text
    )


def test_edits_from_before_they_were_recorded_are_recovered_from_the_log(chair):
    edit_everything(chair)
    Edit.objects.all().delete()
    recover_edits(apps, chair.venue.pk)
    assert not load(FILES)["totals"]
    assert_everything_is_kept()
    assert not writes_of(lambda: load(FILES))
    load({"p.csv": [PEOPLE[0], ["R2", "bo@example.org", "Bo Li", ""]], "d.csv": decided("Reject", "Accept")})
    assert (member("R2").email, member("R2").name, paper("2").decision) == (
        "bo@example.org",
        "Bo Li",
        "Accept",
    )


def test_a_corrected_email_is_still_known_by_the_old_address(chair):
    change(chair, "A", email="cy@example.org", role=Role.NONE)
    assert not load({"x.csv": [["paper_id", "email", "relation"], ["1", "a@example.org", "AC"]]})["totals"]


def test_emails_that_a_chair_swapped_stay_swapped(chair):
    for key, email in [("R1", ""), ("R2", "r1@example.org"), ("R1", "r2@example.org")]:
        change(chair, key, email=email)
    assert not load(FILES)["totals"]


def test_joining_two_records_gives_no_access_back(chair):
    load(
        {"p.csv": [["email", "role"], ["new@example.org", "chair"]], "q.csv": [PEOPLE[0], ["N", "", "", ""]]}
    )
    change(chair, "new@example.org", role=Role.NONE)
    for _ in range(2):
        load({"p.csv": [PEOPLE[0], ["N", "new@example.org", "", "chair"]]})
        assert (member("N").email, member("N").role) == ("new@example.org", "none")


@pytest.mark.parametrize("take", [False, True])
def test_when_both_changed_the_chair_chooses_once(chair, take):
    record_decisions(chair, {paper("1").pk: "Accept"})
    files = {"d.csv": decided("Poster")}
    [both] = look(files)["disagreements"]
    assert (both["here"], both["source"], both["both_changed"]) == ("Accept", "Poster", True)
    load(files, take_source=[both["id"]] * take)
    assert paper("1").decision == ("Poster" if take else "Accept")
    assert not any(each["both_changed"] for each in look(files)["disagreements"])


def test_a_value_follows_the_source_again_once_the_two_agree(chair):
    record_decisions(chair, {paper("1").pk: "Accept"})
    load({"d.csv": decided("Accept")})
    assert load({"d.csv": decided("Reject")})["changes"][0]["values"][0] == {
        "field": "decision",
        "old": "Accept",
        "new": "Reject",
    }


def test_an_empty_cell_keeps_a_decision_and_undecided_clears_only_an_imported_one(chair):
    record_decisions(chair, {paper("1").pk: "Accept"})
    assert not load({"d.csv": decided("", "")})["totals"]
    load({"d.csv": decided("Undecided", "Undecided")})
    assert [(paper(key).decision, paper(key).outcome) for key in "12"] == [("Accept", "accept"), ("", "")]


def test_a_withdrawal_that_a_person_recorded_stays(chair):
    set_by_hand(chair, paper("1"), status=Paper.Status.WITHDRAWN)
    load(FILES)
    assert paper("1").status == "withdrawn"


def notes(state, number=7):
    submission = {"id": "f", "forum": "f", "number": number, "invitations": [f"{VENUE_ID}/-/Submission"]}
    review = {"id": "r", "forum": "f", "invitations": ["x/-/Official_Review"], "content": {"rating": 6}}
    return {"n.json": as_json([submission | {"content": {"venueid": f"{VENUE_ID}/{state}"}}, review])}


@pytest.mark.parametrize("state", ["Withdrawn_Submission", "Desk_Rejected_Submission"])
def test_a_withdrawal_can_be_undone(state):
    load(notes(state), accept_from="6")
    assert paper("7").status != "active"
    load(notes("Submission"))
    assert (paper("7").status, paper("7").source_id) == ("active", "f")


@pytest.mark.parametrize("numbers", [(7, None), (None, 7)])
def test_a_paper_is_recognised_by_its_forum_id(numbers):
    load(notes("Submission", numbers[0]), accept_from="6")
    assert not load(notes("Submission", numbers[1]))["totals"]


@pytest.mark.parametrize("has_paper", [True, False])
def test_a_chair_changes_nothing_of_their_conflicts(chair, has_paper):
    people.add_relation(operator(), "1", chair.member.email, Relation.Kind.CONFLICT)
    before = stored(), relations()
    rows = [HEADER, [*THIRD[:3], "7", *THIRD[4:]]]
    files = {"r.csv": rows}
    if has_paper:
        rows += [[*FIRST[:3], "10", *FIRST[4:]], ["1", "1C", "R3", "10", "", ""]]
        files |= {"d.csv": decided("Accept"), "x.csv": [RELATIONS[0], ["1", "B", "area_chair"]]}
    preview = load(files, viewer=viewer_of(chair.member))
    assert (stored() | {"2A": before[0]["2A"]}, relations()) == before
    assert (stored()["2A"][2], paper("1").decision) == ("7", "Reject")
    assert "left alone" in preview["notes"][-1]
    assert not preview["possibly_withdrawn"]
    assert "The importer's conflicts were left" in AuditEntry.objects.latest("pk").detail


def test_a_paper_that_drops_out_is_listed_and_a_large_removal_is_warned_of(chair, tmp_path, capsys):
    (tmp_path / "r.csv").write_bytes(as_csv([HEADER, FIRST, SECOND]))
    assert not look([HEADER, FIRST, SECOND], keep_absent_papers=True)["totals"]
    call_command("import", "v", tmp_path / "r.csv")
    out, err = capsys.readouterr()
    assert "Possibly withdrawn, since the files no longer have them:\n  paper 2" in out
    assert "removes 1 of the venue's 3 reviews" in err


def test_a_tenth_is_not_yet_a_large_removal():
    rows = [["paper_id", "score"], *([str(n), "6"] for n in range(20))]
    load(rows, accept_from="6")
    assert [bool(look(rows[:-n])["large_removal"]) for n in (2, 3)] == [False, True]


@pytest.mark.parametrize(
    "scores",
    [["A", "C", "D", "B"], ["Accept", "Weak reject", "Reject", "Weak accept"]],
    ids=["letter", "word"],
)
def test_a_new_level_changes_no_other_review_and_reopens_no_flag(scores):
    rows = [["paper_id", "score", "text"], ["1", scores[0], "Good."], ["2", scores[1], "Bad."]]
    load(rows, accept_from=scores[0])
    refresh_flags(Venue.objects.get())
    dismissed = list(Flag.objects.values_list("pk", flat=True))
    assert Flag.objects.update(state=Flag.State.DISMISSED)
    for key, score in zip("34", scores[2:], strict=True):
        rows.append([key, score, "So so."])
        assert load(rows)["totals"]["review"] == {"added": 1}
        refresh_flags(Venue.objects.get())
        assert not Flag.objects.filter(pk__in=dismissed, state=Flag.State.OPEN)
    assert [value for value, _ in Venue.objects.get().levels] == [1, 2, 3, 4]
    rows[2][1] = scores[2]  # it gets the value that it first had, but it is another score
    rows.append(["5", scores[1], "So so."])
    load(rows)
    refresh_flags(Venue.objects.get())
    reopened = Flag.objects.filter(pk__in=dismissed, state=Flag.State.OPEN)
    assert set(reopened.values_list("paper__external_id", flat=True)) == {"2"}


def test_an_edit_after_the_preview_or_during_the_import_is_not_overwritten(chair):
    files, basis = sources({"d.csv": decided("Poster")}), basis_of(operator())
    change(chair, "B", role=Role.NONE)
    with pytest.raises(UserError, match="out of date"):
        run_import(operator(), files, Choices(), basis=basis)

    def decide_meanwhile(step, *counts):
        if step.startswith("Comparing"):
            record_decisions(chair, {paper("1").pk: "Accept"})

    assert run_import(operator(), files, Choices(), decide_meanwhile)["disagreements"]
    assert paper("1").decision == "Accept"


def test_nothing_goes_into_a_venue_that_is_being_deleted(chair):
    def refused(*step):
        with pytest.raises(UserError, match="being deleted"):
            load(PLAIN, viewer=chair)
        with pytest.raises(UserError, match="being deleted"):
            import_grades(chair, sources([["grader_id", "review_id", "grade"], ["g", "1A", "3"]]))

    delete_venue(Venue.objects.get(), refused)
    refused()
    load(PLAIN, accept_from="6")
    chair = operator()
    retire_venue(Venue.objects.get())
    refused()


def test_records_need_no_file_and_can_be_held(chair):
    written = []
    with Bundle() as bundle:
        bundle.add_paper(PaperRecord("1", source_id="f1"), "the API")
        bundle.add_review(
            ReviewRecord("the API", "1", "1A", source_id="41"), {"score": "4", "text": "Worse."}
        )
        bundle.join()
        held = import_records(chair, bundle, Choices(), hold=lambda preview: bool(preview["large_removal"]))
        assert (held["stored"], len(stored())) == (False, 3)
        assert [change["action"] for change in held["changes"]] == ["removed", "removed", "changed"]
        assert held["changes"][2]["values"][1]["new"] == "Worse."
        for expected in (True, False):
            done = import_records(chair, bundle, Choices(keep_missing=True), after_write=written.append)
            assert done["stored"] == expected
    [preview] = written
    assert preview["stored"]
    assert [preview["changes"][0]["values"][0][side] for side in ("old", "new")] == ["7", "4"]
    assert chair.reviews().get(source_id="41").paper.source_id == "f1"


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_keeps_the_edits_and_a_second_import_changes_nothing(chair, seed):
    """Against a model of the merge: for each value, the source's and, if there is one, a person's."""
    draw = random.Random(seed)
    options = {
        "decision": ["Accept", "Reject"],
        "email": ["r1@example.org", "x@example.org", "y@example.org"],
        "name": ["Ann", "Anne", "Annie"],
        "area_chair": [True, False],
    }
    source = {"decision": "Reject", "email": "r1@example.org", "name": "Ann", "area_chair": False}
    edited, shut_out = {}, False

    def now():
        values = paper("1").decision, member("R1").email, member("R1").name
        return dict(zip(options, (*values, ("1", "B", "area_chair") in relations()), strict=True))

    for _ in range(14):
        name = draw.choice(list(options))
        value = draw.choice(options[name])
        if draw.random() < 0.15:
            change(chair, "C", role=Role.NONE)
            shut_out = True
        if draw.random() < 0.5 and value != now()[name]:
            if name == "decision":
                record_decisions(chair, {paper("1").pk: "Accept" if value == "Accept" else "Reject"})
            elif name != "area_chair":
                change(chair, "R1", **{name: value})
            elif value:
                people.add_relation(chair, "1", "B", Relation.Kind.AREA_CHAIR)
            else:
                people.remove_relation(chair, Relation.objects.get(member=member("B")))
            edited[name] = value
        else:
            source[name] = value
            files = {
                "r.csv": [HEADER, THIRD, *draw.sample([FIRST, SECOND], draw.randint(1, 2))],
                "people.csv": [PEOPLE[0], ["R1", source["email"], source["name"], ""], *PEOPLE[2:]],
                "x.csv": RELATIONS + [["1", "B", "area_chair"]] * source["area_chair"],
                "d.csv": decided(source["decision"]),
            }
            load(files)
            assert not writes_of(lambda files=files: load(files))
        edited = {name: value for name, value in edited.items() if value != source[name]}
        assert now() == source | edited
        assert member("C").role == ("none" if shut_out else "chair")
