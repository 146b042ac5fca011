"""What a chair does before and after grading."""

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.peerlens.api.caller import Caller
from tests.support.factories import (
    make_grade,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    run_jobs,
)
from venues.models import Role, Venue
from venues.services import mark_changed

REVIEWS = (
    b"paper_id,review_id,score,text,decision\n1,a,8,Sound.,Poster\n1,b,3,Unsound.,Poster\n2,c,5,Thin.,\n"
)


def upload(caller, path, content, **choices):
    return caller.call(
        "post", path, {"files": [SimpleUploadedFile("file.csv", content)], **choices}, files=True
    )


def test_a_venue_from_its_creation_to_its_deletion(chair):
    chair.call("post", "/api/v1/venues/", {"slug": "new"}, status=409)
    chair.account.creates_venues = True
    chair.account.save()
    assert chair.post("/api/v1/venues/", slug="new")["role"] == "chair"
    assert chair.call("patch", "", {"slots": 30})["slots"] == chair.get("")["slots"] == 30
    chair.call("patch", "rubric/", {"wording": {"instructions": "Be fair."}})
    chair.call("patch", "rubric/", {"wording": {"fairness_best": "Even-handed"}})
    chair.call("patch", "rubric/", {"wording": {"instruction": "Misspelt."}}, status=400)
    assert chair.post("next-edition/", slug="conf2")["levels"][0] == {"value": 1, "label": "1"}
    assert chair.get("/api/v1/venues/conf2/rubric/")["wording"]["instructions"] == "Be fair."
    assert not chair.rows("steps/")[0]["done"]
    chair.call("post", "delete/", {"confirm": "conf2"}, status=400)
    chair.post("delete/", confirm="conf")
    run_jobs()
    assert [venue["slug"] for venue in chair.rows("/api/v1/venues/")] == ["conf2", "new"]
    assert Venue.objects.count() == 2


def test_an_import_is_previewed_corrected_and_applied(db):
    chair = Caller(make_member(make_venue(cut=None, levels=[]), Role.CHAIR))
    job = upload(chair, "imports/", REVIEWS)
    run_jobs()
    address = chair.get(job["url"])["result"]
    assert chair.get(address)["preview"]["problem"]
    chair.call("post", f"{address}apply/", status=409)
    job = chair.call("patch", address, {"accept_from": "6", "decisions": {"Poster": "accept"}})
    chair.call("post", f"{address}apply/", status=409)
    assert chair.get(chair.finish(job))["preview"]["counts"]["reviews"] == 3
    assert not chair.rows("reviews/")
    assert chair.get(chair.finish(chair.post(f"{address}apply/")))["imported"]
    chair.call("post", f"{address}apply/", status=409)
    assert [(paper["paper_id"], paper["outcome"]) for paper in chair.rows("papers/")] == [
        ("1", "accept"),
        ("2", ""),
    ]
    chair.finish(upload(chair, "grade-imports/", b"grader_id,review_id,grade\ng,a,3.5\n"))
    assert [(grade["review_id"], grade["overall"]) for grade in chair.rows("grades/")] == [("a", 3.5)]
    assert [job["kind"] for job in chair.rows("jobs/", state="done")][:2] == ["grade-import", "import"]


def test_a_preview_is_withdrawn_when_the_venue_changes(chair, venue):
    address = chair.finish(upload(chair, "imports/", REVIEWS, accept_from="6"))
    mark_changed(venue)
    assert chair.get(address)["preview"] is None
    chair.call("post", f"{address}apply/", status=409)
    chair.call("delete", address)
    assert not venue.uploads.exists()


def test_people_and_their_relations(chair, venue, mailoutbox):
    paper = make_paper(venue)
    person = chair.post("people/", email="New@example.org", role="reviewer", name="Reviewer 12")
    assert not mailoutbox
    chair.finish(chair.post(f"people/{person['id']}/invite/"))
    assert [mail.to for mail in mailoutbox] == [["new@example.org"]]
    relation = chair.post(
        "relations/", paper_id=paper.external_id, reviewer_id="new@example.org", relation="area_chair"
    )
    assert chair.rows("relations/", q="Reviewer 12") == [relation]
    assert chair.call("patch", f"people/{person['id']}/", {"name": "R"}) == person | {
        "name": "R",
        "role": "area_chair",
    }
    chair.call("patch", f"people/{chair.member.pk}/", {"role": "none"}, status=409)
    chair.call("delete", f"relations/{relation['id']}/")
    assert chair.rows("audit/", action="changed_access")[0]["detail"].startswith("Removed")


def test_decisions_are_stored_all_or_none(chair, venue):
    first, hidden = make_paper(venue), make_paper(venue)
    make_paper(venue, decision="Poster")
    relate(chair.member, hidden)
    chair.call(
        "post",
        "decisions/",
        {"decisions": {first.external_id: "Accept", hidden.external_id: "Accept"}},
        status=409,
    )
    assert [paper["id"] for paper in chair.rows("papers/", undecided=True)] == [first.pk]
    assert chair.post("decisions/", decisions={first.external_id: "Poster"}) == {"changed": 1}
    chair.post("decision-labels/", outcomes={"Poster": "accept"})
    assert chair.rows("decision-labels/") == [
        {"label": "Poster", "outcome": "accept", "papers": 2, "confirmed": True}
    ]


def test_a_flag_is_dismissed_or_sent_to_the_reviewer(chair, venue):
    reviewer = Caller(make_member(venue))
    review = make_review(make_paper(venue), text="No.", reviewer=reviewer.member)
    (flag,) = chair.rows("flags/", kind="short")
    assert chair.get("attention/")["open"]["short"] == 1
    chair.call("patch", f"flags/{flag['id']}/", {"state": "dismissed"})
    assert not chair.rows("flags/", kind="short") and not chair.rows("reviews/")[0]["flags"]
    chair.call("patch", f"flags/{flag['id']}/", {"state": "open"})
    chair.post(f"reviews/{flag['review']}/revision-requests/", message="Please say why.")
    assert chair.rows("flags/", state="requested")[0]["id"] == flag["id"]
    assert [request["message"] for request in reviewer.rows("revision-requests/")] == ["Please say why."]
    assert chair.post(f"reviews/{review.pk}/writer/")["email"] == reviewer.member.email
    assert chair.rows("audit/")[0]["action"] == "saw_identities"


def test_a_grade_is_excluded_and_restored(chair, venue):
    grade = make_grade(make_review(make_paper(venue)))
    assert chair.call("patch", f"grades/{grade.pk}/", {"excluded_reason": "Rash"})["unused_because"] == "Rash"
    assert chair.rows("graders/")[0]["n_grades"] == 0
    chair.call("patch", f"grades/{grade.pk}/", {"excluded_reason": ""})
    assert chair.rows("graders/")[0]["n_grades"] == 1
    assert "grades" in [export["table"] for export in chair.rows("exports/")]
    assert grade.grader.external_id in chair.get("exports/grades.csv")
