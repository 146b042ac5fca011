import pytest

from desk.attention.notes import mark_excellent
from desk.attention.revisions import close_request, request_revision
from desk.models import Thanks
from desk.own_reviews.replies import reply_to_request
from desk.reviewers import thanks
from desk.reviewers.notes import set_note
from grading.grades import exclude_grade
from jobs.errors import UserError
from tests.peerlens.api.caller import Caller
from tests.support.factories import (
    grader_for_member,
    make_grade,
    make_member,
    make_review,
    relate,
    store_text,
    viewer_of,
)
from tests.support.records import assessed, exported, flag, pdf_text, visit
from venues.models import Relation, Role


def row_of(chair, member):
    return next(
        (row for row in exported(chair, "reviewers") if row["reviewer_id"] == member.external_id), None
    )


def test_only_what_people_confirmed_counts(committee):
    chair, writer = viewer_of(committee.chair), committee.reviewers[0]
    first, second, third = writer.reviews.order_by("pk")
    for kind in ("dissent", "low_confidence", "escalate"):
        flag(first, kind, confirmed=True)
    flag(first, "thin")
    flag(first, "weak", state="dismissed")
    flag(second, "tone", confirmed=True)
    flag(third, "broken", confirmed=True, active=False)
    mark_excellent(chair, first)
    assessed(first, 3.5)
    make_grade(committee.reviewers[1].reviews.first(), grader=grader_for_member(writer))
    for review in (first, second, third):
        request_revision(chair, review, "Please.")
    close_request(chair, first, "withdrawn")
    reply_to_request(second, "No.")
    third.text = store_text(committee.venue, "Revised.")
    third.save()

    row = row_of(committee.chair, writer)
    counts = {name: int(value) for name, value in row.items() if name.startswith("n_")}
    assert counts == {
        "n_reviews": 3, "n_graded": 1, "n_excellent": 1, "n_confirmed": 1, "n_repaired": 1, "n_requests": 2,
        "n_revised": 1, "n_replied": 1, "n_overdue": 0,
    }  # fmt: skip
    assert float(row["quality_low"]) < 3.5 < float(row["quality_high"]) and row["grading_done"] == "1 or more"
    page = visit(committee.chair, "reviewers:record", writer.pk).text
    assert "Harsh wording" in page and not any(word in page for word in ("Says little", "Dissent", "Weak"))
    record = Caller(committee.chair).get(f"reviewers/{writer.pk}/")
    assert record["reviews"] == [first.pk, second.pk, third.pk] and record["summary"]["confirmed"] == 1
    opened = committee.venue.audit_entries.filter(detail=f"Opened the record of {writer.external_id}")
    assert opened.filter(action="saw_identities", actor=committee.chair.email).count() == 2


def test_kept_figures_follow_verdicts_grades_and_conflicts(committee):
    chair, writer = committee.chair, committee.reviewers[0]
    first, second, third = writer.reviews.order_by("pk")
    assessed(first, 3.5)
    assessed(second, 2.0)

    def figures():
        worst_first = visit(chair, "attention:reviews", order="quality").context["rows"]
        counts = [row_of(chair, writer)[name] for name in ("n_reviews", "n_graded", "n_confirmed")]
        return counts, [review for review, *_ in worst_first]

    assert figures() == (["3", "2", "0"], [second, first])
    flag(third, "tone", confirmed=True)
    assert figures() == (["3", "2", "1"], [second, first])
    for grade in second.grades.all():
        exclude_grade(grade, "Careless")
    assert figures() == (["3", "1", "1"], [first])
    relate(chair, first.paper)
    assert figures() == (["2", "0", "1"], [])


def test_conflicts_and_a_chairs_own_reviews_stay_hidden(committee):
    chair, other, writer = committee.chair, make_member(committee.venue, Role.CHAIR), committee.reviewers[0]
    hidden, delegated, _ = writer.reviews.order_by("pk")
    outsider = make_member(committee.venue)
    make_review(hidden.paper, reviewer=outsider)
    make_review(committee.papers[2], reviewer=chair)
    delegated.delegated_by = chair
    delegated.save()
    relate(chair, hidden.paper)
    for review in (hidden, delegated):
        flag(review, "tone", confirmed=True)
        assessed(review, 1.5)
    thanks.set_chosen(viewer_of(other), outsider, True)

    assert [row_of(other, writer)[name] for name in ("n_reviews", "n_confirmed")] == ["3", "2"]
    assert [row_of(chair, writer)[name] for name in ("n_reviews", "n_confirmed", "quality")] == ["1", "0", ""]
    assert row_of(other, chair) and row_of(other, outsider)["best"] == "chosen"
    assert row_of(chair, chair) is None and row_of(chair, outsider) is None
    assert visit(chair, "reviewers:record", chair.pk).status_code == 404
    assert not thanks.chosen_for(viewer_of(chair))


