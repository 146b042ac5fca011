"""Decides which field is the score, which the confidence, and which texts graders may see."""

from dataclasses import dataclass, field
from itertools import combinations

from venues.parsers import fields
from venues.parsers.bundle import Bundle
from venues.parsers.cells import listed, quoted, squash
from venues.parsers.choices import NOTHING, ChoiceNeeded, Choices, Remembered
from venues.parsers.records import Field
from venues.parsers.scores import is_level


@dataclass
class ReviewForm:
    score: list[str] = field(default_factory=list)
    confidence: list[str] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)

    def choose(self, bundle: Bundle, choices: Choices, earlier: Remembered) -> None:
        """Fill in the form. What was settled before a ChoiceNeeded stays, for the preview to show."""
        try:
            self.confidence = _confidence_fields(bundle, choices, earlier)
            self.score = _score_fields(bundle, choices, earlier)
            for table, names in bundle.columns.items():
                if names.isdisjoint(self.score):
                    raise ChoiceNeeded(
                        f"{table}: holds reviews, but has no column {listed(self.score)}. If its score "
                        "has another name, choose that field too (--score FIELD)."
                    )
        finally:
            self.confidence = [name for name in self.confidence if name not in self.score]
            rest = sorted(bundle.fields.keys() - {*self.score, *self.confidence}, key=fields.reading_order)
            self.hidden = rest
            shown = _named(choices.text, rest, bundle) if choices.text else _shown(rest, bundle, earlier)
            self.shown = [name for name in rest if name in shown]
            self.hidden = [name for name in rest if name not in shown]

    def remember(self, bundle: Bundle, choices: Choices, kept: Remembered) -> None:
        kept.score, kept.confidence = choices.score or kept.score, choices.confidence or kept.confidence
        ticked = self.shown if choices.text else []
        hidden = self.hidden if choices.text else []
        settled = set(map(squash, ticked + hidden))
        kept.ticked = [name for name in kept.ticked if squash(name) not in settled] + ticked
        kept.hidden = [name for name in kept.hidden if squash(name) not in settled] + hidden
        kept.for_authors = kept.for_authors | {
            name: not about.private
            for name, about in bundle.fields.items()
            if about.for_authors or about.private
        }
        kept.columns = kept.columns | bundle.reading.by_header

    def in_doubt(self, bundle: Bundle, choices: Choices, earlier: Remembered) -> list[str]:
        """The texts that are hidden only because the files do not say whether authors see them."""
        settled = set(map(squash, [*earlier.hidden, *earlier.for_authors]))
        return [
            name
            for name in ([] if choices.text else self.hidden)
            if (about := bundle.fields[name]).visibility_unknown
            and not (
                about.private
                or fields.is_private(name)
                or holds_levels(about)
                or _is_checkbox(about)
                or squash(name) in settled
            )
        ]


def first_answer(answers: dict[str, str], names: list[str]) -> str:
    return next((answers[name] for name in names if name in answers), "")


def compose(answers: dict[str, str], names: list[str], *, always_headed: bool = False) -> str:
    """Several fields as one text. A single field needs no heading."""
    present = [name for name in names if name in answers]
    if len(present) == 1 and not always_headed:
        return answers[present[0]]
    return "\n\n".join(f"{fields.heading(name)}:\n{answers[name]}" for name in present)


def holds_levels(about: Field) -> bool:
    """Whether most of the field's answers are numbers, letters or verdicts, and so no text."""
    return bool(about.choices) and 2 * sum(map(is_level, about.choices or ())) > len(about.choices or ())


def _is_checkbox(about: Field) -> bool:
    return about.choices is not None and about.choices <= {"yes", "no"}


def _matches(wanted: str, names: list[str], bundle: Bundle) -> list[str]:
    exact = [name for name in names if squash(name) == squash(wanted)]
    return exact or [name for name in names if squash(wanted) in map(squash, bundle.fields[name].aliases)]


