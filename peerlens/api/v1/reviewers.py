from typing import Any

from django.db import transaction
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from desk.models import Verdict
from desk.own_reviews import advice
from desk.own_reviews.links import guest_links
from desk.reviewers import carrying, notes, records, retention, thanks
from inference.models.runs import Run
from inference.staleness import latest_stale_reason
from jobs.models import Job
from peerlens.api.fields import Input, optional_choice, optional_text
from peerlens.api.operations import CHAIRS, operation
from peerlens.api.v1.jobs import JobSerializer
from peerlens.api.v1.people import PersonSerializer
from venues.access import Viewer
from venues.downloads import attachment
from venues.models import Member
from venues.table_writers import write_csv


class UsualQualitySerializer(serializers.Serializer):
    mean = serializers.FloatField(help_text="From 1 to 4.")
    low = serializers.FloatField(help_text="With `high`, a 90% interval.")
    high = serializers.FloatField()


class RecordSummarySerializer(serializers.Serializer):
    n_reviews = serializers.IntegerField()
    n_graded = serializers.IntegerField()
    quality = UsualQualitySerializer(allow_null=True)
    excellent = serializers.IntegerField()
    confirmed = serializers.IntegerField(help_text="Findings that a person confirmed, and that still stand.")
    repaired = serializers.IntegerField(help_text="Those that an edit has removed since.")
    requests = serializers.IntegerField()
    revised = serializers.IntegerField()
    replied = serializers.IntegerField(help_text="Without revising.")
    overdue = serializers.IntegerField()


class ReviewerNoteSerializer(Input):
    verdict = serializers.ChoiceField(Verdict.choices, allow_blank=True, help_text="Empty takes it back.")
    reason = optional_text("A verdict needs one.", notes.LONGEST_REASON)


class EarlierRecordSerializer(serializers.Serializer):
    edition = serializers.CharField()
    verdict = serializers.CharField()
    reason = serializers.CharField()
    summary = RecordSummarySerializer()
    frozen_at = serializers.DateTimeField()


class ThanksSerializer(serializers.Serializer):
    sent_at = serializers.DateTimeField(allow_null=True)
    listed_as = serializers.CharField(help_text="Empty unless they agreed to be listed.")


class RecordSerializer(serializers.Serializer):
    person = PersonSerializer(source="member")
    summary = RecordSummarySerializer()
    grading_done = serializers.CharField(source="grading", help_text="A band, so that graders stay unknown.")
    note = ReviewerNoteSerializer(allow_null=True)
    thanks = ThanksSerializer(allow_null=True, help_text="Null unless they are among the best reviewers.")
    earlier = EarlierRecordSerializer(many=True)


class RecordInFullSerializer(RecordSerializer):
    reviews = serializers.ListField(child=serializers.IntegerField(), help_text="Their `id`s.")
    stale = serializers.SerializerMethodField(help_text="Why the assessment is out of date, if it is.")

    def get_stale(self, record: records.Record) -> str:
        return latest_stale_reason(record.member.venue, Run.Kind.ASSESSMENT)


class RecordQuery(Input):
    q = optional_text("Words in a name or an email, or a reviewer id.")
    order = optional_choice([(name, label) for name, (label, _) in records.ORDERS.items()])


@operation(CHAIRS, RecordSerializer, takes=RecordQuery, paged=True, shows=Run.Kind.ASSESSMENT)
def list_records(viewer: Viewer, q: str, order: str) -> list[records.Record]:
    """List reviewers' records"""
    return records.open_list(viewer, q, order)


@operation(CHAIRS, RecordInFullSerializer)
def get_record(viewer: Viewer, pk: int) -> records.Record:
    """Read one person's record

    The audit log records that you looked.
    """
    return records.open_record(viewer, _person(viewer, pk))


@operation(CHAIRS, takes=ReviewerNoteSerializer)
def set_reviewer_note(viewer: Viewer, pk: int, verdict: str, reason: str) -> None:
    """Note whether later editions should invite someone"""
    notes.set_note(viewer, _person(viewer, pk), verdict, reason)


@operation(CHAIRS)
def add_best_reviewer(viewer: Viewer, pk: int) -> None:
    """Put someone on the list of best reviewers"""
    thanks.set_chosen(viewer, _person(viewer, pk), True)


@operation(CHAIRS)
def remove_best_reviewer(viewer: Viewer, pk: int) -> None:
    """Take someone off the list of best reviewers"""
    thanks.set_chosen(viewer, _person(viewer, pk), False)


class Proposal(Input):
    count = serializers.IntegerField(
        min_value=1, max_value=100_000, default=None, help_text="By default a tenth of the reviewers."
    )


class AddedSerializer(serializers.Serializer):
    added = serializers.IntegerField()


@operation(CHAIRS, AddedSerializer, takes=Proposal)
def propose_best_reviewers(viewer: Viewer, count: int | None) -> dict[str, int]:
    """Fill the list of best reviewers up to a number

    Nobody is told until you send the thanks.
    """
    return {"added": thanks.propose(viewer, count)}


class NewThanks(Input):
    message = optional_text(max_length=thanks.LONGEST_MESSAGE)


@operation(CHAIRS, JobSerializer, takes=NewThanks, status=202)
def send_thanks(viewer: Viewer, message: str) -> Job:
    """Thank those on the list who have not been thanked, with a certificate"""
    return thanks.start_thanks(viewer, message)


@operation(CHAIRS, downloads=True)
def make_reviewer_links(viewer: Viewer) -> FileResponse:
    """Make sign-in links for reviewers without an address, as a CSV file"""
    table = guest_links(viewer)
    return attachment(f"{viewer.venue.slug}-reviewer-links.csv", lambda file: write_csv(table, file))


@operation(CHAIRS)
def carry_records(viewer: Viewer) -> None:
    """Freeze the records as they stand, for the later editions"""
    carrying.carry_forward(viewer)


class ReviewerSettings(Input):
    shows_advice = serializers.BooleanField(
        required=False, help_text="On their imported reviews, with a mail."
    )
    months_kept = serializers.IntegerField(
        min_value=1,
        max_value=retention.MOST_MONTHS,
        required=False,
        allow_null=True,
        help_text="Null keeps them.",
    )
    kept_until = serializers.DateTimeField(read_only=True, allow_null=True)


@operation(CHAIRS, ReviewerSettings)
def get_reviewer_settings(viewer: Viewer) -> dict[str, Any]:
    """Say whether reviewers see advice, and how long records are kept"""
    return {
        "shows_advice": advice.is_shown(viewer.venue),
        "months_kept": retention.months_kept(viewer.venue),
        "kept_until": retention.kept_until(viewer.venue),
    }


@operation(CHAIRS, ReviewerSettings, takes=ReviewerSettings)
def change_reviewer_settings(viewer: Viewer, **changes: Any) -> dict[str, Any]:
    """Turn advice to reviewers on or off, or set how long records are kept"""
    new = get_reviewer_settings.run(viewer) | changes
    with transaction.atomic():
        advice.set_shown(viewer, new["shows_advice"])
        retention.set_months_kept(viewer, new["months_kept"])
    return get_reviewer_settings.run(viewer)


def _person(viewer: Viewer, pk: int) -> Member:
    return get_object_or_404(records.people_with_records(viewer), pk=pk)
