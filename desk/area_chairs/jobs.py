from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from desk.area_chairs.digests import send_digests
from desk.models import DigestSettings
from jobs.errors import UserError
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, every_minute, handles
from jobs.runner import start_job
from venues.access import Viewer
from venues.models import Account, Venue

DAILY_HOUR = 7  # in the site's time zone
KIND, TITLE = "digests", "Send the area chairs' digests"


def start_digests(viewer: Viewer) -> Job:
    return start_job(KIND, TITLE, venue_id=viewer.venue.pk, account_id=viewer.account_id)


@every_minute
def start_daily_digests() -> None:
    now = timezone.localtime()
    due = DigestSettings.objects.filter(daily=True, venue__being_deleted=False).exclude(last_daily=now.date())
    for pk, venue_id in due.values_list("pk", "venue_id") if now.hour >= DAILY_HOUR else ():
        with transaction.atomic():
            if due.filter(pk=pk).update(last_daily=now.date()):
                start_job(KIND, TITLE, {"daily": True}, venue_id=venue_id)


@handles(KIND, Lane.FIT)
def _send(job: Job, progress: Progress) -> Outcome:
    venue = Venue.objects.get(pk=job.venue_id or 0)
    account = Account.objects.filter(pk=job.account_id or 0).first()
    viewer = Viewer.operator(venue) if job.account_id is None else account and Viewer.of(account, venue.slug)
    if not (viewer and viewer.is_chair):
        raise UserError("Whoever asked for these digests is no longer a chair, so none was sent.")
    sent = send_digests(viewer, progress)
    said = f"Digests in the outbox: {sent:,}." if sent else "No area chair has news, so nothing was sent."
    return Outcome(said, reverse("area_chairs:table", args=[venue.slug]))
