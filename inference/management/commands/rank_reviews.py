from typing import Any

import numpy as np
from django.core.management.base import CommandParser

from inference.management.commands.rank import add_sampling_arguments
from inference.ranking.reviews import rank_reviews, review_ranking_for
from inference.ranking.store import convergence_failure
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
        ranking = review_ranking_for(Viewer.operator(venue))
        size = ranking.size if ranking else 0
        rows = ranking.reviews(np.arange(size)[:-11:-1]) if ranking else []
        names = dict(
            venue.reviews.filter(pk__in=[row.review for row in rows]).values_list("pk", "external_id")
        )
        self.say(f"Ranked {size:,} graded reviews. The lowest:")
        for row in rows:
            self.say(f"  {names[row.review]}: rank {row.rank} (90%: {row.rank_lo} to {row.rank_hi})")
        if failure := convergence_failure(run):
            self.warn(failure)
