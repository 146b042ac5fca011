from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from jobs.database import refresh_statistics
from jobs.models import Job
from jobs.registry import every_minute

SITE_JOBS_KEPT = timedelta(days=7)


@every_minute
def forget_old_records() -> None:
    SessionStore.clear_expired()
    # These hold whatever addresses were typed into the sign-in page.
    Job.objects.filter(venue_id=None, finished_at__lt=timezone.now() - SITE_JOBS_KEPT).delete()


every_minute(refresh_statistics)
