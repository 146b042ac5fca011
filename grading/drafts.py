"""Keeps what a grader has typed. A grading view goes:

form = form_for(request, venue, key, shown=shown, full=True)
if is_autosave(request):
    return HttpResponse(status=204)
if form.is_valid():
    record_grade(review, grader, form.answers())
    discard_draft(venue, key)
"""

from typing import Any

from django.http import HttpRequest

from grading.forms import MAX_TEXT, GradeForm
from grading.models import Draft
from grading.shown_review import ShownReview
from grading.wording import rubric_for
from venues.models import Venue


def form_for(
    request: HttpRequest,
    venue: Venue,
    key: str,
    *,
    shown: ShownReview,
    full: bool,
    initial: dict[str, Any] | None = None,
    form_class: type[GradeForm] = GradeForm,
) -> GradeForm:
    """The form for this request: filled from the draft on a GET, and kept as one unless it is complete."""
    options: dict[str, Any] = {"shown": shown, "rubric": rubric_for(venue), "full": full}
    if request.method != "POST":
        draft = Draft.objects.filter(venue=venue, key=key).values_list("data", flat=True).first()
        return form_class(initial=draft or initial, **options)
    form = form_class(request.POST, **options)
    if is_autosave(request) or not form.is_valid():
        typed = {
            name: request.POST[name][: 4 * MAX_TEXT].replace("\0", "")
            for name in form.fields
            if name in request.POST
        }
        Draft.objects.bulk_create(
            [Draft(venue=venue, key=key, data=typed)],
            update_conflicts=True,
            unique_fields=["venue", "key"],
            update_fields=["data"],
        )
    return form


def is_autosave(request: HttpRequest) -> bool:
    return "autosave" in request.POST


def discard_draft(venue: Venue, key: str) -> None:
    Draft.objects.filter(venue=venue, key=key).delete()
