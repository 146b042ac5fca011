from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from desk.area_chairs import digests
from desk.area_chairs.jobs import DAILY_HOUR, start_digests
from desk.area_chairs.workloads import workloads
from desk.attention.jobs import bring_flags_up_to_date
from inference.ranking.paper_filter import area_chairs
from venues.access import Viewer
from venues.guards import for_chairs
from venues.mail import mail_warnings
from venues.paging import page_of

COUNTS = "open", "overdue", "waiting", "handled"
# The preview looks among so many of the busiest for one who has news.
TRIED_FOR_A_PREVIEW = 3


@for_chairs
def table(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    job = bring_flags_up_to_date(viewer.venue)
    found, words = workloads(viewer), request.GET.get("q", "").strip().casefold()
    rows = [row for row in found.rows if words in f"{row.member.name} {row.member.email}".casefold()]
    context = {
        "job": job,
        "page": page_of(request, rows, 100),
        "has_area_chairs": bool(found.rows),
        "totals": {name: sum(getattr(row, name) for row in found.rows) for name in COUNTS},
        "most": max([1, *(row.items for row in found.rows)]),
        "unassigned": found.unassigned,
        "settings": digests.digest_settings(viewer.venue),
    }
    return render(request, "area_chairs/table.html", context)


@for_chairs
def digests_page(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        introduction = request.POST.get("introduction", "")
        digests.change_settings(viewer, daily="daily" in request.POST, introduction=introduction)
        if "send" in request.POST:
            return redirect("job", viewer.venue.slug, start_digests(viewer).pk)
        messages.success(request, "Saved.")
        return redirect(request.path)
    bring_flags_up_to_date(viewer.venue)
    digest = None
    for row in workloads(viewer).rows[:TRIED_FOR_A_PREVIEW]:
        tried = digests.digest_for(viewer, row.member)
        digest = tried if tried.news or digest is None else digest
        if tried.news:
            break
    context = {
        "digest": digest,
        "settings": digests.digest_settings(viewer.venue),
        "hour": DAILY_HOUR,
        "warnings": mail_warnings(),
    }
    return render(request, "area_chairs/digests.html", context)


@for_chairs
def digest_page(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    member = get_object_or_404(area_chairs(viewer), pk=pk)
    bring_flags_up_to_date(viewer.venue)
    if request.method == "POST":
        digests.send_digest(viewer, member)
        messages.success(request, f"The digest for {member} is in the outbox.")
        return redirect("area_chairs:table", viewer.venue.slug)
    context = {"digest": digests.digest_for(viewer, member), "warnings": mail_warnings()}
    return render(request, "area_chairs/digest.html", context)
