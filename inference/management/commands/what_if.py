from typing import Any

from django.core.management.base import CommandParser

from inference.management.commands.rank import check_slots_flag
from inference.ranking.selectors import RankedPaper, Ranking
from inference.ranking.what_if import Change, Changes, Exclusion, rank_without, require_ranking
from jobs.commands import PeerlensCommand, positive_int
from jobs.errors import UserError
from venues.access import Viewer
from venues.services import get_venue


class Command(PeerlensCommand):
    help = "Show what changes with another number of places, or without some reviews. The ranking stays."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("venue")
        parser.add_argument("--slots", type=positive_int, metavar="N", help="places; needs no sampling")
        parser.add_argument("--without-review", action="append", default=[], metavar="ID")
        parser.add_argument(
            "--without-reviewer", action="append", default=[], metavar="ID", help="or an email or a name"
        )
        parser.add_argument("--all", action="store_true", help="also list the papers that swap by chance")

    def handle(self, *args: Any, **given: Any) -> None:
        viewer = Viewer.operator(get_venue(given["venue"]))
        before, names = require_ranking(viewer), (given["without_review"], given["without_reviewer"])
        if given["slots"]:
            check_slots_flag(viewer.venue, given["slots"])
        if stale := before.stale():
            self.warn(f"The ranking is out of date. {stale}")
        run = before.run
        if any(names):
            with self.progress() as progress:
                run = rank_without(viewer.venue, Exclusion.named(viewer, *names), progress)
        elif not given["slots"]:
            raise UserError("Give --slots, --without-review or --without-reviewer.")
        after = Ranking.of(viewer, run, given["slots"] or before.slots)
        changes, self.ids = Changes(before, after), dict(viewer.papers().values_list("pk", "external_id"))
        notable = changes.at(changes.notable)
        if own := [change for change in notable if change.in_question]:
            self._list(f"The paper{'s' * (len(own) > 1)} in question, with rank and chance on merit:", own)
        others = [change for change in notable if change.crossing and not change.in_question]
        self._list(
            f"{'Other papers' if own else 'Papers'} that gain or lose a place: {len(others):,}.", others
        )
        if count := len(changes.noise):
            heading = f"Papers that swap sides by sampling noise alone: {count:,}."
            if given["all"]:
                self._list(heading, changes.at(changes.noise))
            else:
                self.say(f"{heading} --all lists them.")
        if after.failure():
            self.warn(after.failure())

    def _list(self, heading: str, changes: list[Change]) -> None:
        self.say(heading)
        for change in changes:
            self.say(
                f"{change.crossing:<4}{self.ids[change.before.paper]}: {_standing(change.before)} -> "
                f"{_standing(change.after)}{' (within sampling noise)' * (not change.beyond_noise)}"
            )


def _standing(row: RankedPaper | None) -> str:
    return f"rank {row.rank}, {row.p_accept:.0%}" if row else "unranked"
