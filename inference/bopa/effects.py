"""What rests on each review: how far its paper's chance would move without it, for any number of slots.

A chain now and then works out where each paper would stand without each of its reviews, given everything
else in that draw. The rest of the draw has still felt the review, so the draw is weighted by one over the
review's likelihood, with the paper's own merit integrated out. That is leave-one-out importance sampling
(Gelfand 1996), and the integration keeps the weights tame where a review stands far from the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from inference.bopa.scores import Scores

N_KNOTS, KNOT_REACH = 33, 2.6
# A tally costs about as much as a draw, and gains little from more than a few hundred of them.
LEAST_DRAWS_APART, MOST_TALLIES_A_STEP = 13, 6
# Bounds on a review's log weights: their sd, and how far one may lie above their mean.
WIDEST_SD, FURTHEST_ABOVE = 1.3, 3.2


@dataclass(frozen=True)
class ReviewEffects:
    """One entry a review. `review` and `paper` hold whatever numbers the caller knows them by."""

    review: np.ndarray
    paper: np.ndarray
    knots: np.ndarray  # rising numbers of slots, from none to one for every paper
    shift: np.ndarray  # knots × reviews: the paper's chance without the review, less its chance with it

    def shift_at(self, slots: float) -> np.ndarray:
        place = float(np.interp(slots, self.knots, np.arange(len(self.knots))))
        below = min(int(place), len(self.knots) - 2)
        low, high = self.shift[below : below + 2].astype(float)
        return low + (place - below) * (high - low)


class Tally:
    """One chain's sums. There is a row for each review left out, then one for each paper as it is."""

    def __init__(self, scores: Scores) -> None:
        self.scores, size = scores, scores.n_papers
        # Evenly spaced in merit, if merit is normal. A small venue has every number of slots.
        spaced = [round(size * NormalDist().cdf(z)) for z in np.linspace(-KNOT_REACH, KNOT_REACH, N_KNOTS)]
        self.knots = np.arange(1, size) if size <= N_KNOTS else np.setdiff1d(spaced, [0, size])
        self.paper = np.concatenate([scores.paper, np.arange(size)])
        self.weight = np.zeros(len(self.paper))
        self.inside = np.zeros((len(self.paper), len(self.knots)), np.float32)  # weight × chance
        self._count, self._sums = 0, np.zeros((2, len(scores.paper)))  # of log weights, and their squares

    @staticmethod
    def is_due(draw: int, draws: int) -> bool:
        """Whether to count this one of a step's draws. A step of warming up has only draw 0."""
        return draw % max(LEAST_DRAWS_APART, draws // MOST_TALLIES_A_STEP) == 1

    def tamed(self, log_weight: np.ndarray) -> np.ndarray:
        """Each review's weight in this draw, flattened where its weights so far have varied widely.

        They do for a score far from others that agree closely. One draw would then speak for all, and could
        even give the effect the wrong sign.
        """
        self._count += 1
        self._sums += log_weight, log_weight**2
        mean, square = self._sums / self._count
        power = WIDEST_SD / np.sqrt((square - mean**2).clip(WIDEST_SD**2))
        return np.exp((power * (log_weight - mean)).clip(max=FURTHEST_ABOVE))

    def thresholds(self, merit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each knot, the merit of the last paper in and of the first paper out.

        A paper that is out must pass the former to come in, and one that is in stays while above the latter.
        """
        falling = np.sort(merit)[::-1]
        return falling[self.knots - 1], falling[self.knots]


def review_effects(tallies: Sequence[Tally]) -> ReviewEffects:
    scores, knots = tallies[0].scores, tallies[0].knots
    n_reviews, weight = len(scores.paper), sum(tally.weight for tally in tallies)
    shift = np.zeros((len(knots) + 2, n_reviews), np.float16)
    for knot in range(len(knots)):
        chance = np.sum([tally.inside[:, knot] for tally in tallies], axis=0) / weight
        shift[knot + 1] = chance[:n_reviews] - chance[n_reviews + scores.paper]
    return ReviewEffects(np.arange(n_reviews), scores.paper, np.array([0, *knots, scores.n_papers]), shift)
