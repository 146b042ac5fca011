from typing import Any

from django.core.management.base import CommandParser

from inference.ranking.selectors import RankedPaper, Ranking
from inference.ranking.services import check_slots
from inference.ranking.what_if import Changes, Exclusion, rank_without, require_ranking
from jobs.commands import PeerlensCommand, positive_int
from jobs.errors import UserError
from venues.access import Viewer
from venues.services import get_venue


class Command(PeerlensCommand):
    help = "Show which papers cross the line with other slots or without some reviews. The ranking stays."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("venue")
        parser.add_argument("--slots", type=positive_int, metavar="N", help="needs no sampling")
        parser.add_argument("--without-review", action="append", default=[], metavar="ID")
        parser.add_argument("--without-reviewer", action="append", default=[], metavar="ID")

    def handle(self, *args: Any, **given: Any) -> None:
        viewer = Viewer.operator(get_venue(given["venue"]))
        before, names = require_ranking(viewer), (given["without_review"], given["without_reviewer"])
        if given["slots"]:
            check_slots(viewer.venue, given["slots"])
        if stale := before.stale():
            self.warn(f"The ranking is out of date. {stale}")
        run = before.run
        if any(names):
            with self.progress() as progress:
                run = rank_without(viewer.venue, Exclusion.named(viewer, *names), progress)
        elif not given["slots"]:
            raise UserError("Give --slots, --without-review or --without-reviewer.")
        after = Ranking.of(viewer, run, given["slots"] or before.slots)
        changes = Changes(before, after)
        crossing = [change for change in changes.at(changes.places) if change.crossing]
        ids = dict(viewer.papers().values_list("pk", "external_id"))
        self.say(f"Papers that cross the line: {len(crossing):,}.")
        for change in crossing:
            by_chance = run != before.run and not change.beyond_noise
            self.say(
                f"{change.crossing:<4}{ids[change.before.paper]}: {_standing(change.before)} -> "
                f"{_standing(change.after)}{' (within sampling noise)' * by_chance}"
            )
        if after.failure():
            self.warn(after.failure())


def _standing(row: RankedPaper | None) -> str:
    return f"rank {row.rank}, {row.p_accept:.0%}" if row else "unranked"
