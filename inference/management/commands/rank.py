from dataclasses import fields
from typing import Any

from django.core.management.base import CommandParser

from inference.bopa.result import DEFAULT_TIME_LIMIT
from inference.bopa.standings import expected_wrong
from inference.ranking.inputs import counted_reviews
from inference.ranking.options import Method, Options
from inference.ranking.selectors import Ranking
from inference.ranking.services import check_slots, rank
from jobs.commands import PeerlensCommand, positive_int
from jobs.errors import UserError
from venues.access import Viewer
from venues.models import Venue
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


def check_slots_flag(venue: Venue, slots: int) -> None:
    try:
        check_slots(venue, slots)
    except UserError as error:
        raise UserError(f"{error} Lower --slots.") from None


class Command(PeerlensCommand):
    help = "Rank a venue's papers, with each one's likely ranks and its chance of a place."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("venue")
        parser.add_argument(
            "--slots", type=positive_int, required=True, metavar="N", help="places: papers to be accepted"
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
        parser.add_argument("--afresh", action="store_true", help="do not build on the last ranking")
        add_sampling_arguments(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        venue = get_venue(given["venue"])
        options = Options(**{field.name: given[field.name] for field in fields(Options)})
        if counted_reviews(venue).exists():  # or else `rank` says that there is nothing to rank
            check_slots_flag(venue, options.slots)
        with self.progress() as progress:
            run = rank(venue, options, progress, afresh=given["afresh"])
        ranking, found = Ranking.of(Viewer.operator(venue), run), run.diagnostics
        name = f"{venue.name}{' (simulated)' * venue.simulated}"
        self.say(f"Ranked {ranking.size:,} papers of {name} for {ranking.slots:,} places ({options.method}).")
        self.say(
            f"In the grey zone: {ranking.columns['grey'].sum():,}. "
            f"Decided otherwise by the mean score: {ranking.columns['disagrees'].sum():,}."
        )
        if borderline := ranking.borderline():
            self.say(
                "Papers that merit the accepting score: {1:,} (95%: {0:,} to {2:,}).".format(*borderline)
            )
        if run.started_at > run.finished_at:
            self.say("No score has changed, so the last ranking stands. --afresh samples it again.")
        elif found["started_warm"]:
            self.say("Few scores have changed, so it started from the last ranking. --afresh does not.")
        if ranking.precedent:
            names = ", ".join(earlier.name for earlier in ranking.precedent.venues)
            self.say(f"The chance of acceptance (p_decision) is learned from the decisions of {names}.")
        else:
            self.say(
                "With no earlier decisions to learn from, there is no chance of acceptance (p_decision)."
            )
        self.say(
            f"{'Converged' if found['converged'] else 'NOT CONVERGED'}. "
            f"Details: worst R-hat {found['worst_rhat']:.3f}, least ESS {found['least_ess']:,.0f}; "
            "unlimited reviews would move about "
            f"{expected_wrong(ranking.standings.p_accept):,.0f} papers in or out."
        )
        if unranked := len(ranking.unranked_ids()):
            self.warn(f"Papers left unranked, as they have no scored review: {unranked:,}.")
        for warning in filter(None, [*ranking.warnings(), ranking.failure()]):
            self.warn(warning)
