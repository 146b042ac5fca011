"""How far a machine's grades can be trusted, judged against people's grades of the same reviews."""

from dataclasses import dataclass, fields, replace
from enum import StrEnum

import numpy as np
from scipy.special import ndtr

from inference.pgpr.data import Z_90, Floats, Grades, totals
from inference.pgpr.quality import GraderTraits, estimate_quality

# Most reviews are sound, so a machine that calls them all sound looks steady. It must also follow people's
# grades with this correlation. Before any evidence, Fisher's z of that correlation has this variance about 0.
USEFUL_CORRELATION, PRIOR_VARIANCE = 0.3, 0.2
FEWEST_SHARED = 20


class Trust(StrEnum):
    UNTESTED = "untested"
    UNCLEAR = "unclear"
    WORTH_IT = "worth trusting"
    NOT_WORTH_IT = "not worth trusting"


@dataclass(frozen=True)
class MachineAgreement:
    shared: int  # The reviews that people have graded too.
    correlation: float  # With the mean of people's grades; 0 if either does not vary.

    @property
    def interval(self) -> tuple[float, float]:
        """90%."""
        reach = Z_90 / np.sqrt(max(self.shared - 3, 1e-6))
        return float(np.tanh(self._z - reach)), float(np.tanh(self._z + reach))

    @property
    def trust(self) -> Trust:
        low, high = self.interval
        if self.shared < FEWEST_SHARED:
            return Trust.UNTESTED
        if low >= USEFUL_CORRELATION:
            return Trust.WORTH_IT
        return Trust.NOT_WORTH_IT if high < USEFUL_CORRELATION else Trust.UNCLEAR

    @property
    def p_useless(self) -> float:
        seen = max(self.shared - 3, 0)
        precision = seen + 1 / PRIOR_VARIANCE
        return float(ndtr((np.arctanh(USEFUL_CORRELATION) - self._z * seen / precision) * np.sqrt(precision)))

    @property
    def _z(self) -> float:
        return float(np.arctanh(np.clip(self.correlation, -0.999, 0.999)))


def judge_machines(
    people: Grades, traits: GraderTraits, machines: Grades, n_reviews: int, seed: int = 0
) -> tuple[GraderTraits, list[MachineAgreement]]:
    """Each machine's traits and agreement. `traits` are the people's. Only shared reviews teach anything."""
    found = GraderTraits.of_strangers(machines.n_graders)
    reads = 1 - traits.p_ignores[people.grader]
    weight = totals(people.review, reads, n_reviews)
    by_people = totals(people.review, reads * (people.value - traits.bias[people.grader]), n_reviews)
    shared = machines.where(weight[machines.review] >= 0.5)
    agreements = []
    for machine in range(machines.n_graders):
        own = shared.where(shared.grader == machine)
        agreements.append(
            MachineAgreement(len(own), _correlation(own.value, by_people[own.review] / weight[own.review]))
        )
    if len(shared):
        both = replace(joined(people, len(traits.bias), shared), criteria=None)
        learned, seen = estimate_quality(both, n_reviews, seed).graders, np.unique(shared.grader)
        for each in fields(found):
            getattr(found, each.name)[seen] = getattr(learned, each.name)[len(traits.bias) + seen]
    ignores = np.maximum(found.p_ignores, [each.p_useless for each in agreements])
    kept = (1 - ignores) / np.maximum(1 - found.p_ignores, 1e-9)
    found = replace(
        found,
        p_ignores=ignores,
        reliability=found.reliability * kept,
        reliability_sd=found.reliability_sd * kept,
    )
    return found, agreements


def joined(people: Grades, n_people: int, machines: Grades) -> Grades:
    """The machines are numbered after the people. They always rate every criterion."""
    assert machines.criteria is not None
    unrated = np.full((len(people), machines.criteria.shape[1]), np.nan)
    return Grades(
        np.r_[people.review, machines.review],
        np.r_[people.grader, machines.grader + n_people],
        np.r_[people.value, machines.value],
        np.vstack([unrated if people.criteria is None else people.criteria, machines.criteria]),
    )


def joined_traits(people: GraderTraits, machines: GraderTraits) -> GraderTraits:
    return GraderTraits(
        *map(np.concatenate, zip(vars(people).values(), vars(machines).values(), strict=True))
    )


def _correlation(first: Floats, second: Floats) -> float:
    if len(first) < 3 or min(first.std(), second.std()) < 1e-9:
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])
