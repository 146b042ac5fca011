"""What `connect`, `sync` and `push` share."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from desk.refreshing import refresh_now
from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from sync.errors import TokenRefused
from sync.syncing import Synced
from venues.imports.arguments import add_choices
from venues.imports.report import report
from venues.models import Venue
from venues.outbox.sending import send_due_mail


class SyncCommand(PeerlensCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add_choices(parser)
        parser.add_argument(
            "--no-refresh", action="store_true", help="leave reading, assessing and ranking again to a worker"
        )

    def conclude(self, venue: Venue, synced: Synced, options: dict[str, Any]) -> None:
        """Say what the fetch brought, and refresh the results if it changed anything."""
        preview = synced.preview
        self.say(report(preview, with_sample=options["dry_run"]))
        for warning in synced.warnings:
            self.warn(warning)
        if preview["problem"]:
            raise UserError(f"{preview['problem']} Nothing was imported.")
        if options["dry_run"]:
            self.say("This was a dry run: nothing was stored.")
        elif synced.held_because:
            raise UserError(
                f"Nothing was imported, and the sync waits for a chair. {synced.held_because} If the changes "
                "above are right, run this again with --approve, or preview them on the Connection page."
            )
        elif preview["stored"] and not options["no_refresh"]:
            with self.progress() as progress:
                lines = refresh_now(venue, progress)
            for line in lines:
                self.say(line)


@contextmanager
def mailing_a_refusal() -> Iterator[None]:
    """The chairs' mail about a token must leave even where no worker runs."""
    try:
        yield
    except TokenRefused:
        send_due_mail()
        raise
