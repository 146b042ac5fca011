from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from desk.attention import notes
from desk.attention.cards import cards_of
from desk.attention.items import TO_DO
from desk.attention.jobs import bring_flags_up_to_date
from desk.attention.rows import bare_rows, entries_of
from desk.attention.work_list import WorkList
from inference.assessment.figures import figures_by_review
from inference.models.ranking import ReviewerEstimate
from inference.models.runs import Run
from inference.ranking.panels import panels_of
from inference.ranking.paper_filter import whole_number
from inference.ranking.views.papers import requested_ranking
from inference.staleness import latest_stale_reason
from venues.access import Viewer
from venues.guards import for_area_chairs

REVIEWS_A_PAGE = 9
MOST_LINKS = 20


@for_area_chairs
def paper_page(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    paper = get_object_or_404(viewer.papers(), pk=pk)
    job = bring_flags_up_to_date(viewer.venue)
    work = WorkList(viewer, [pk])
    ranking = work.ranking = requested_ranking(request, viewer)
    [whole] = bare_rows(work, [pk])
    numbers = whole.numbers
    number = numbers.get(whole_number(request.GET.get("review")) or 0, 1)
    page = Paginator(list(numbers), REVIEWS_A_PAGE).get_page(
        request.GET.get("page") or (number - 1) // REVIEWS_A_PAGE + 1
    )
    shown = list(page)
    cards, figures = cards_of(work, whole, shown), figures_by_review(viewer, shown)
    estimates = ReviewerEstimate.objects.filter(
        run=ranking.run if ranking else None, member__in=[card.review.reviewer_id or 0 for card in cards]
    )
    by_reviewer: dict[int | None, ReviewerEstimate] = {each.member_id: each for each in estimates}
    to_do = set(work.items.review[work.items.in_states(TO_DO)].tolist())
    context: dict[str, Any] = {
        "paper": paper,
        "whole": whole,
        "job": job,
        "page": page,
        "cards": [(c, figures.get(c.review.pk), by_reviewer.get(c.review.reviewer_id)) for c in cards],
        "about_the_paper": [entry for entry in entries_of(work, [(whole, None)]) if entry.item],
        "elsewhere": [(pk, n) for pk, n in numbers.items() if pk in to_do and pk not in shown][:MOST_LINKS],
        "notes": [(note, numbers.get(note.review_id or 0)) for note in whole.notes],
        "grades_stale": latest_stale_reason(viewer.venue, Run.Kind.ASSESSMENT),
        "ranking": ranking,
        "row": whole.ranked,
    }
    if ranking and whole.ranked:
        [context["panels"]] = panels_of(ranking, [whole.ranked], numbers)
    return render(request, "papers/paper.html", context)


@for_area_chairs
@require_POST
def add_note(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    notes.add_note(viewer, get_object_or_404(viewer.papers(), pk=pk), request.POST.get("text", ""))
    return _to_the_notes(viewer, pk)


@for_area_chairs
@require_POST
def remove_note(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    note = get_object_or_404(notes.visible_notes(viewer), pk=pk)
    notes.remove_note(viewer, note)
    messages.success(request, "The note is removed.")
    return _to_the_notes(viewer, note.paper_id)


def _to_the_notes(viewer: Viewer, paper_id: int) -> HttpResponse:
    return redirect(f"{reverse('ranking:paper', args=[viewer.venue.slug, paper_id])}#notes")
