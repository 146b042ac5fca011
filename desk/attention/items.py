"""The work list's items and their states. They are columns, since a venue can have tens of thousands."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
from django.db.models import TextChoices

from inference.flags.storing import priority_of, severity_of
from inference.models.attention import Flag
from inference.reader import results

Kind = Flag.Kind


class State(TextChoices):
    """Of an item. It has the first of these that applies."""

    REVISED = "revised", "Revised, please check"
    OVERDUE = "overdue", "Overdue"
    OPEN = "open", "Open"
    REQUESTED = "requested", "Waiting for the reviewer"
    SET_ASIDE = "set_aside", "Score set aside"
    CONFIRMED = "confirmed", "Confirmed"
    REPAIRED = "repaired", "Revision accepted"
    DISMISSED = "dismissed", "Dismissed"


TO_DO = frozenset({State.REVISED, State.OVERDUE, State.OPEN})
HANDLED = frozenset({State.SET_ASIDE, State.CONFIRMED, State.REPAIRED, State.DISMISSED})
STATE_NAMES, KIND_NAMES = State.values, Kind.values
STATE_CODE = {state: code for code, state in enumerate(STATE_NAMES)}  # a flag's states are among these
KIND_CODE = {kind: code for code, kind in enumerate(KIND_NAMES)}

# The reader and the graders say how likely each of their findings is. For the rules, these are judgements.
LIKELIHOOD = {Kind.WEAK: 0.8, Kind.DUPLICATE: 0.6, Kind.SHORT: 0.5, Kind.SPLIT: 0.1, Kind.UNANSWERED: 0.1}
LEAST_LIKELIHOOD = 0.01
# A review that probably has one of these does not count towards the number that a paper needs.
NO_JUDGEMENT = (Kind.DECLINES, Kind.OFF_TOPIC)
FLAG_FIELDS = "paper_id", "review_id", "pk", "kind", "state", "priority"


class FlagRow(NamedTuple):
    pk: int
    kind: str
    state: str


class Happening(NamedTuple):
    """A request to revise a review, or the setting aside of its score."""

    paper: int
    review: int
    request: int  # its id, or 0
    state: str  # the State that it gives the item


class Item(NamedTuple):
    """One review with all that stands against it or, without `review`, what is amiss with the paper."""

    paper: int
    review: int | None
    state: str
    kinds: frozenset[str]
    urgency: float
    request: int
    flags: list[FlagRow]


@dataclass(frozen=True)
class Items:
    paper: np.ndarray
    review: np.ndarray  # 0 for the paper's own item
    decided: np.ndarray
    state: np.ndarray
    kinds: np.ndarray  # a bit for each kind of flag that stands or, if none does, that was dismissed
    likelihood: np.ndarray
    urgency: np.ndarray  # how likely it is to hold abuse or an allegation
    request: np.ndarray
    lacks_judgement: np.ndarray  # a paper that is short of reviews, or a review that does not count as one
    flag_spans: np.ndarray  # where its flags start and end in `flags`
    flags: np.ndarray  # a row of id, kind and state for each flag of all the items, chosen or not

    def __len__(self) -> int:
        return len(self.paper)

    def __iter__(self) -> Iterator[Item]:
        columns = self.paper, self.review, self.state, self.kinds, self.urgency, self.request, self.flag_spans
        for paper, review, state, bits, urgency, request, (start, end) in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            flags = [
                FlagRow(pk, KIND_NAMES[k], STATE_NAMES[s]) for pk, k, s in self.flags[start:end].tolist()
            ]
            kinds = frozenset(flag.kind for flag in flags if bits >> KIND_CODE[flag.kind] & 1)
            yield Item(paper, review or None, STATE_NAMES[state], kinds, urgency, request, flags)

    def where(self, chosen: np.ndarray) -> "Items":
        """`chosen` is a mask, or indexes."""
        names = [field.name for field in fields(self) if field.name != "flags"]
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

    def in_states(self, states: Collection[str]) -> np.ndarray:
        return np.isin(self.state, [STATE_CODE[state] for state in states])

    def of_kind(self, kind: str) -> np.ndarray:
        return (self.kinds >> KIND_CODE[kind] & 1).astype(bool)

    @property
    def keys(self) -> np.ndarray:
        return _keys(self.paper, self.review)


def is_folded(kind: Flag.Kind, state: str, priority: float) -> bool:
    """Whether a finding is kept off the list, because the reader is often wrong about such ones."""
    is_doubtful = kind in results.OFTEN_WRONG and priority > priority_of(kind, results.PLAIN_STRENGTH)
    return is_doubtful and state == Flag.State.OPEN


def gather_items(
    flags: Sequence[tuple[Any, ...]], happenings: Sequence[Happening], decided: np.ndarray
) -> Items:
    """Each of `flags` has the FLAG_FIELDS, and `decided` holds the ids of the papers with a decision."""
    subjects = [*flags, *happenings]
    paper = np.array([row[0] for row in subjects], int)
    review = np.array([row[1] or 0 for row in subjects], int)
    _, first, item_of = np.unique(_keys(paper, review), return_index=True, return_inverse=True)
    of_flag, of_happening, size = item_of[: len(flags)], item_of[len(flags) :], len(first)

    def gathered(combine: np.ufunc, items: np.ndarray, values: np.ndarray, start: float = 0) -> np.ndarray:
        result = np.full(size, start, values.dtype)
        combine.at(result, items, values)
        return result

    kind = np.array([KIND_CODE[row[3]] for row in flags], int)
    state = np.array([STATE_CODE[row[4]] for row in flags], int)
    stands, is_open = state != STATE_CODE[State.DISMISSED], state == STATE_CODE[State.OPEN]
    fixed = np.array([LIKELIHOOD.get(each, 0) for each in Kind])[kind]
    stated = severity_of(np.array([row[5] for row in flags], float))
    # Once a person has confirmed a fault or asked about it, it is no longer in doubt.
    likelihood = np.where(is_open, np.where(fixed, fixed, stated), stands).clip(LEAST_LIKELIHOOD)
    urgency = gathered(np.maximum, of_flag, likelihood * stands * _among(kind, Flag.URGENT))
    no_judgement = _among(kind, [Kind.MISSING]) | _among(kind, NO_JUDGEMENT) & (likelihood >= 0.5)
    standing_kinds = gathered(np.bitwise_or, of_flag, stands << kind)

    request = gathered(np.maximum, of_happening, np.array([each.request for each in happenings], int))
    happened = np.array([STATE_CODE[each.state] for each in happenings], int)
    set_aside = gathered(np.logical_or, of_happening, happened == STATE_CODE[State.SET_ASIDE])
    # Setting a score aside settles a finding's effect, but abuse would still reach the authors.
    settled = is_open & (set_aside & (urgency == 0))[of_flag]
    states = np.append(np.where(settled, STATE_CODE[State.SET_ASIDE], state), happened)

    order, counts = np.argsort(of_flag, kind="stable"), np.bincount(of_flag, minlength=size)
    return Items(
        paper[first],
        review[first],
        np.isin(paper[first], decided),
        gathered(np.minimum, item_of, states, len(STATE_NAMES)),
        np.where(standing_kinds, standing_kinds, gathered(np.bitwise_or, of_flag, 1 << kind)),
        np.where(request, 1, gathered(np.maximum, of_flag, likelihood, LEAST_LIKELIHOOD)),
        urgency,
        request,
        gathered(np.logical_or, of_flag, no_judgement & stands),
        np.column_stack([counts.cumsum() - counts, counts.cumsum()]),
        np.column_stack([np.array([row[2] for row in flags], int), kind, state])[order],
    )


def _keys(paper: np.ndarray, review: np.ndarray) -> np.ndarray:
    return np.where(review, review, -paper)


def _among(codes: np.ndarray, kinds: Collection[str]) -> np.ndarray:
    return np.isin(codes, [KIND_CODE[kind] for kind in kinds])