def _named(wanted: list[str], names: list[str], bundle: Bundle) -> list[str]:
    found = []
    for each in wanted:
        matches = _matches(each, names, bundle)
        if len(matches) > 1:
            raise ChoiceNeeded(f"{quoted(each)} could be any of {listed(matches)}. Give the whole name.")
        if not matches and each != NOTHING:
            raise ChoiceNeeded(f"The reviews have no field {quoted(each)}. They have {listed(names, 30)}.")
        found += matches
    return list(dict.fromkeys(found))


def _still_there(wanted: list[str], bundle: Bundle) -> list[str]:
    return list(
        dict.fromkeys(name for each in wanted for name in _matches(each, list(bundle.fields), bundle)[:1])
    )


def _answered(bundle: Bundle, purpose: str = "") -> list[str]:
    return [
        name
        for name, about in bundle.fields.items()
        if about.choices != set() and purpose in ("", about.purpose)
    ]


def _overlap(names: list[str], bundle: Bundle) -> bool:
    """Whether some review gives different answers to two of these fields."""
    if len(names) < 2:
        return False
    return any(
        first in answers and second in answers and answers[first] != answers[second]
        for answers in map(bundle.answers, bundle.reviews)
        for first, second in combinations(names, 2)
    )


def _score_fields(bundle: Bundle, choices: Choices, earlier: Remembered) -> list[str]:
    names = list(bundle.fields)
    chosen = _named(choices.score, names, bundle) or _still_there(earlier.score, bundle)
    if chosen:
        if _overlap(chosen, bundle):
            bundle.note(
                f"Some reviews answer more than one of {listed(chosen)}. The first answer is their score."
            )
        return chosen
    likely = _answered(bundle, "score") or _matches("score", names, bundle)
    if not likely:
        likely = fields.score_fields(
            [name for name in _answered(bundle) if holds_levels(bundle.fields[name])]
        )
        if likely and not any(map(fields.is_surely_the_score, likely)):
            raise ChoiceNeeded(
                f"{bundle.reviews[0].where}: the column score is missing. If {listed(likely)} is the overall "
                "score, choose it (--score FIELD). If not, this file may hold no reviews."
            )
        if not _overlap(likely, bundle):
            likely = list(filter(fields.is_surely_the_score, likely))
    likely = likely or [name for name in _answered(bundle) if squash(name) in fields.SCORE_NAMES]
    if not likely:
        raise ChoiceNeeded(
            f"{bundle.reviews[0].where}: no field was recognised as the score. Choose one (--score FIELD) "
            f"of {listed(names, 30) or 'the columns, after adding one called score'}."
        )
    if _overlap(likely, bundle):
        raise ChoiceNeeded(f"The score could be any of {listed(likely)}. Choose one (--score FIELD).")
    return likely


def _confidence_fields(bundle: Bundle, choices: Choices, earlier: Remembered) -> list[str]:
    if choices.confidence or earlier.confidence == [NOTHING]:
        return _named(choices.confidence, list(bundle.fields), bundle)
    if chosen := _still_there(earlier.confidence, bundle):
        return chosen
    likely = _answered(bundle, "confidence") or [
        name
        for name in fields.confidence_fields(list(bundle.fields))
        if holds_levels(bundle.fields[name]) or squash(name) == "confidence"
    ]
    return likely[:1] if _overlap(likely, bundle) else likely


def _shown(names: list[str], bundle: Bundle, earlier: Remembered) -> list[str]:
    ticked = dict.fromkeys(map(squash, earlier.ticked), True) | dict.fromkeys(
        map(squash, earlier.hidden), False
    )
    told = {squash(name): sees for name, sees in earlier.for_authors.items()}
    return [name for name in names if ticked.get(squash(name), _is_for_authors(bundle.fields[name], told))]


def _is_for_authors(about: Field, told_earlier: dict[str, bool]) -> bool:
    if about.private or (holds_levels(about) and squash(about.name) not in ("text", "review")):
        return False
    if about.for_authors or squash(about.name) in told_earlier:
        return about.for_authors or told_earlier[squash(about.name)]
    return fields.is_surely_public(about.name) if about.visibility_unknown else fields.is_public(about.name)
