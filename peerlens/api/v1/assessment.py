from dataclasses import replace
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from inference.assessment import jobs, selectors
from inference.assessment.forms import ENCODERS, AssessForm
from inference.assessment.model_files import check_size, keep_model_file
from inference.assessment.options import MAX_SEED
from inference.assessment.poor_share import poor_share
from inference.assessment.reader_agreement import reader_agreement
from inference.evaluation import jobs as evaluation_jobs
from inference.evaluation.selectors import latest_evaluation, one_sided_warning
from inference.models.assessment import ModelFile
from inference.models.runs import Run
from inference.ranking.evaluation import ranking_evaluation
from inference.runs import latest_run
from inference.staleness import stale_reason
from jobs.models import Job
from peerlens.api.errors import require_valid
from peerlens.api.fields import Input, row_id, texts
from peerlens.api.operations import CHAIRS, operation
from peerlens.api.v1.jobs import JobSerializer
from peerlens.api.v1.runs import RunSerializer
from venues import audit
from venues.access import Viewer
from venues.downloads import attachment


class PoorShareSerializer(serializers.Serializer):
    share = serializers.FloatField()
    low = serializers.FloatField(help_text="With `high`, a 90% interval.")
    high = serializers.FloatField()
    seen = serializers.FloatField(allow_null=True, help_text="The share of the poor reviews that are graded.")
    sample = serializers.IntegerField(help_text="How many reviews it rests on.")


class ProportionSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    total = serializers.IntegerField()
    low = serializers.FloatField(help_text="With `high`, a 90% interval of the share.")
    high = serializers.FloatField()


class KindAgreementSerializer(serializers.Serializer):
    kind = serializers.CharField()
    graders_agreed = ProportionSerializer(allow_null=True, help_text="Of graded reviews with such a finding.")
    low_without = ProportionSerializer(allow_null=True, help_text="The same of those without one.")
    reader_found = ProportionSerializer(
        allow_null=True, help_text="Of those that graders marked down for it."
    )
    chairs_confirmed = ProportionSerializer(allow_null=True, help_text="Of the findings that were acted on.")


class AssessmentSerializer(serializers.Serializer):
    run = RunSerializer()
    summary = serializers.CharField()
    stale = serializers.CharField(help_text="Why it no longer reflects the venue. Empty if it does.")
    warnings = texts()
    standards = serializers.CharField(help_text="Whether `concern` follows standards learned at this venue.")
    poor_share = PoorShareSerializer(allow_null=True, help_text="Null until a random sample is graded.")
    reader_agreement = KindAgreementSerializer(many=True)


class NewAssessment(Input):
    """What is left out is as the page would offer it: as in the latest assessment, if there is one."""

    history = texts(required=False, help_text="Short names of earlier editions that you chair.")
    slots = serializers.IntegerField(min_value=1, max_value=10**6, required=False, allow_null=True)
    # Only these names: any other would make the server download or open what a caller chose.
    encoder = serializers.ChoiceField(list(ENCODERS.items()), required=False)
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, required=False)
    model = row_id(required=False, allow_null=True, help_text="The id of an uploaded model to start from.")


@operation(CHAIRS, AssessmentSerializer)
def get_assessment(viewer: Viewer) -> dict[str, Any]:
    """Read the latest assessment

    Its figures are on the reviews and the graders.
    """
    run = latest_run(viewer.venue, Run.Kind.ASSESSMENT)
    if run is None:
        raise Http404
    notes = {
        "summary": selectors.summary(run),
        "stale": stale_reason(run),
        "warnings": selectors.warnings(run),
        "standards": selectors.standards_note(run),
    }
    return {
        "run": run,
        "poor_share": poor_share(viewer),
        "reader_agreement": reader_agreement(viewer),
        **notes,
    }


@operation(CHAIRS, JobSerializer, takes=NewAssessment, status=202)
def start_assessment(viewer: Viewer, **given: Any) -> Job:
    """Assess the reviews"""
    latest = latest_run(viewer.venue, Run.Kind.ASSESSMENT)
    form = AssessForm(viewer, latest, {**AssessForm(viewer, latest).initial, **given}, {})
    if given.get("history") and "history" not in form.fields:
        raise serializers.ValidationError({"history": ["You chair no other venue that has reviews."]})
    require_valid(form)
    options = form.save()
    if "model" in given:
        files = viewer.venue.model_files.defer("data")
        digest = get_object_or_404(files, pk=given["model"]).digest if given["model"] else ""
        options = replace(options, model_file=digest)
    return jobs.start_assessment(viewer, options)


class ModelFileSerializer(serializers.ModelSerializer):
    class Meta:
        model = ModelFile
        fields = ["id", "name", "digest"]


class NewModelFile(Input):
    file = serializers.FileField(help_text="A .safetensors file from an earlier edition.")


@operation(CHAIRS, ModelFileSerializer, takes=NewModelFile, status=201, uploads=True)
def upload_model(viewer: Viewer, file: UploadedFile) -> ModelFile:
    """Upload a saved model, for an assessment to start from"""
    check_size(file.size or 0)
    return keep_model_file(viewer.venue, file.name or "model", file.read())


@operation(CHAIRS, JobSerializer, status=202)
def train_model(viewer: Viewer) -> Job:
    """Train a model for the next edition"""
    selectors.current_assessment(viewer.venue)
    return jobs.start_saving_model(viewer)


@operation(CHAIRS, downloads=True)
def download_model(viewer: Viewer) -> FileResponse:
    """Download the model that was trained here"""
    model = get_object_or_404(viewer.venue.model_files, trained_here=True)
    audit.record(viewer, audit.Action.EXPORTED, "The trained model")
    return attachment(model.name, lambda file: file.write(model.data))


class EvaluationSerializer(serializers.Serializer):
    assessment = serializers.DictField(
        allow_null=True, help_text="Each method's figures with their intervals. Null until you evaluate."
    )
    stale = serializers.CharField()
    ranking = texts(help_text="The ranking against the decisions, as lines of text.")
    warnings = texts()


@operation(CHAIRS, EvaluationSerializer)
def get_evaluation(viewer: Viewer) -> dict[str, Any]:
    """Read how the latest runs did against the decisions"""
    run, ranking = latest_evaluation(viewer), ranking_evaluation(viewer)
    return {
        "assessment": run and run.diagnostics,
        "stale": stale_reason(run) if run else "",
        "ranking": ranking.lines() if ranking else [],
        "warnings": list(filter(None, [one_sided_warning(viewer)])),
    }


@operation(CHAIRS, JobSerializer, status=202)
def start_evaluation(viewer: Viewer) -> Job:
    """Evaluate the latest assessment against the decisions, beside the baselines"""
    return evaluation_jobs.start_evaluation(viewer)
