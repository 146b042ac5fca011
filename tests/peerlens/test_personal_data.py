import io
import json
from decimal import Decimal

import pytest
from django.apps import apps
from django.core.management import call_command

from crowd import ledger
from crowd.models import Assignment, Batch, Link, Payment
from desk.attention.actions import raise_flag
from desk.attention.notes import add_note
from desk.attention.revisions import request_revision
from desk.editions import start_next_edition
from desk.own_reviews.replies import reply_to_request
from desk.reviewers import thanks
from desk.reviewers.notes import set_note
from grading.grades import grader_for, usable_grades
from grading.imports.service import import_grades
from jobs.errors import UserError
from peerlens.api.tokens import create_token
from peerlens.personal_data import tables
from tests.support.factories import make_grade, make_member, make_paper, make_review, make_venue, viewer_of
from tests.support.records import import_csv
from venues import people
from venues.access import Viewer
from venues.imports.service import import_records
from venues.models import Member, Relation, Role, Venue
from venues.parsers.bundle import Bundle
from venues.parsers.choices import Choices
from venues.parsers.containers.sources import Source
from venues.parsers.records import PersonRecord, ReviewRecord
from venues.sign_in_mail import invite

pytestmark = pytest.mark.django_db

EMAIL, PROFILE = "quilla@example.org", "~Quilla_Vantorre1"
FILES = {
    "reviews": "paper_id,review_id,reviewer_id,score,text\n"
    f'1,1A,{PROFILE},3,"Section 2 lacks a baseline.\nBest regards,\nQuilla"\n'
    '1,1B,7,8,"I agree with Vantorre, Quilla, but the proof holds."\n'
    "2,2A,7,6,The writing is clear.\n",
    "people": f"reviewer_id,email,name,role\n{PROFILE},{EMAIL},Quilla Vantorre,chair\n"
    "7,b@example.org,Bo Ek,reviewer\n",
    "relations": f"paper_id,reviewer_id,relation\n2,{PROFILE},conflict\n",
}
GRADES = f"grader_id,review_id,grade\n{EMAIL},1B,3\nwitness,1A,2\n"


def run(command, *arguments):
    out = io.StringIO()
    call_command(command, *arguments, stdout=out, stderr=io.StringIO())
    return out.getvalue()


def traces(*words):
    """The tables that hold any of the words, anywhere."""
    return {
        model._meta.label
        for model in apps.get_models()
        if any(word in str(list(model._default_manager.values_list())).lower() for word in words)
    }


def grade_from_file(venue):
    return import_grades(Viewer.operator(venue), [Source.from_bytes("grades.csv", GRADES.encode())])


@pytest.fixture
def venue():
    """She chairs it, reviews, grades and is written about, and the next edition knows her by her address."""
    venue = make_venue("conf")
    import_csv(venue, **FILES)
    grade_from_file(venue)
    her, chair = viewer_of(venue.members.get(email=EMAIL)), viewer_of(make_member(venue, Role.CHAIR))
    own, other = (venue.reviews.get(external_id=key) for key in ("1A", "1B"))
    create_token(her.account, "Mine")
    invite(her.member)
    raise_flag(her, other, "Too short.")
    add_note(chair, own.paper, f"Ask {EMAIL} or QUILLA VANTORRE.")
    request_revision(chair, own, "Dear Quilla Vantorre, please say more.")
    reply_to_request(own, "My own reply")
    set_note(chair, her.member, "promote", "Her own merits")
    thanks.set_chosen(chair, her.member, True)
    people.change_person(chair, her.member, email=EMAIL, role=Role.CHAIR, name="Quilla M. Vantorre")
    start_next_edition(chair, "next", "Next year")
    return venue


def test_erasure_knows_every_reference_to_a_person_and_every_field_of_bytes():
    """If this fails, say in peerlens/personal_data/tables.py what erasure does with the new field."""
    assert set(map(tables.label_of, tables.references())) == set(tables.REFERENCES)
    assert set(map(tables.label_of, tables.byte_fields())) == set(tables.BYTES)


def test_the_export_has_what_is_theirs_and_does_not_name_their_graders(venue):
    text = run("export_person", PROFILE)
    data = json.loads(text)
    assert [each["short_name"] for each in data["venues"]] == ["conf", "next"]
    assert all(words in text for words in ("lacks a baseline", "My own reply", "Her own merits"))
    assert [("grader_id" in row, row["overall"]) for row in data["tables"]["grading.Grade"]] == [
        (True, 3),
        (False, 2),
    ]
    assert {"desk.Note.text", "venues.AuditEntry.actor"} <= {each["field"] for each in data["mentions"]}
    assert not any(words in text for words in ("witness", "The writing is clear", "token_hash"))


