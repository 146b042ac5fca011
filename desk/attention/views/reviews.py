from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from desk.attention import actions, notes, report, revisions
from desk.attention.cards import card_of
from desk.attention.jobs import bring_flags_up_to_date
from desk.attention.typed import typed_date
from desk.attention.views.replies import is_in_place, refusal, reply
from grading.grades import set_exclusion, visible_grades, with_unused_because
from inference.assessment.concerns import reading_figures
from inference.assessment.figures import figures_by_review
from inference.assessment.selectors import review_panel
from inference.models.runs import Run
from inference.staleness import latest_stale_reason
from jobs.errors import UserError
from venues import set_aside
from venues.access import Viewer
from venues.guards import for_area_chairs, for_chairs
from venues.mail import mail_warnings
from venues.models import Review
from venues.paging import page_of
from venues.search import tracks


@for_area_chairs
def review_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    bring_flags_up_to_date(viewer.venue)
    query = request.GET
    reviews = report.search_reviews(
        viewer,
        query.get("q", "").strip(),
        query.get("track", ""),
        in_text="text" in query,
        inside_words=False,
        reviewer=query.get("by", "").strip(),
    )
    ids = report.ids_in_order(viewer, reviews, query.get("order", ""))
    page = page_of(request, list(ids) if "text" in query else ids)  # a count would search the texts again
    shown = report.with_flags(viewer, viewer.reviews()).in_bulk(list(page))
    figures, read = figures_by_review(viewer, list(shown)), reading_figures(viewer, list(shown))
    context = {
        "page": page,
        "rows": [
            (shown[pk], read[pk], figures.get(pk), viewer.sees_grades_of(pk)) for pk in page if pk in shown
        ],
        "stale": latest_stale_reason(viewer.venue, Run.Kind.ASSESSMENT),
        "tracks": tracks(viewer),
        "orders": [(name, label) for name, (label, _) in report.ORDERS.items()],
    }
    return render(request, "attention/reviews.html", context)


@for_area_chairs
def review_page(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    review = get_object_or_404(viewer.reviews().select_related("paper", "text"), pk=pk)
    context: dict[str, object] = {"review": review}
    if "reveal" in request.POST:
        context["writer"] = actions.reveal_writer(viewer, review)
    elif "message" in request.POST:
        try:
            said, warnings = _ask(request, viewer, review)
        except UserError as error:
            context |= {"message": request.POST["message"], "message_error": str(error), "show": "revise"}
        else:
            return reply(request, viewer, [], said, warnings, request.path)
    bring_flags_up_to_date(viewer.venue)
    grades = visible_grades(viewer).filter(review=review, current=True).select_related("grader")
    whole, card = card_of(viewer, review)
    context = {
        "whole": whole,
        "card": card,
        "ranking_stale": latest_stale_reason(viewer.venue, Run.Kind.RANKING),
        "show": request.GET.get("show"),
        "sees_grades": viewer.sees_grades_of(review.pk),
        "ratings": viewer.ratings_of(review),
        "grades": with_unused_because(grades).order_by("overall", "pk"),
        "assessed": review_panel(review, viewer),
        "earlier_requests": review.revision_requests.exclude(pk=getattr(card.entry.request, "pk", 0)),
    } | context
    return render(request, "attention/review.html", context)


@for_area_chairs
def drawer(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """A review's text and forms, which open under its item in the work list."""
    _, card = card_of(viewer, get_object_or_404(viewer.reviews(), pk=pk))
    return render(request, "attention/drawer.html", {"card": card, "show": request.GET.get("show")})


@for_area_chairs
@require_POST
def act_on_review(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    review = get_object_or_404(viewer.reviews(), pk=pk)
    try:
        said, warnings = _act(request, viewer, review)
    except UserError as error:
        if is_in_place(request):
            return refusal(request, str(error))
        raise
    return reply(request, viewer, [review.paper_id], said, warnings)


@for_chairs
@require_POST
def exclude_grade(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    grade = get_object_or_404(visible_grades(viewer), pk=pk, current=True)
    reason = request.POST.get("reason", "").replace("\0", "").strip()
    if not reason and "restore" not in request.POST:
        raise UserError("Give a reason for excluding the grade.")
    set_exclusion(viewer, grade, reason)
    return redirect("attention:review", viewer.venue.slug, grade.review_id)


def _act(request: HttpRequest, viewer: Viewer, review: Review) -> tuple[str, list[str]]:
    """What was done, and any warnings."""
    text = request.POST.get("text", "").replace("\0", "")
    match request.POST.get("action"):
        case "revise":
            return _ask(request, viewer, review)
        case "set-aside":
            set_aside.set_score_aside(viewer, review.pk, text)
            return "The score is set aside. The next ranking will leave it out.", []
        case "restore":
            set_aside.restore_score(viewer, review.pk)
            return "The score counts again.", []
        case "flag":
            actions.raise_flag(viewer, review, text)
            return "Flagged. It is now on the work list.", []
        case "note":
            notes.add_note(viewer, review.paper, text, review)
            return "The note is saved.", []
        case "excellent":
            notes.mark_excellent(viewer, review)
            return "Marked as excellent.", []
        case "not-excellent":
            notes.mark_excellent(viewer, review, False)
            return "The mark is removed.", []
    raise UserError("Choose what to do with this review.")


def _ask(request: HttpRequest, viewer: Viewer, review: Review) -> tuple[str, list[str]]:
    due = typed_date(request.POST.get("due", ""))
    asked = revisions.request_revision(viewer, review, request.POST.get("message", ""), due)
    if not (review.reviewer and review.reviewer.email):
        return "Asked.", ["This reviewer has no email, so the request shows only on their page."]
    what = "reminder" if asked.reminded_at else "request"
    return f"The {what} is queued for mailing, and shows on the reviewer's pages.", mail_warnings()
