"""What the decision control and the recommendation form post to. Both work without JavaScript too."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from desk.meeting.choices import changes_since, choose
from desk.meeting.places import places_for
from desk.meeting.recommendations import ChangedMeanwhile, recommend, recommendation_of, version_of
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_area_chairs, for_chairs
from venues.models import Paper

Update = tuple[Paper, str, str]  # with what to say under its control, and in which tone


def save_choices(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    chosen, seen = _by_paper(request, "paper-"), _by_paper(request, "was-")
    updates: list[Update] = []
    for paper in viewer.papers().filter(pk__in=chosen):
        was = seen.get(paper.pk)
        if chosen[paper.pk] == was:
            continue
        try:
            replaced = choose(viewer, paper, chosen[paper.pk], was)
            updates.append((paper, f"Saved. {replaced}".strip(), "told" if replaced else "saved"))
        except UserError as error:
            paper.refresh_from_db()
            updates.append((paper, str(error), "told"))
    if request.headers.get("HX-Request"):
        return _updated_controls(request, viewer, updates)
    for _, said, tone in updates:
        (messages.success if tone == "saved" else messages.warning)(request, said)
    return _back(request, request.get_full_path())


@for_chairs
@require_POST
def changes(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """It changes nothing, and is a POST because it carries every choice on the page."""
    changed = changes_since(viewer, _by_paper(request, "was-"))
    updates = [(paper, said, "told" if said else "quiet") for paper, said in changed]
    return _updated_controls(request, viewer, updates)


@for_area_chairs
@require_POST
def save_recommendation(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    paper, posted = get_object_or_404(viewer.papers(), pk=pk), request.POST
    version = posted.get("version")
    state: dict[str, Any]
    try:
        saved = recommend(viewer, paper, posted.get("verdict", ""), posted.get("note", ""), version)
        state = {"said": "Saved.", "tone": "saved", "version": version_of(saved)}
    except UserError as error:
        state = {"said": f"Not saved. {error}", "tone": "told", "version": version}
        if isinstance(error, ChangedMeanwhile):
            theirs = recommendation_of(paper)
            state |= {"recommendation": theirs, "theirs": version_of(theirs)}
    if request.headers.get("HX-Request"):
        return render(request, "meeting/recommendation_state.html", state)
    if state["tone"] == "told":
        raise UserError(state["said"])  # a page of its own, so that going back finds the note as typed
    messages.success(request, state["said"])
    return _back(request, reverse("meeting:recommendations", args=[viewer.venue.slug]))


def _updated_controls(request: HttpRequest, viewer: Viewer, updates: list[Update]) -> HttpResponse:
    places = places_for(viewer) if "with_places" in request.POST else None
    return render(request, "meeting/decision_updates.html", {"updates": updates, "places": places})


def _by_paper(request: HttpRequest, prefix: str) -> dict[int, str]:
    return {
        int(pk): value
        for name, value in request.POST.dict().items()
        if name.startswith(prefix) and (pk := name.removeprefix(prefix)).isdecimal() and len(pk) < 19
    }


def _back(request: HttpRequest, otherwise: str) -> HttpResponse:
    came_from = request.headers.get("Referer", "")
    return redirect(
        came_from if url_has_allowed_host_and_scheme(came_from, request.get_host()) else otherwise
    )
