from argparse import ArgumentParser
from typing import Any

from desk.editions import delete_venue, deletion_warning, require_nothing_owed
from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from venues.access import Viewer
from venues.services import get_venue


class Command(PeerlensCommand):
    help = "Delete a venue with its reviews, grades, uploads, runs and cached vectors."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("venue", metavar="VENUE")
        parser.add_argument("--yes", action="store_true", help="confirm it; there is no undo")

    def handle(self, **options: Any) -> None:
        venue = get_venue(options["venue"])
        require_nothing_owed(venue)
        if warning := deletion_warning(Viewer.operator(venue)):
            self.warn(warning)
        if not options["yes"]:
            counts = f"{venue.reviews.count():,} reviews and {venue.grades.count():,} grades"
            raise UserError(f"This would delete {counts} for good. Add --yes to go ahead.")
        with self.progress() as progress:
            delete_venue(venue, progress)
        self.say(f"Deleted {options['venue']}.")
