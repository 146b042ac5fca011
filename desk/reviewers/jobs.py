from django.urls import reverse

from desk.reviewers import thanks
from desk.reviewers.notes import notes_to_point_out
from desk.reviewers.retention import delete_expired_records
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, every_minute, handles
from venues.imports.remarks import remarks_on_people
from venues.models import Venue

every_minute(delete_expired_records)
remarks_on_people.append(notes_to_point_out)


@handles(thanks.JOB_KIND, Lane.BULK)
def _send_thanks(job: Job, progress: Progress) -> Outcome:
    venue = Venue.objects.get(pk=job.venue_id or 0)
    thanks.send_thanks(job.params["thanks"], job.params["message"], progress)
    return Outcome("The messages are in the outbox.", reverse("reviewers:best", args=[venue.slug]))
