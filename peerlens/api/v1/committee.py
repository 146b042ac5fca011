from typing import Any

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from crowd.jobs import start_sync
from crowd.models import Batch
from crowd.models.peers import FeedbackRelease
from crowd.peers import feedback, mail, passing_on, rules
from crowd.peers.forms import TermsForm
from crowd.peers.jobs import start_draft
from crowd.peers.progress import Person, Stage, progress_of
from jobs.models import Job
from peerlens.api.errors import require_valid
from peerlens.api.fields import Input, optional_choice, optional_text
from peerlens.api.operations import CHAIRS, operation
from peerlens.api.v1.batches import ReviewChoice, pop_review_choice
from peerlens.api.v1.jobs import JobSerializer
from venues import audit
from venues.access import Viewer
from venues.downloads import attachment
from venues.table_writers import write_csv


class NewCommitteeBatch(ReviewChoice):
    spread = serializers.ChoiceField(rules.Spread.choices, required=False)
    form = serializers.ChoiceField(rules.Form.choices, required=False)
    pass_on = serializers.BooleanField(
        required=False, help_text="Ask the wider committee where co-reviewers fail."
    )
    graders_per_review = serializers.IntegerField(required=False)
    reviews_per_person = serializers.IntegerField(required=False)
    days_open = serializers.IntegerField(required=False)
    name = optional_text(max_length=100)


@operation(CHAIRS, JobSerializer, takes=NewCommitteeBatch, status=202)
def draft_committee_batch(viewer: Viewer, **terms: Any) -> Job:
    """Draft a batch for reviewers to grade each other

    The job chooses the graders, and its result is the draft. Nobody is mailed until you publish it.
    With neither `top` nor `percent`, it takes all reviews.
    """
    selection = pop_review_choice(terms)
    usual = {field.name: field.initial for field in TermsForm(viewer.venue)}
    form = TermsForm(viewer.venue, usual | terms)
    require_valid(form)
    return start_draft(viewer, selection | form.cleaned_data)


class AskedPersonSerializer(serializers.Serializer):
    """No counts: set beside the list of graders, they would put names to its pseudonyms."""

    name = serializers.CharField(help_text="Or, without one, their reviewer id.")
    email = serializers.CharField()
    stage = serializers.ChoiceField(Stage.choices)
    mail_problem = serializers.CharField()


class StageQuery(Input):
    stage = optional_choice(Stage.choices)


@operation(CHAIRS, AskedPersonSerializer, takes=StageQuery, paged=True)
def list_asked_people(viewer: Viewer, pk: int, stage: str) -> list[Person]:
    """List who was asked to grade, and how far they are"""
    batch = _batch(viewer, pk)
    audit.record_identities_seen(viewer, f"Saw who was asked to grade in {batch.name}")
    return [person for person in progress_of(viewer, batch).people if stage in ("", person.stage)]


@operation(CHAIRS, JobSerializer, status=202)
def remind(viewer: Viewer, pk: int) -> Job:
    """Remind those who have reviews left"""
    batch = _batch(viewer, pk)
    mail.request_reminder(batch)
    return start_sync(viewer, batch)


class PassingOn(Input):
    when = serializers.ChoiceField([when.value for when in passing_on.When], default="once")
    reviews_per_person = serializers.IntegerField(required=False, help_text="A higher cap.")


@operation(CHAIRS, JobSerializer, takes=PassingOn, status=202)
def pass_on(viewer: Viewer, pk: int, when: str, reviews_per_person: int | None = None) -> Job:
    """Offer the reviews that lack a grader to the whole committee

    In the batch's list of reviews, they have fewer places `taken` than `wanted`, or none.
    """
    batch = _batch(viewer, pk)
    passing_on.pass_on(viewer, batch, when, reviews_per_person)
    return start_sync(viewer, batch)


@operation(CHAIRS, downloads=True)
def make_mail_merge(viewer: Viewer, pk: int) -> FileResponse:
    """Make the graders' sign-in links, as a CSV file for a mail merge"""
    table = mail.mail_merge(viewer, _batch(viewer, pk))
    return attachment(f"{viewer.venue.slug}-batch-{pk}-links.csv", lambda file: write_csv(table, file))


class ReleaseSerializer(serializers.Serializer):
    released_at = serializers.DateTimeField(allow_null=True)
    ready = serializers.IntegerField(
        allow_null=True, help_text="How many a release would give something new."
    )


class NewRelease(Input):
    note = optional_text("To all reviewers.", max_length=2000)


@operation(CHAIRS, ReleaseSerializer)
def get_feedback_release(viewer: Viewer) -> dict[str, Any]:
    """Say whether reviewers have had their feedback"""
    release = feedback.release_of(viewer.venue)
    return {"released_at": release and release.released_at, "ready": feedback.count_ready(viewer)}


@operation(CHAIRS, ReleaseSerializer, takes=NewRelease, status=201)
def release_feedback(viewer: Viewer, note: str) -> FeedbackRelease:
    """Release pooled feedback to reviewers

    A later release changes a reviewer's ratings only if three more people have graded them.
    """
    return feedback.release_feedback(viewer, note)


def _batch(viewer: Viewer, pk: int) -> Batch:
    return get_object_or_404(rules.peer_batches(viewer.venue), pk=pk)
