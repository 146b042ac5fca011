"""A batch's lists, for spreadsheets."""

import io

from crowd.channels.link import OpenLink, access_code, address, completion_code
from crowd.models import Batch, Link
from crowd.visibility import require_sees_workers, visible_payments
from venues.access import Viewer
from venues.table_writers import write_csv
from venues.tables import Table


def as_csv(table: Table) -> str:
    written = io.BytesIO()
    write_csv(table, written)
    return written.getvalue().decode()


def owed(channel: OpenLink, viewer: Viewer | None = None) -> Table:
    """With no viewer, it is the operator's list."""
    if viewer:
        require_sees_workers(viewer, channel.batch)
    columns = ["participant", "access_code", "completion_code", "finished", "grades"]
    rows = [
        [
            account.assignment.worker,
            account.assignment.external_id if channel.batch.reward else "",
            completion_code(account.assignment),
            "yes" if account.assignment.finished_at else "no",
            account.assignment.graded,
            *(f"{amount:.2f}" for amount in (account.earned, account.bonus, account.paid, account.owed)),
            channel.batch.currency,
        ]
        for account in channel.accounts()
    ]
    return Table([*columns, "earned", "bonus", "paid", "owed", "currency"], rows)


def codes(links: list[Link]) -> Table:
    rows = []
    for link in links:
        used, url = set(link.assignments.values_list("external_id", flat=True)), address(link)
        every = (access_code(link, number) for number in range(1, link.cap + 1))
        rows += [[code, f"{url}?code={code}", "yes" if code in used else "no"] for code in every]
    return Table(["access_code", "address", "used"], rows)


def payments(viewer: Viewer, batch: Batch) -> Table:
    rows = [
        [
            line.assignment.worker,
            line.assignment.external_id,
            line.kind,
            line.state,
            f"{line.amount:.2f}",
            f"{line.fee:.2f}",
            batch.currency,
            line.confirmed_at.isoformat(timespec="seconds") if line.confirmed_at else "",
        ]
        for line in visible_payments(viewer, batch)
    ]
    return Table(["worker", "assignment", "kind", "state", "amount", "fee", "currency", "confirmed_at"], rows)
