from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowd.peers.views.feedback import ratings_context
from desk.own_reviews import advice, replies
from desk.own_reviews.leniency import leniency_of
from desk.own_reviews.links import guest_links
from desk.own_reviews.page import with_news
from desk.own_reviews.selectors import own_reviews
from desk.reviewers import thanks
from jobs.errors import UserError
from venues.access import Viewer
from venues.downloads import attachment
from venues.guards import for_chairs, for_committee
from venues.paging import page_of
from venues.table_writers import write_csv


@for_committee
def own_page(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return _page(request, viewer)


def _page(request: HttpRequest, viewer: Viewer, **refused: object) -> HttpResponse:
    reviews = list(own_reviews(viewer))
    context = {
        "page": page_of(request, with_news(viewer, reviews), 30),
        "leniency": leniency_of(viewer, reviews),
        "thanks": thanks.thanks_for(viewer),
        "refused": refused,
    }
    return render(request, "own_reviews/page.html", context | ratings_context(viewer))


@for_committee
@require_POST
def answer(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """To a remark if the form names one, and otherwise to the request."""
    review = get_object_or_404(own_reviews(viewer), pk=pk)
    text, remark = request.POST.get("text", ""), request.POST.get("remark", "")[:18]
    try:
        if remark:
            advice.dispute(viewer, review, int(remark) if remark.isdecimal() else 0, text)
        else:
            replies.reply_to_request(review, text)
    except UserError as error:
        return _page(request, viewer, reason=str(error), text=text)
    messages.success(request, f"Thank you. The chairs see it beside the {'remark' if remark else 'request'}.")
    return redirect(f"{reverse('own_reviews:page', args=[viewer.venue.slug])}#review-{review.pk}")


@for_committee
@require_POST
def listing(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    name = request.POST.get("name", "") if "agree" in request.POST else None
    thanks.set_listed_name(viewer, name)
    messages.success(request, "Your name will not be listed." if name is None else "Your name may be listed.")
    return redirect("own_reviews:page", viewer.venue.slug)


@for_committee
def certificate(request: HttpRequest, viewer: Viewer) -> FileResponse:
    if (theirs := thanks.thanks_for(viewer)) is None:
        raise Http404
    return thanks.certificate_download(theirs)


@for_chairs
@require_POST
def links(request: HttpRequest, viewer: Viewer) -> FileResponse:
    table = guest_links(viewer)
    return attachment(f"{viewer.venue.slug}-reviewer-links.csv", lambda file: write_csv(table, file))
