from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.peers import feedback
from crowd.peers.forms import ReleaseForm
from grading.rubric import BEST, WORST, criterion_name
from grading.wording import rubric_for
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_chairs, for_committee
from venues.mail import mail_warnings


@for_chairs
def release(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = ReleaseForm(request.POST or None)
    if form.is_valid():
        try:
            feedback.release_feedback(viewer, form.cleaned_data["note"])
        except UserError as error:
            messages.error(request, str(error))
        return redirect("peers:release", viewer.venue.slug)
    released = feedback.release_of(viewer.venue)
    context = {
        "form": form,
        "release": released,
        "ready": feedback.count_ready(viewer),
        "batch_open": feedback.open_batch_exists(viewer.venue),
        "fewest": feedback.FEWEST_GRADERS,
        "warnings": mail_warnings(),
    }
    return render(request, "peers/release.html", context)


@for_committee
def own(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return render(request, "peers/feedback.html", ratings_context(viewer))


def ratings_context(viewer: Viewer) -> dict[str, object]:
    """For `peers/ratings.html`."""
    pool = feedback.feedback_of(viewer)
    measures = [("overall", "Overall", "The mean of clarity, consistency and objectivity.")]
    measures += [
        (item.key, criterion_name(item.key), item.question) for item in rubric_for(viewer.venue).criteria
    ]
    rows = [
        {
            "name": name,
            "question": question,
            "own": _mark(pool.ratings[key]),
            "typical": _mark(pool.release.typical[key]),
        }
        for key, name, question in measures
        if pool and key in pool.ratings
    ]
    return {
        "rows": rows,
        "release": feedback.release_of(viewer.venue),
        "withheld": feedback.is_withheld_from(viewer),
        "fewest": feedback.FEWEST_GRADERS,
    }


def _mark(rating: float) -> dict[str, str]:
    """A rating in words, and its place along the scale."""
    label = f"{rating:g} or lower" if rating <= feedback.FLOOR else f"{rating:g}"
    return {"label": label, "x": f"{(rating - WORST) / (BEST - WORST):.1%}"}
