from urllib.parse import urlsplit

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import resolve, reverse
from rest_framework import serializers

from jobs.models import Job
from peerlens.api.fields import Input, optional_choice
from peerlens.api.operations import AREA_CHAIRS, operation
from venues.access import Viewer
from venues.mail import absolute_url

# A job names the page of its result. These routes hold the same, and take the same parameters.
RESULTS = {
    "assessment:overview": "api:assessment",
    "area_chairs:table": "api:area-chairs",
    "attention:report": "api:flags",
    "changes:recent": "api:changes",
    "crowd:batch": "api:batch",
    "evaluation:report": "api:evaluation",
    "imports:preview": "api:import",
    "peers:batch": "api:batch",
    "ranking:made_pdf": "api:ranking-pdf",
    "ranking:reviews": "api:ranked-reviews",
    "ranking:table": "api:ranking",
    "ranking:what_if_result": "api:what-if",
    "reviewers:best": "api:records",
    "sync:connection": "api:connection",
    "sync:push": "api:push",
}


class JobSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField(help_text="Poll it until `state` is `done` or `failed`.")
    message = serializers.SerializerMethodField(help_text="The result in words, or why the job failed.")
    result = serializers.SerializerMethodField(help_text="Where to read what the job made.")

    class Meta:
        model = Job
        fields = ["id", "url", "kind", "title", "state", "stage", "done", "total", "message", "result"]
        fields += ["created_at", "finished_at"]

    def get_url(self, job: Job) -> str:
        return absolute_url(reverse("api:job", args=[self.context["viewer"].venue.slug, job.pk]))

    def get_message(self, job: Job) -> str:
        return job.message if self.context["viewer"].reads_message_of(job) else ""

    def get_result(self, job: Job) -> str | None:
        page = resolve(urlsplit(job.next_url).path) if job.next_url else None
        if page is None or page.view_name not in RESULTS:
            return None
        return absolute_url(reverse(RESULTS[page.view_name], kwargs=page.kwargs))


class JobQuery(Input):
    state = optional_choice(Job.State.choices)


@operation(AREA_CHAIRS, JobSerializer, takes=JobQuery, paged=True)
def list_jobs(viewer: Viewer, state: str) -> QuerySet[Job]:
    """List the jobs that you started, latest first"""
    jobs = viewer.jobs().filter(account_id=viewer.account_id).order_by("-pk")
    return jobs.filter(state=state) if state else jobs


@operation(AREA_CHAIRS, JobSerializer)
def get_job(viewer: Viewer, pk: int) -> Job:
    """Read a job's progress"""
    return get_object_or_404(viewer.jobs(), pk=pk)
