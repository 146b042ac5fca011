from argparse import ArgumentParser
from typing import Any

from sync.commands import SyncCommand, mailing_a_refusal
from sync.sessions import connection_of
from sync.syncing import preview_sync, sync
from venues.imports.arguments import choices_of
from venues.services import get_venue


class Command(SyncCommand):
    help = "Fetch a connected venue and merge what has changed. It never writes to the other side."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("venue", metavar="VENUE")
        parser.add_argument(
            "--approve", action="store_true", help="import even a new form, or a large removal of reviews"
        )
        super().add_arguments(parser)

    def handle(self, **options: Any) -> None:
        connection, choices = connection_of(get_venue(options["venue"])), choices_of(options)
        with self.progress() as progress, mailing_a_refusal():
            if options["dry_run"]:
                synced = preview_sync(connection, choices, progress)
            else:
                approve = options["approve"]
                synced = sync(connection, progress, choices, approve_form=approve, approve_removal=approve)
        self.conclude(connection.venue, synced, options)
