from django.urls import reverse

from inference.evaluation.selectors import conflicts_of, evaluable_assessment
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, handles
from jobs.runner import start_job
from venues.access import Viewer
from venues.models import Venue

EVALUATE = "evaluate"


def start_evaluation(viewer: Viewer) -> Job:
    evaluable_assessment(viewer.venue)
    params = {"without_papers": conflicts_of(viewer)}
    return start_job(
        EVALUATE, "Evaluating the model", params, venue_id=viewer.venue.pk, account_id=viewer.account_id
    )


@handles(EVALUATE, Lane.FIT)
def _evaluate(job: Job, progress: Progress) -> Outcome:
    from inference.evaluation.services import evaluate

    venue = Venue.objects.get(pk=job.venue_id or 0)
    evaluate(venue, progress, job.params["without_papers"], job.pk)
    return Outcome("The evaluation is ready.", reverse("evaluation:report", args=[venue.slug]))
