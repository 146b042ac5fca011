from decimal import Decimal

from crowd.models import Assignment, Batch, Listing, Payment
from desk.attention.revisions import request_revision
from desk.editions import start_next_edition
from desk.report.contents import report_for
from grading.grades import grader_for
from tests.peerlens.api.caller import Caller
from tests.support.factories import make_grade, make_member, relate, store_text, viewer_of
from tests.support.records import flag, pdf_text, visit
from venues.models import Role


def pay(venue, amount, endpoint, state="confirmed"):
    batch = Batch.objects.create(venue=venue, channel="mturk", endpoint=endpoint, state="done")
    listing = Listing.objects.create(batch=batch, places=1, retired=True)
    grader = grader_for(venue, "mturk:A1", "mturk")
    assignment = Assignment.objects.create(batch=batch, listing=listing, grader=grader, worker="A1")
    Payment.objects.create(assignment=assignment, amount=Decimal(amount), fee=Decimal("0.50"), state=state)


def test_totals_hide_small_groups_and_the_makers_conflicts(committee):
    venue, chair = committee.venue, viewer_of(committee.chair)
    reviews = list(venue.reviews.order_by("pk"))
    graders = [grader_for(venue, f"g{number}", "import") for number in range(6)]
    for place, review in enumerate(reviews[:12]):
        for grader in (graders[place % 6], graders[(place + 1) % 6]):
            make_grade(review, 1 + place % 4, grader)
    for review in reviews[10:]:
        flag(review, "thin", confirmed=review in reviews[16:])
    flag(reviews[0], "tone")
    flag(reviews[1], "broken", state="dismissed")
    flag(reviews[2], "dissent")
    for review in reviews[12:]:
        request_revision(chair, review, "Please.")
    venue.reviews.filter(pk__in=[r.pk for r in reviews[13:]]).update(text=store_text(venue, "Revised."))
    pay(venue, "2.00", "https://marketplace.example")
    pay(venue, "7.00", "https://marketplace.example", "cancelled")
    pay(venue, "9.00", "")  # the practice marketplace

    report = report_for(chair)
    rows = {label: cell for label, [cell] in report.rows}
    assert report.editions[0].kinds == {"Says little": 8, "Other kinds": None}
    assert (
        rows["Reviews with a finding"] == "9 (50%)"
        and rows["Of those, confirmed by a chair"] == "fewer than 5"
    )
    assert (rows["Revisions asked for"], rows["Of those, revised"]) == ("6", "5 (83%)")
    assert (rows["Graders' agreement"], rows["Paid for grading"]) == ("1.00", "$2.50")
    assert (rows["Estimated share of poor reviews"], rows["Close decisions"]) == (
        "not estimated",
        "not ranked",
    )

    relate(committee.chair, committee.papers[5])
    new = start_next_edition(viewer_of(committee.chair), "next", "Next year")
    for member, count in [(new.members.get(), 15), (make_member(new, Role.CHAIR), 18)]:
        assert [edition["reviews"] for edition in Caller(member).get("report/")["editions"]] == [0, count]


def test_the_page_and_the_pdf_say_the_same_and_name_nobody(ranked):
    ranked.import_grades()
    close = sum(0.2 <= float(row["p_accept"]) <= 0.8 for row in ranked.table("ranking"))
    [edition] = report_for(ranked.viewer).editions
    assert edition.close == (close if close >= 5 else None) and edition.agreement is not None

    page, pdf = ranked.page("report:page"), pdf_text(visit(ranked.chair, "report:pdf").getvalue())
    for text in (page, pdf):
        assert f"{edition.agreement:.2f}" in text and "Papers by their chance on merit" in text
        names = [
            *ranked.venue.members.values_list("name", flat=True),
            *ranked.venue.papers.values_list("title", flat=True),
        ]
        assert not any(name in text for name in names if name)
    assert ranked.venue.audit_entries.filter(detail__contains="steering committee").count() == 1
