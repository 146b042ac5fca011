"""Keeps what a grader has typed. A grading view goes:

form = form_for(request, venue, key, shown=shown, full=True)
if is_autosave(request):
    return autosave_reply(form)
if form.is_valid():
    record_grade(review, grader, form.answers())
    discard_draft(venue, key)
"""

import re
import secrets
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from grading.forms import MAX_TEXT, GradeForm
from grading.models import Draft
from grading.shown_review import ShownReview
from grading.wording import rubric_for
from jobs.compiled import CompiledQuery
from venues.models import Venue

# A page's own random name, and the number of its save. drafts.js makes them.
STAMP = re.compile(r"([a-z0-9]{1,32})\.([0-9]{1,9})")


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
        draft = _draft.first(venue.pk, key)
        form = form_class(initial=(draft and draft.data) or initial, **options)
        form.draft_stamp = draft.stamp if draft else ""
        return form
    form = form_class(request.POST, **options)
    if is_autosave(request) or not form.is_valid():
        keep_draft(request, venue, key, form)
    return form


@CompiledQuery
def _draft(venue_id: int, key: str) -> QuerySet[Draft]:
    return Draft.objects.filter(venue=venue_id, key=key)


@transaction.atomic
def keep_draft(request: HttpRequest, venue: Venue, key: str, form: GradeForm) -> None:
    """Store what was typed. An autosave never replaces a draft that its page has not seen."""
    given = request.POST
    typed = {name: given[name][: 4 * MAX_TEXT].replace("\0", "") for name in form.fields if name in given}
    stamp = given["stamp"] if STAMP.fullmatch(given.get("stamp", "")) else f"{secrets.token_hex(8)}.0"
    saved = {"data": typed, "stamp": stamp}
    draft, created = Draft.objects.select_for_update().get_or_create(venue=venue, key=key, defaults=saved)
    form.draft_stamp = stamp
    if created:
        return
    if (
        is_autosave(request)
        and "seen" in given
        and not _has_seen(draft.stamp, [stamp, *given["seen"].split()])
    ):
        # A page's own saves can arrive out of order, which is no conflict.
        form.overtaken = draft.stamp.partition(".")[0] != stamp.partition(".")[0]
    else:
        Draft.objects.filter(pk=draft.pk).update(**saved)


def _has_seen(stamp: str, seen: list[str]) -> bool:
    """Whoever has seen one of a page's saves has seen its earlier ones."""
    if not (stored := STAMP.fullmatch(stamp)):
        return True
    known = filter(None, map(STAMP.fullmatch, seen))
    return any(each[1] == stored[1] and int(each[2]) >= int(stored[2]) for each in known)


def autosave_reply(form: GradeForm) -> HttpResponse:
    if form.overtaken:
        return refuse_autosave(
            "You have a newer draft in another tab or on another device. Reload to see it."
        )
    return HttpResponse(status=204)


def refuse_autosave(reason: str) -> HttpResponse:
    """The page shows the reason, and does not try again by itself."""
    return HttpResponse(reason, status=409, content_type="text/plain; charset=utf-8")


def is_autosave(request: HttpRequest) -> bool:
    return "autosave" in request.POST


def discard_draft(venue: Venue, key: str) -> None:
    Draft.objects.filter(venue=venue, key=key).delete()
