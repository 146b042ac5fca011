"""From the scores that occur, and what the chair says, to an ordered scale with a cut."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from jobs.errors import UserError
from venues.parsers.cells import listed, quoted, squash
from venues.parsers.choices import NOTHING, ChoiceNeeded, Choices, Remembered
from venues.parsers.scores import Score, parse_score, sureness_rank, verdict_rank
from venues.scale import Level, Scale

MAX_LEVELS = 2_000
CONFIDENCE_LETTERS = {
    letter: rank for letters in ("ZYXWV", "EDCBA") for rank, letter in enumerate(letters, 1)
}


@dataclass(frozen=True)
class Preset:
    title: str
    levels: str
    accept_from: str = ""
    borderline: str = ""


PRESETS = {
    "openreview": Preset("OpenReview default, ICLR 2017–19", "1,2,3,4,5,6,7,8,9,10", "6"),
    "iclr-2020": Preset("ICLR 2020", "1,3,6,8", "6"),
    "iclr-2022": Preset("ICLR 2022–25", "1,3,5,6,8,10", "6"),
    "iclr-2026": Preset("ICLR 2026", "0,2,4,6,8,10", "6"),
    "neurips-2022": Preset("NeurIPS 2022", "1,2,3,4,5,6,7,8,9,10", "5"),
    "neurips-2025": Preset("NeurIPS 2025", "1,2,3,4,5,6", "4"),
    "arr": Preset("ACL Rolling Review, main conference", "1,1.5,2,2.5,3,3.5,4,4.5,5", borderline="3.5"),
    "arr-findings": Preset("ACL Rolling Review, Findings", "1,1.5,2,2.5,3,3.5,4,4.5,5", borderline="2.5"),
    "easychair": Preset("EasyChair default", "-3,-2,-1,0,1,2,3", borderline="0"),
    "hotcrp": Preset("HotCRP default", "1,2,3,4,5", "3"),
    "hotcrp-letters": Preset("HotCRP letters", "D,C,B,A", "B"),
}


def read_score(cell: str, where: str, what: str = "score") -> Score | None:
    try:
        return parse_score(cell)
    except ValueError:
        raise UserError(f"{where}: {quoted(cell)} cannot be read as a {what}.") from None


def split_levels(text: str) -> list[str]:
    """Levels as typed. Semicolons let levels hold commas."""
    return [level.strip() for level in text.split(";" if ";" in text else ",") if level.strip()]


def with_preset(choices: Choices, earlier: Remembered) -> Remembered:
    """The levels and the cut to use: as chosen now, or by the preset, or as before."""
    if choices.preset and choices.preset not in PRESETS:
        raise ChoiceNeeded(f"There is no preset {quoted(choices.preset)}. Use one of {', '.join(PRESETS)}.")
    if choices.accept_from and choices.borderline:
        raise ChoiceNeeded("Give either the lowest score that accepts or the borderline score, not both.")
    preset = PRESETS.get(choices.preset, Preset("", ""))
    cuts = [(each.accept_from, each.borderline) for each in (choices, preset, earlier)]
    accept_from, borderline = next(filter(any, cuts), ("", ""))
    levels = choices.levels or split_levels(preset.levels) or earlier.levels
    levels = [] if levels == [NOTHING] else levels
    return Remembered(levels=levels, accept_from=accept_from, borderline=borderline)


@dataclass
class Ladder:
    """Levels in order, worst first, which a score finds by its symbol or its label."""

    levels: list[Score] = field(default_factory=list)
    declared: bool = False  # by the chair or by the form, so that no other score may occur

    def __post_init__(self) -> None:
        numbers = [level.number for level in self.levels if level.number is not None]
        values = [float(place) for place in range(1, len(self.levels) + 1)]
        if len(numbers) == len(self.levels) and numbers == sorted(numbers):
            values = numbers
        elif len(numbers) == len(self.levels) and numbers == sorted(numbers, reverse=True):
            values = [numbers[0] + numbers[-1] - number for number in numbers]  # where 1 is the best
        self.rungs = [Level(value, level.symbol) for value, level in zip(values, self.levels, strict=True)]
        self._by_name = {_key(level.label): rung for level, rung in zip(self.levels, self.rungs, strict=True)}
        self._by_name |= {_key(rung.label): rung for rung in self.rungs}

    def find(self, score: Score) -> Level | None:
        names = [score.symbol, score.label, score.label.partition(":")[0]]
        numbered = score.number is not None and any(level.number is not None for level in self.levels)
        return next(
            filter(None, (self._by_name.get(_key(name)) for name in names[: 1 if numbered else 3] if name)),
            None,
        )


def _key(name: str) -> str:
    return " ".join(name.casefold().split())


def score_ladder(seen: dict[Score, str], chosen: Sequence[str], form: Sequence[Score], cut: str) -> Ladder:
    """`seen` has each score with the first place where it occurs."""
    typed = [_typed(level, "The levels") for level in chosen]
    if len({_key(level.symbol) for level in typed}) < len(typed) or len(typed) == 1:
        raise ChoiceNeeded("Give two or more levels, each once, worst first.")
    wording = {score.symbol: score.label for score in [*seen, *form] if score.label}
    if declared := typed or form:
        levels = [
            Score(each.symbol, each.number, each.label or wording.get(each.symbol, "")) for each in declared
        ]
        ladder = Ladder(levels, declared=True)
        for score, where in seen.items():
            if ladder.find(score) is None:
                raise ChoiceNeeded(
                    f"{where}: the score {quoted(score.symbol)} is not one of the levels "
                    f"{listed([level.symbol for level in levels])}. Correct it, or list others (--levels)."
                )
        if not typed:
            _check_direction(ladder)
        return ladder
    distinct = {
        _key(score.symbol): Score(score.symbol, score.number, wording.get(score.symbol, "")) for score in seen
    }
    if len(distinct) > MAX_LEVELS:
        raise ChoiceNeeded(f"The score field has more than {MAX_LEVELS:,} different values. Is it the score?")
    levels = list(distinct.values())
    # No review need have given the score at which the cut lies.
    if (
        cut
        and Ladder(levels).find(at_cut := _typed(cut, "The accepting score")) is None
        and _belongs(at_cut, levels)
    ):
        levels.append(at_cut)
    ladder = Ladder(_in_order(levels, seen))
    _check_direction(ladder)
    return ladder


def _typed(text: str, what: str) -> Score:
    try:
        score = parse_score(text)
    except ValueError:
        score = None
    if score is None:
        raise ChoiceNeeded(f"{what}: {quoted(text)} cannot be read as a score.")
    return score


def _kind(score: Score) -> str:
    return "number" if score.number is not None else "letter" if len(score.symbol) == 1 else "label"


def _belongs(cut: Score, levels: list[Score]) -> bool:
    if cut.number is not None and not cut.number.is_integer():
        return any(level.number is not None and not level.number.is_integer() for level in levels)
    known = _kind(cut) != "label" or verdict_rank(cut.label) is not None
    return known and all(_kind(level) == _kind(cut) for level in levels)


def _in_order(levels: list[Score], seen: dict[Score, str]) -> list[Score]:
    kinds = [_kind(level) for level in levels]
    if len(set(kinds)) > 1:
        usual = "number" if "number" in kinds else max(kinds, key=kinds.count)
        score, where = next((score, where) for score, where in seen.items() if _kind(score) != usual)
        raise ChoiceNeeded(
            f"{where}: the score {quoted(score.symbol)} is not a {usual}, as others are. Correct it, or list "
            "all the levels, worst first (--levels)."
        )
    if set(kinds) <= {"number"}:
        return sorted(levels, key=lambda level: level.number or 0)
    if kinds[0] == "letter":
        return sorted(levels, key=lambda level: level.symbol, reverse=True)
    ranks = [verdict_rank(level.label) for level in levels]
    if None in ranks or len(set(ranks)) < len(ranks):
        raise ChoiceNeeded(
            f"The scores are words whose order is not known: {listed([level.symbol for level in levels])}. "
            "List the levels, worst first (--levels)."
        )
    return sorted(levels, key=lambda level: verdict_rank(level.label) or 0)


def _check_direction(ladder: Ladder) -> None:
    ranks = [
        rank for level in ladder.levels if level.label and (rank := verdict_rank(level.label)) is not None
    ]
    if len(set(ranks)) > 1 and all(later <= rank for rank, later in pairwise(ranks)):
        backwards = ",".join(level.symbol for level in reversed(ladder.levels))
        raise ChoiceNeeded(
            f"Judging by their wording, the scores run from best to worst. List the levels, worst first "
            f"(--levels={backwards})."
        )


def scale_with_cut(ladder: Ladder, accept_from: str, borderline: str) -> Scale:
    symbols = listed([level.symbol for level in ladder.levels])
    if not accept_from and not borderline:
        raise ChoiceNeeded(
            "The accepting score cannot be guessed. Give the lowest score that recommends acceptance "
            "(--accept-from), or the neutral level (--borderline). The levels, worst first, are "
            f"{symbols or 'not known yet'}."
        )
    cut = _typed(accept_from or borderline, "The accepting score")
    rung = ladder.find(cut)
    if rung is None and accept_from and cut.number is not None:  # between two levels, as 5.5 is
        pairs = zip(pairwise(ladder.levels), ladder.rungs[1:], strict=True)
        rung = next((upper for pair, upper in pairs if _between(cut.number, pair)), None)
    if rung is None:
        raise ChoiceNeeded(f"The accepting score {quoted(cut.symbol)} is not one of the levels {symbols}.")
    return Scale(tuple(ladder.rungs), rung.value, bool(borderline))


def _between(number: float, pair: Iterable[Score]) -> bool:
    ends = [level.number for level in pair if level.number is not None]
    return len(ends) == 2 and min(ends) < number < max(ends)


def confidence_value(cell: str, form: Sequence[Score], where: str) -> float | None:
    """A number as it is. Letters run backwards, as in HotCRP, where X is an expert and Z an outsider."""
    score = read_score(cell, where, "confidence")
    if score is None or score.number is not None:
        return score.number if score else None
    places = [squash(level.symbol) for level in form]
    if squash(score.symbol) in places:
        return float(places.index(squash(score.symbol)) + 1)
    rank = CONFIDENCE_LETTERS.get(score.symbol) or sureness_rank(score.label)
    if rank is None:
        raise ChoiceNeeded(
            f"{where}: {quoted(cell)} cannot be read as a confidence. Correct it, or import without "
            "confidence (--confidence none)."
        )
    return float(rank)
