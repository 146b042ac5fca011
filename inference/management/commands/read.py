import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db.models import Count

from inference.flags.refreshing import refresh_flags
from inference.flags.selectors import visible_flags
from inference.models.attention import Flag
from inference.reading.processes import read_in_processes
from inference.reading.selectors import count_not_read, missing_encoder_notice
from inference.reading.services import read_venue
from inference.reading.texts import read_texts
from jobs.commands import PeerlensCommand, positive_int
from venues.access import Viewer
from venues.models import Venue
from venues.services import get_venue

MOST_PROCESSES = 3  # by default, since each loads a model of its own


class Command(PeerlensCommand):
    help = "Read the reviews that are new or edited, and flag what seems wrong with them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("venue", metavar="VENUE")
        parser.add_argument(
            "--encoder",
            choices=["minilm", "none"],
            default=settings.READER_ENCODER,
            help="none reads with the part that needs no download (default: %(default)s)",
        )
        parser.add_argument(
            "--processes",
            type=positive_int,
            default=min(os.cpu_count() or 1, MOST_PROCESSES),
            metavar="N",
            help=f"to share the reading (default: one for each core, up to {MOST_PROCESSES})",
        )
        parser.add_argument(
            "--share", action="store_true", help="only help another process or machine to read the texts"
        )

    def handle(self, **options: Any) -> None:
        venue, encoder = get_venue(options["venue"]), options["encoder"] != "none"
        with self.progress() as progress:
            if options["share"]:
                read_texts(venue, encoder=encoder, wait=False, progress=progress)
                return
            read_in_processes(venue, encoder=encoder, processes=options["processes"], progress=progress)
            read_venue(venue, encoder=encoder, progress=progress)
            refresh_flags(venue, progress)
        self._report(venue)

    def _report(self, venue: Venue) -> None:
        viewer = Viewer.operator(venue)
        not_read = count_not_read(viewer)
        found = visible_flags(viewer).filter(kind__in=Flag.FROM_READER).exclude(state=Flag.State.DISMISSED)
        counts = dict(found.order_by().values_list("kind").annotate(Count("review", distinct=True)))
        flagged = found.values("review").distinct().count()
        self.say(
            f"Reviews read: {viewer.reviews().count() - not_read.total():,}. With a finding: {flagged:,}."
        )
        for kind in Flag.Kind:
            if kind in counts:
                self.say(f"{counts[kind]:>8,}  {kind.label} ({kind})")
        for reason, count in not_read.most_common():
            self.say(f"{count:>8,}  Not read. {reason}")
        if counts:
            self.say(f"A model found these. `peerlens export {venue.slug} attention` gives its evidence.")
        if notice := missing_encoder_notice(venue):
            self.warn(notice)