def test_chairs_search_reviews_by_reviewer_and_it_is_audited(committee):
    writer, area_chair = committee.reviewers[3], make_member(committee.venue, Role.AREA_CHAIR)
    relate(area_chair, committee.papers[3], Relation.Kind.AREA_CHAIR)
    relate(committee.chair, committee.papers[1])
    found = Caller(committee.chair).rows("reviews/", reviewer="reviewer 3")
    assert {row["id"] for row in found} == {r.pk for r in writer.reviews.exclude(paper=committee.papers[1])}
    assert visit(committee.chair, "attention:reviews", by=writer.email).context["page"].paginator.count == 2
    assert committee.venue.audit_entries.filter(detail="Searched the reviews by reviewer").exists()
    assert visit(area_chair, "attention:reviews", by=writer.email).status_code == 400


def test_the_proposal_allows_for_few_reviews_and_passes_over_faults(committee):
    chair = viewer_of(committee.chair)
    with pytest.raises(UserError, match="Nobody else"):
        thanks.propose(chair)
    lucky, steady, faulty, unwanted, *others = committee.reviewers
    assessed(lucky.reviews.first(), 3.7)
    for writer, quality in [
        (steady, 3.6),
        (faulty, 3.6),
        (unwanted, 3.6),
        *((other, 2.2) for other in others),
    ]:
        for review, step in zip(writer.reviews.all(), (-0.3, 0, 0.3), strict=True):
            assessed(review, quality + step)
    flag(faulty.reviews.first(), "tone", confirmed=True)
    flag(steady.reviews.first(), "tone")
    set_note(chair, unwanted, "do_not_invite", "Late.")

    assert Caller(committee.chair).post("reviewers/proposal/") == {"added": 1}
    assert Thanks.objects.get().member == steady
    visit(committee.chair, "reviewers:best", post={"propose": "", "count": 6})
    assert {each.member for each in Thanks.objects.all()} == {steady, lucky}


def test_thanks_go_once_with_a_certificate_and_only_those_who_agree_are_listed(committee, mailoutbox):
    chair, (keen, shy, dropped, unreachable) = committee.chair, committee.reviewers[:4]
    keen.name, unreachable.email = "Zoë Ünal", ""
    for member in (keen, shy, dropped, unreachable):
        member.save()
        visit(chair, "reviewers:choose", member.pk, post={"add": ""})
    visit(chair, "reviewers:choose", dropped.pk, post={"remove": ""})
    assert visit(keen, "own_reviews:certificate").status_code == 404
    assert "thank you" not in visit(keen, "own_reviews:page").text

    api = Caller(chair)
    jobs = [api.post("reviewers/thanks/", message=message) for message in ("Well done.", "Again.")]
    api.finish(jobs[1])
    assert sorted(message.to[0] for message in mailoutbox) == sorted([keen.email, shy.email])
    [message] = [each for each in mailoutbox if each.to == [keen.email]]
    certificate = pdf_text(message.attachments[0][1])
    assert "Well done." in message.body and "Zoë Ünal" in certificate and committee.venue.name in certificate
    assert Thanks.objects.get(member=unreachable).sent_at
    api.call("delete", f"reviewers/{keen.pk}/best/", status=409)

    assert exported(chair, "best-reviewers") == []
    visit(keen, "own_reviews:listing", post={"agree": "", "name": "Z. Ünal"})
    assert exported(chair, "best-reviewers") == [{"name": "Z. Ünal"}]
    assert "Agrees to be listed" in visit(chair, "reviewers:best").text
    Caller(keen).call("put", "own-thanks/", {"listed_as": ""})
    assert exported(chair, "best-reviewers") == []
    assert visit(dropped, "own_reviews:listing", post={"agree": "", "name": "Me"}).status_code == 400
