from collections.abc import Mapping
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from venues.access import Viewer
from venues.bulk import insert_rows
from venues.models import AuditEntry, Paper

Action = AuditEntry.Action


def record(viewer: Viewer, action: Action, detail: str, paper: Paper | None = None) -> None:
    """Add to the venue's audit log. Pass `paper` whenever `detail` is about one: conflicts then hide it."""
    AuditEntry.objects.create(
        venue=viewer.venue, actor=viewer.name, action=action, detail=detail, paper=paper
    )


def record_for_papers(viewer: Viewer, action: Action, details: Mapping[int, str]) -> None:
    """`record` for any number of papers, by primary key."""
    rows = ([viewer.venue.pk, viewer.name, action.value, detail, pk] for pk, detail in details.items())
    insert_rows(AuditEntry, ["venue", "actor", "action", "detail", "paper"], rows)


def entries(viewer: Viewer, words: str = "", action: str = "") -> QuerySet[AuditEntry]:
    log = AuditEntry.objects.filter(venue=viewer.venue).exclude(paper_id__in=viewer.conflicted_paper_ids)
    if words:
        log = log.filter(Q(actor__icontains=words) | Q(detail__icontains=words))
    return (log.filter(action=action) if action else log).order_by("-pk")


def record_identities_seen(viewer: Viewer, detail: str) -> None:
    """Record that a list of identities was seen: once an hour, or paging would drown the log."""
    recent = entries(viewer, action=Action.SAW_IDENTITIES).filter(at__gt=timezone.now() - timedelta(hours=1))
    if not recent.filter(actor=viewer.name, detail=detail).exists():
        record(viewer, Action.SAW_IDENTITIES, detail)
