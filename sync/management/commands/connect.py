import os
from argparse import ArgumentParser
from typing import Any

from jobs.errors import UserError
from sync.commands import SyncCommand
from sync.connecting import connect_and_sync
from sync.sessions import connection_of
from sync.systems import SYSTEMS
from venues.imports.arguments import choices_of, venue_or_new
from venues.models import Venue


class Command(SyncCommand):
    help = """Connect a venue to HotCRP or OpenReview and import it, creating the venue if it is new.

    The token is taken from HOTCRP_TOKEN or OPENREVIEW_TOKEN."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("venue", metavar="VENUE")
        parser.add_argument("system", choices=SYSTEMS)
        parser.add_argument("address", metavar="ADDRESS", help="of the conference's home page")
        parser.add_argument(
            "--every",
            metavar="MINUTES",
            type=int,
            help="how often a worker syncs; 0 for only when asked (default: as before, or else 60)",
        )
        parser.add_argument("--approve", action="store_true", help="import even a large removal of reviews")
        parser.add_argument("--simulated", action="store_true", help="label the venue as simulated")
        super().add_arguments(parser)

    def handle(self, **options: Any) -> None:
        system = SYSTEMS[options["system"]]
        if not (token := os.environ.get(system.token_variable)):
            raise UserError(f"Set {system.token_variable} to a chair's token for {system.name}.")
        venue = venue_or_new(options["venue"], simulated=options["simulated"])
        with self.progress() as progress:
            synced = connect_and_sync(
                venue,
                system.key,
                options["address"],
                token,
                options["every"],
                choices_of(options),
                progress,
                approve_removal=options["approve"],
                dry_run=options["dry_run"],
            )
        self.conclude(venue, synced, options)
        if not options["dry_run"]:
            if options["simulated"]:
                Venue.objects.filter(pk=venue.pk).update(simulated=True)
            minutes = connection_of(venue).every_minutes
            when = f"A worker syncs it every {minutes:,} minutes, and " if minutes else ""
            self.say(
                f"{venue} is connected to {system.name}. {when}`peerlens sync {venue.slug}` syncs it now."
            )
