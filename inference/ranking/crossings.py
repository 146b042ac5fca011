"""Notes the papers that a new ranking puts on the other side of the line, by more than sampling noise."""

import math
from typing import NamedTuple

from django.utils import timezone

from inference.bopa.standings import Standings
from inference.models.ranking import LineSides
from inference.models.runs import Run
from inference.ranking.store import load_standings
from venues.bulk import CHUNK_SIZE
from venues.models import HistoryEntry, Venue

ABOVE, BELOW = "above the line", "below the line"
# In standard errors of the difference. Dozens of papers stand near the line, and each is tested at each run.
NOISE = 4
LEAST_CHANGE = 0.05
MODEL_SETTINGS = ("method", "reliability", "weight_by_grades")


class Side(NamedTuple):
    above: bool
    chance: float
    variance: float  # of the chance, from sampling alone


def note_crossings(run: Run, standings: Standings, previous: Run | None) -> None:
    """Call in the run's transaction, while the previous ranking's results are still stored.

    A paper that slips across by less than the noise is compared next time with where it last clearly stood,
    so that small steps add up. A change of method or of places is the chair's own doing, and is not noted.
    """
    venue = run.venue
    keys = dict(venue.papers.values_list("pk", "external_id"))
    now = _sides(standings, keys)
    stored = LineSides.objects.filter(venue=venue, places=standings.slots).first()
    before: dict[str, Side] = {}
    if previous and all(previous.settings.get(name) == run.settings.get(name) for name in MODEL_SETTINGS):
        if stored:
            before = {key: Side(*side) for key, side in stored.sides.items()}
        else:
            before = _sides(load_standings(previous).with_slots(standings.slots), keys)
    same_scores = previous is not None and previous.fingerprint == run.fingerprint
    moved = [key for key, side in now.items() if key in before and before[key].above != side.above]
    crossed = [key for key in moved if not same_scores and beyond_noise(before[key], now[key])]
    sides = now | {key: before[key] for key in set(moved).difference(crossed)}
    LineSides.objects.update_or_create(venue=venue, defaults={"places": standings.slots, "sides": sides})
    _record(venue, {key: (before[key], now[key]) for key in crossed}, {key: pk for pk, key in keys.items()})


def beyond_noise(before: Side, after: Side) -> bool:
    change = (after.chance - before.chance) * (1 if after.above else -1)
    return change > max(LEAST_CHANGE, NOISE * math.sqrt(before.variance + after.variance))


def _sides(standings: Standings, keys: dict[int, str]) -> dict[str, Side]:
    rows = zip(standings.paper.tolist(), standings.p_accept.tolist(), standings.ess.tolist(), strict=True)
    return {
        keys[paper]: Side(
            place < standings.slots, round(chance, 4), chance * (1 - chance) / (ess if ess > 1 else 1)
        )
        for place, (paper, chance, ess) in enumerate(rows)
        if paper in keys
    }


def _record(venue: Venue, crossed: dict[str, tuple[Side, Side]], pks: dict[str, int]) -> None:
    def in_words(side: Side) -> str:
        return f"{ABOVE if side.above else BELOW} ({side.chance:.0%})"

    now, what = timezone.now(), HistoryEntry.What.CROSSING
    entries = (
        HistoryEntry(
            venue=venue, paper_id=pks[key], at=now, what=what, before=in_words(old), after=in_words(new)
        )
        for key, (old, new) in crossed.items()
    )
    HistoryEntry.objects.bulk_create(entries, CHUNK_SIZE)
