"""Work that higher packages start once an import has been stored."""

from collections.abc import Callable

from venues.access import Viewer

Followup = Callable[[Viewer], object]

followups: list[Followup] = []


def follows_import(followup: Followup) -> Followup:
    """Register it in one of the `JOB_MODULES`. It shares the import's transaction, so it must be brief."""
    followups.append(followup)
    return followup
