from dataclasses import fields
from typing import Any

from django.core.management.base import CommandParser

from inference.bopa.result import DEFAULT_TIME_LIMIT
from inference.bopa.standings import expected_wrong
from inference.ranking.options import Method, Options
from inference.ranking.selectors import Ranking
from inference.ranking.services import rank
from jobs.commands import PeerlensCommand, positive_int
from venues.access import Viewer
from venues.services import get_venue


def add_sampling_arguments(parser: CommandParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument(
        "--time-limit",
        type=float,
        default=DEFAULT_TIME_LIMIT,
        metavar="SECONDS",
        help="when to stop sampling if it has not converged (default: %(default)g)",
    )


class Command(PeerlensCommand):
    help = "Rank a venue's papers, with each one's likely ranks and its chance to make the slots."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("venue")
        parser.add_argument(
            "--slots", type=positive_int, required=True, metavar="N", help="papers that the venue will accept"
        )
        parser.add_argument("--method", choices=Method.values, default=Method.CALIBRATED.value)
        parser.add_argument(
            "--reliability",
            action="store_true",
            help="let BOPA learn it for each reviewer, as calibrated does",
        )
        parser.add_argument(
            "--weight-by-grades", action="store_true", help="count each review by its assessed quality"
        )
        add_sampling_arguments(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        venue = get_venue(given["venue"])
        options = Options(**{field.name: given[field.name] for field in fields(Options)})
        with self.progress() as progress:
            run = rank(venue, options, progress)
        ranking, found = Ranking.of(Viewer.operator(venue), run), run.diagnostics
        name = f"{venue.name}{' (simulated)' * venue.simulated}"
        self.say(f"Ranked {ranking.size:,} papers of {name} for {ranking.slots:,} slots ({options.method}).")
        self.say(
            f"{'Converged' if found['converged'] else 'NOT CONVERGED'}: "
            f"worst R-hat {found['worst_rhat']:.3f}, least ESS {found['least_ess']:,.0f}."
        )
        self.say(
            f"In the grey zone: {ranking.columns['grey'].sum():,}. "
            f"On the other side of the line by mean score: {ranking.columns['disagrees'].sum():,}. "
            f"Expected wrong decisions: {expected_wrong(ranking.standings.p_accept):,.1f}."
        )
        if borderline := ranking.borderline():
            self.say("Papers above the reviewers' cut: {1:,} (95%: {0:,} to {2:,}).".format(*borderline))
        if unranked := len(ranking.unranked_ids()):
            self.warn(f"Papers left unranked, as they have no scored review: {unranked:,}.")
        for warning in filter(None, [*ranking.warnings(), ranking.failure()]):
            self.warn(warning)
