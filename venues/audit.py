from venues.access import Viewer
from venues.models import AuditEntry, Paper

Action = AuditEntry.Action


def record(viewer: Viewer, action: Action, detail: str, paper: Paper | None = None) -> None:
    """Add to the venue's audit log. Pass `paper` whenever `detail` is about one: conflicts then hide it."""
    AuditEntry.objects.create(
        venue=viewer.venue, actor=viewer.name, action=action, detail=detail, paper=paper
    )
