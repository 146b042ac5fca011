from desk.changes.selectors import ChangeRow, Changes
from inference.flags.refreshing import refresh_flags
from venues.access import Viewer
from venues.tables import Table


def changes_table(viewer: Viewer) -> Table:
    refresh_flags(viewer.venue)
    return Table(
        ChangeRow._fields, ((at.isoformat(timespec="seconds"), *rest) for at, *rest in Changes(viewer))
    )