def test_erasure_leaves_no_trace_loses_no_work_and_survives_an_import(venue):
    elsewhere = make_review(make_paper(make_venue()), text="A namesake, Quilla Vantorre, proved this.")
    before = sorted(usable_grades(venue).values_list("pk", "overall"))
    assert len(traces("quilla", "vantorre")) > 10
    with pytest.raises(UserError, match="from conf, next for good"):
        run("erase_person", EMAIL)
    run("erase_person", EMAIL.upper(), "--yes")
    assert "Quilla Vantorre" in Venue.objects.get(pk=elsewhere.venue_id).texts.get().body
    elsewhere.venue.delete()

    def check():
        assert not traces("quilla", "vantorre", "my own reply", "her own merits")
        shell = venue.reviews.get(external_id="1A").reviewer
        assert (shell.role, shell.relations.get().kind) == (Role.NONE, Relation.Kind.CONFLICT)
        assert "erased" not in run("export", "conf", "reviewers")
        assert not venue.graders.filter(external_id=shell.external_id).exists()

    check()
    preview = import_csv(venue, **FILES)
    assert not preview["stored"] and any("was erased" in note for note in preview["notes"])
    assert grade_from_file(venue).counts["unchanged"] == 2
    assert sorted(usable_grades(venue).values_list("pk", "overall")) == before
    assert import_csv(venue, **FILES | {"reviews": FILES["reviews"].replace("Section 2", "Section 3")})[
        "stored"
    ]
    check()
    with pytest.raises(UserError, match="Nobody here"):
        run("export_person", EMAIL)

    # Someone who asks to come back gets their conflicts back too.
    people.add_person(Viewer.operator(venue), EMAIL, Role.REVIEWER)
    import_csv(venue, **FILES)
    assert Member.objects.get(email=EMAIL).relations.get().paper.external_id == "2"


def test_a_short_id_needs_its_venue_and_is_not_taken_out_of_texts(venue):
    with pytest.raises(UserError, match="add --venue"):
        run("erase_person", "7", "--yes")
    grader_for(venue, "7", "import")
    with pytest.raises(UserError, match="both a reviewer and a grader"):
        run("erase_person", "7", "--venue", "conf", "--yes")
    note = add_note(Viewer.operator(venue), venue.papers.first(), "Table 7 is wrong, says Bo Ek.")
    people.add_relation(Viewer.operator(venue), "2", "7", Relation.Kind.ASSIGNED)
    run("erase_person", "7", "--venue", "conf", "--as", "reviewer", "--yes")
    note.refresh_from_db()
    assert note.text == "Table 7 is wrong, says [erased]." and venue.graders.filter(external_id="7").exists()
    assert venue.audit_entries.filter(detail__startswith="Added erased-").exists()


def test_an_erased_metareviewer_is_still_known_as_one():
    venue = make_venue("conf")

    def load(says_so):
        with Bundle() as bundle:
            for key, email in [("1A", "b@example.org"), ("1B", EMAIL)]:
                writer = bundle.add_person(PersonRecord("", email, role="reviewer"), "row")
                record = ReviewRecord("row", "1", key, writer, may_be_metareview=True)
                bundle.add_review(record, {"score": "6", "text": "It is sound."})
            bundle.metareviews = {("1", EMAIL): True} if says_so else {}
            bundle.join()
            import_records(Viewer.operator(venue), bundle, Choices(accept_from="6"))

    load(says_so=True)
    run("erase_person", EMAIL, "--yes")
    for says_so in (False, True):
        load(says_so)
        assert not traces("quilla") and venue.reviews.get().external_id == "1A"


def test_a_worker_is_erased_once_paid_and_the_ledger_stands():
    venue = make_venue("conf")
    batch = Batch.objects.create(
        venue=venue, name="Class", channel="link", state="running", reward=Decimal(2)
    )
    link = Link.objects.create(batch=batch, cap=1, expires_at=venue.created_at)
    grader = grader_for(venue, "link:student42", "link")
    turn = Assignment.objects.create(
        batch=batch, link=link, grader=grader, worker="student42", external_id="student42", graded=1
    )
    make_grade(make_review(make_paper(venue)), grader=grader)
    erase = "erase_person", "student42", "--venue", "conf", "--yes"
    with pytest.raises(UserError, match="still open"):
        run(*erase)
    Batch.objects.update(state="done")
    with pytest.raises(UserError, match="still owed"):
        run(*erase)
    Payment.objects.create(assignment=turn, kind="reward", amount=Decimal(2), state="confirmed")
    run(*erase)
    assert not traces("student42") and ledger.spent(batch) == 2 and usable_grades(venue).count() == 1
