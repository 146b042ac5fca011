from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from django.db.models import Count, F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from desk.attention.jobs import bring_flags_up_to_date
from desk.changes import looks
from desk.changes.selectors import entries_since, findings_since, net_crossings, posts_since
from inference.flags.selectors import visible_flags
from inference.models.attention import Flag
from inference.models.runs import Run
from inference.staleness import latest_stale_reason
from venues import audit
from venues.access import Viewer
from venues.discussion import Rebuttals
from venues.guards import for_area_chairs
from venues.models import HistoryEntry, Post
from venues.paging import page_of

What = HistoryEntry.What
PERIODS = {"day": "In the last day", "week": "In the last week", "all": "Since the first import"}
DAYS = {"day": 1, "week": 7}
FIRST_FEW = 6


@dataclass
class Section:
    key: str
    title: str
    rows: Any
    count: int = 0


@for_area_chairs
def recent(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    assert viewer.member
    if request.method == "POST":
        looks.mark_seen(viewer.member)
        return redirect("changes:recent", viewer.venue.slug)
    job, period = bring_flags_up_to_date(viewer.venue), request.GET.get("period", "")
    if period in PERIODS:
        since = timezone.now() - timedelta(days=DAYS[period]) if period in DAYS else None
    else:
        period, since = "", looks.look(viewer.member)
    sections = _sections(viewer, since)
    chosen = next((each for each in sections if each.key == request.GET.get("show")), None)
    page = page_of(request, chosen.rows, count=chosen.count) if chosen else None
    for section in sections:
        section.rows = (
            list(page) if section is chosen and page else list(section.rows[: FIRST_FEW * (not chosen)])
        )
    _mark_those_after_a_rebuttal(next(each.rows for each in sections if each.key == "scores"))
    context = {
        "since": since,
        "period": period,
        "periods": PERIODS.items(),
        "sections": sections,
        "chosen": chosen,
        "page": page,
        "any_change": any(section.count for section in sections),
        "stale": latest_stale_reason(viewer.venue, Run.Kind.RANKING),
    }
    return _render(request, viewer, "changes/recent.html", context | {"job": job})


@for_area_chairs
def unanswered(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    job = bring_flags_up_to_date(viewer.venue)
    flags = _open_flags(viewer, Flag.Kind.UNANSWERED).select_related("review__reviewer")
    page = page_of(request, flags.order_by(F("review__reviewer").asc(nulls_last=True), "review"), size=100)
    if page:
        audit.record_identities_seen(viewer, "Opened the list of unanswered rebuttals")
    by_writer = [(writer, list(own)) for writer, own in groupby(page, lambda flag: flag.review.reviewer)]
    return _render(
        request, viewer, "changes/unanswered.html", {"job": job, "page": page, "by_writer": by_writer}
    )


@for_area_chairs
def unentered(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    job = bring_flags_up_to_date(viewer.venue)
    page = page_of(request, _open_flags(viewer, Flag.Kind.UNENTERED_SCORE).order_by("priority", "pk"))
    return _render(request, viewer, "changes/unentered.html", {"job": job, "page": page})


def _render(request: HttpRequest, viewer: Viewer, template: str, context: dict[str, Any]) -> HttpResponse:
    kinds = (Flag.Kind.UNANSWERED, Flag.Kind.UNENTERED_SCORE)
    owed = dict(_open_flags(viewer, *kinds).order_by().values_list("kind").annotate(Count("pk")))
    return render(request, template, context | {"owed": owed})


def _open_flags(viewer: Viewer, *kinds: Flag.Kind) -> QuerySet[Flag]:
    flags = visible_flags(viewer).filter(kind__in=kinds).exclude(state=Flag.State.DISMISSED)
    return flags.select_related("paper", "review")


def _sections(viewer: Viewer, since: datetime | None) -> list[Section]:
    entries = entries_since(viewer, since).order_by("-at", "pk")
    of_papers = [What.PAPER_ADDED, What.TITLE, What.STATUS, What.DECISION]
    findings = findings_since(viewer, since).exclude(state=Flag.State.DISMISSED).order_by("priority", "pk")
    sections = [
        Section("crossings", "Crossed the line", net_crossings(viewer, since)),
        Section("findings", "New findings", findings),
        Section("scores", "Changed scores", entries.filter(what=What.SCORE)),
        Section(
            "edits", "Edited reviews", entries.filter(what__in=[What.TEXT, What.REMARKS, What.CONFIDENCE])
        ),
        Section(
            "reviews",
            "New or removed reviews",
            entries.filter(what__in=[What.REVIEW_ADDED, What.REVIEW_REMOVED]),
        ),
        Section("posts", "New in the discussion", posts_since(viewer, since).order_by("-arrived_at", "-pk")),
        Section("papers", "Papers and decisions", entries.filter(what__in=of_papers)),
    ]
    for section in sections:
        section.count = len(section.rows) if isinstance(section.rows, list) else section.rows.count()
    return sections


def _mark_those_after_a_rebuttal(entries: list[Any]) -> None:
    rebuttals = Rebuttals(Post.objects.filter(paper__in={entry.paper_id for entry in entries}))
    for entry in entries:
        entry.after_rebuttal = (rebuttals.to(entry.paper_id, entry.review_id) or timezone.now()) <= entry.at
