from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db.models import Count

from inference.flags.refreshing import refresh_flags
from inference.flags.selectors import visible_flags
from inference.models.attention import Flag
from inference.reading.selectors import count_not_read, missing_encoder_notice
from inference.reading.services import read_venue
from jobs.commands import PeerlensCommand
from venues.access import Viewer
from venues.services import get_venue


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

    def handle(self, **options: Any) -> None:
        venue = get_venue(options["venue"])
        with self.progress() as progress:
            read_venue(venue, encoder=options["encoder"] != "none", progress=progress)
            refresh_flags(venue, progress)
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
