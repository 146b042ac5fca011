from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from desk.attention import actions, report
from desk.attention.jobs import bring_flags_up_to_date
from desk.attention.marked import marked_review
from desk.attention.reading import reading_state, start_reading
from grading.grades import set_exclusion, visible_grades, with_unused_because
from grading.rubric import CRITERIA
from inference.assessment.concerns import reading_figures
from inference.assessment.figures import figures_by_review
from inference.assessment.selectors import review_panel
from inference.flags.selectors import visible_flags
from inference.models.attention import Flag
from inference.models.runs import Run
from inference.staleness import latest_stale_reason
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_area_chairs, for_chairs
from venues.mail import mail_warnings
from venues.models import Review
from venues.paging import page_of
from venues.search import tracks


@for_area_chairs
def attention(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    job = bring_flags_up_to_date(viewer.venue)
    query, kind = request.GET, request.GET.get("kind", "")
    flags = report.search_flags(
        viewer,
        state=query.get("state") or Flag.State.OPEN,
        words=query.get("q", "").strip(),
        track=query.get("track", ""),
        criterion=query.get("criterion", ""),
    )
    counts = report.count_kinds(flags)
    listed = counts.get(kind, 0)
    dissent = counts.pop(Flag.Kind.DISSENT, 0)
    total = sum(counts.values())
    context = {
        "job": job,
        "reading": reading_state(viewer),
        "stale_notices": report.stale_notices(viewer, counts),
        "page": page_of(
            request, report.with_subjects(report.of_kind(flags, kind)), 25, listed if kind else total
        ),
        "kind": kind,
        "kinds": [(Flag(kind=value), counts[value]) for value in Flag.Kind.values if value in counts],
        "total": total,
        "most": max(counts.values(), default=1),
        "dissent": dissent,
        "states": Flag.State.choices[1:],
        "criteria": [(key, key.capitalize()) for key in CRITERIA],
        "tracks": tracks(viewer),
        "has_reviews": viewer.reviews().exists(),
    }
    return render(request, "attention/report.html", context)


@for_area_chairs
@require_POST
def handle_flag(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    flag = get_object_or_404(visible_flags(viewer), pk=pk)
    if "reopen" in request.POST:
        actions.reopen(viewer, flag)
        messages.success(request, "Reopened.")
    elif "confirm" in request.POST:
        actions.confirm(viewer, flag)
        messages.success(request, "Confirmed. It is now listed under Confirmed.")
    else:
        actions.dismiss(viewer, flag)
        messages.success(request, "Dismissed. It comes back only if the review changes.")
    back = request.POST.get("back", "")
    if back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None):
        return redirect(back)
    return redirect("attention:report", viewer.venue.slug)


@for_chairs
@require_POST
def read_again(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return redirect("job", viewer.venue.slug, start_reading(viewer.venue).pk)


@for_area_chairs
def review_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    bring_flags_up_to_date(viewer.venue)
    query = request.GET
    reviews = report.search_reviews(
        viewer, query.get("q", "").strip(), query.get("track", ""), in_text="text" in query
    )
    page = page_of(
        request, report.with_flags(viewer, report.in_order(viewer, reviews, query.get("order", "")))
    )
    figures = figures_by_review(viewer, [review.pk for review in page])
    read = reading_figures(viewer, [review.pk for review in page])
    context = {
        "page": page,
        "rows": [
            (review, read[review.pk], figures.get(review.pk), viewer.sees_grades_of(review.pk))
            for review in page
        ],
        "stale": latest_stale_reason(viewer.venue, Run.Kind.ASSESSMENT),
        "tracks": tracks(viewer),
        "orders": [(name, label) for name, (label, _) in report.ORDERS.items()],
    }
    return render(request, "attention/reviews.html", context)


@for_area_chairs
def review_page(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    review = get_object_or_404(viewer.reviews().select_related("paper", "text", "remarks"), pk=pk)
    context: dict[str, object] = {"review": review}
    if "reveal" in request.POST:
        context["writer"] = actions.reveal_writer(viewer, review)
    elif "message" in request.POST:
        try:
            actions.request_revision(viewer, review, request.POST["message"])
        except UserError as error:
            context |= {"message": request.POST["message"], "message_error": str(error)}
        else:
            _report_request(request, review)
            return redirect(request.path)
    bring_flags_up_to_date(viewer.venue)
    grades = visible_grades(viewer).filter(review=review, current=True).select_related("grader")
    on_the_paper = visible_flags(viewer).filter(paper=review.paper).order_by("priority")
    flags = list(on_the_paper.filter(review=review) | on_the_paper.filter(review=None))
    context |= {
        "marked": marked_review(viewer, review, flags),
        "sees_grades": viewer.sees_grades_of(review.pk),
        "ratings": viewer.ratings_of(review),
        "flags": flags,
        "grades": with_unused_because(grades).order_by("overall", "pk"),
        "assessed": review_panel(review, viewer),
        "siblings": viewer.reviews().filter(paper=review.paper).order_by("pk"),
        "requests": review.revision_requests.order_by("-pk"),
    }
    return render(request, "attention/review.html", context)


@for_chairs
@require_POST
def exclude_grade(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    grade = get_object_or_404(visible_grades(viewer), pk=pk, current=True)
    reason = request.POST.get("reason", "").replace("\0", "").strip()
    if not reason and "restore" not in request.POST:
        raise UserError("Give a reason for excluding the grade.")
    set_exclusion(viewer, grade, reason)
    return redirect("attention:review", viewer.venue.slug, grade.review_id)


def _report_request(request: HttpRequest, review: Review) -> None:
    if review.reviewer and review.reviewer.email:
        messages.success(request, "The request is queued for mailing, and shows on the reviewer's page.")
        for warning in mail_warnings():
            messages.warning(request, warning)
    else:
        messages.warning(request, "This reviewer has no email, so the request shows only on their page.")
