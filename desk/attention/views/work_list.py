from collections import defaultdict
from html import escape

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_POST

from desk.attention import actions, choices, report, revisions, wording
from desk.attention.choices import Chosen
from desk.attention.jobs import bring_flags_up_to_date
from desk.attention.reading import reading_state, start_reading
from desk.attention.rows import choice_of, rows_of
from desk.attention.typed import typed_date
from desk.attention.views.replies import is_in_place, page_query, refusal, reply, summary, way_back
from desk.attention.work_filter import WorkFilter
from grading.rubric import CRITERIA, criterion_name
from inference.flags.selectors import visible_flags
from inference.ranking.paper_filter import area_chairs
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_area_chairs, for_chairs
from venues.mail import mail_warnings
from venues.paging import page_of
from venues.search import tracks

PAPERS_A_PAGE = 20


@for_area_chairs
def attention(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    job = bring_flags_up_to_date(viewer.venue)
    chosen = WorkFilter.parse(viewer, request.GET)
    page = page_of(request, chosen.papers, PAPERS_A_PAGE)
    context = summary(chosen, request.GET) | {
        "job": job,
        "reading": reading_state(viewer),
        "ranking": chosen.work.ranking,
        "stale_notices": report.stale_notices(viewer, chosen.count_kinds()),
        "page": page,
        "rows": rows_of(chosen.work, list(page), chosen.items),
        "total": len(chosen.items),
        "area_chairs": _area_chair_options(viewer, chosen.area_chair),
        "criteria": [(key, criterion_name(key)) for key in CRITERIA],
        "tracks": tracks(viewer),
        "has_reviews": viewer.reviews().exists(),
    }
    return render(request, "attention/report.html", context)


@for_area_chairs
@require_POST
def act(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    chosen = _chosen(request, viewer)
    try:
        said = choices.act(viewer, chosen, request.POST.get("action", ""))
    except UserError as error:
        if is_in_place(request):
            return refusal(request, str(error))
        raise
    if "everything" in request.POST and is_in_place(request):
        messages.success(request, said)
        return HttpResponse(headers={"HX-Refresh": "true"})
    return reply(request, viewer, chosen.paper_ids, said)


@for_area_chairs
@require_POST
def ask_many(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """First shows each wording once, with the reviews that would get it. Then sends them as edited."""
    if "message" in request.POST:
        return _send_requests(request, viewer)
    chosen, groups = _chosen(request, viewer), defaultdict(list)
    faults = {review: kinds for review, kinds in chosen.faults().items() if revisions.can_be_reached(review)}
    choices.require_few(faults)
    for review, kinds in faults.items():
        groups[wording.suggested_message(kinds)].append(review)
    context = {
        "groups": [
            (message, reviews, " ".join(choice_of(review.pk, []) for review in reviews))
            for message, reviews in groups.items()
        ],
        "count": len(faults),
        "left_out": len(chosen.reviews) - len(faults),
        "due": revisions.usual_due_date(),
        "back": way_back(request),
    }
    return render(request, "attention/ask_many.html", context)


@for_area_chairs
@require_POST
def handle_flag(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    flag = get_object_or_404(visible_flags(viewer), pk=pk)
    action = next((name for name in ("reopen", "confirm") if name in request.POST), "dismiss")
    state, _, verb = choices.VERDICTS[action]
    actions.set_state(viewer, [flag], state)
    return reply(request, viewer, [flag.paper_id], f"{verb}.")


@for_chairs
@require_POST
def read_again(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return redirect("job", viewer.venue.slug, start_reading(viewer.venue).pk)


def _area_chair_options(viewer: Viewer, chosen: int | None) -> str:
    """A template would take too long over the thousands of a large venue."""
    people = area_chairs(viewer).values_list("pk", "name", "email", "external_id")
    named = sorted((name or email or key, pk) for pk, name, email, key in people)
    option = '<option value="{}"{}>{}</option>'
    return mark_safe(
        "".join(option.format(pk, " selected" * (pk == chosen), escape(name)) for name, pk in named)
    )


def _chosen(request: HttpRequest, viewer: Viewer) -> Chosen:
    kind = request.POST.get("kind", "")
    if "everything" not in request.POST:
        return Chosen.parse(viewer, request.POST.getlist("chosen"), kind)
    items = WorkFilter.parse(viewer, page_query(request)).items
    if str(len(items)) != request.POST["everything"]:
        raise UserError("The list has changed since this page was loaded. Load it again, and choose afresh.")
    return Chosen.parse(viewer, (choice_of(item.review, item.flags) for item in items), kind)


@transaction.atomic
def _send_requests(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    due = typed_date(request.POST.get("due", ""))
    groups = zip(request.POST.getlist("message"), request.POST.getlist("reviews"), strict=False)
    messages_to = {
        review: message
        for message, reviews in groups
        for review in Chosen.parse(viewer, reviews.split()).reviews
    }
    choices.require_few(messages_to)
    for review, message in messages_to.items():
        revisions.request_revision(viewer, review, message, due)
    warnings = mail_warnings()
    if unmailed := sum(not (review.reviewer and review.reviewer.email) for review in messages_to):
        warnings.append(f"Reviewers without an email address see the request only on their page: {unmailed}.")
    count = len(messages_to)
    return reply(request, viewer, [], f"Asked for {count:,} revision{'s' * (count != 1)}.", warnings)
