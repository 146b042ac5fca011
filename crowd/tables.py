"""A batch's lists, for spreadsheets."""

import io

from crowd import ledger
from crowd.channels.link import OpenLink, access_code, address, completion_code
from crowd.models import Batch, Link
from crowd.visibility import visible_assignments
from inference.exports.table import Table
from inference.exports.writers import write_csv
from venues.access import Viewer
from venues.table_writers import write_csv
from venues.tables import Table


def as_csv(table: Table) -> str:
    written = io.BytesIO()
    write_csv(table, written)
    return written.getvalue().decode()


def owed(channel: OpenLink) -> Table:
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
    lines = ledger.payments(batch).filter(assignment__in=visible_assignments(viewer, batch))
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
        for line in lines.select_related("assignment")
    ]
    return Table(["worker", "assignment", "kind", "state", "amount", "fee", "currency", "confirmed_at"], rows)
