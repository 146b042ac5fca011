from typing import Any

from django.core.management.base import CommandParser

from inference.management.commands.rank import add_sampling_arguments
from inference.ranking.reviews import rank_reviews
from inference.ranking.store import convergence_failure
from inference.ranking.tables import review_ranking_table
from jobs.commands import PeerlensCommand
from venues.access import Viewer
from venues.services import get_venue


class Command(PeerlensCommand):
    help = "Rank a venue's graded reviews with BOPA, from the order in which each grader put them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("venue")
        add_sampling_arguments(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        venue = get_venue(given["venue"])
        with self.progress() as progress:
            run = rank_reviews(venue, given["seed"], given["time_limit"], progress)
        rows = list(review_ranking_table(Viewer.operator(venue)).rows)
        self.say(f"Ranked {len(rows):,} graded reviews. The lowest:")
        for review, rank, _, low, high, *_ in rows[:-11:-1]:
            self.say(f"  {review}: rank {rank} (90%: {low} to {high})")
        if failure := convergence_failure(run):
            self.warn(failure)
