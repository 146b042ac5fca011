"""Simulated graders follow a standard that the shipped reader lacks. Does the next edition know it?

    python -m benchmarks.concern_standards [TAUGHT_ON MEASURED_ON]      default: 2018 2019

The reviews are real. A review that breaks the standard is poor, and any other is sound.
"""

import re
import sys
from collections.abc import Callable

import numpy as np

from benchmarks.concern_data import ReadReviews, read_year, simulated_ratings, weigh
from grading.rubric import CRITERIA
from inference.concern.features import feature_matrix, passage_matrix
from inference.concern.learning import Examples, learn_standards
from inference.concern.standards import Standards
from inference.metrics import auc
from inference.pgpr.data import Floats, Mask

SEEDS, MEASURED = range(2), 1000
SOUND, POOR = 3.4, 1.9
GRUMBLE = re.compile(r"[^.\n]*\b(?:incremental|unconvincing|trivial|marginal|disappoint\w+)\b[^.\n]*", re.I)


def lacks(pattern: str) -> Callable[[str], bool]:
    return lambda text: not re.search(pattern, text, re.I | re.M)


STANDARDS: dict[str, Callable[[str], bool]] = {
    "Form: must number its points": lacks(r"(?:^|[\s(])2[.)]\s"),
    "Form: must ask two questions": lambda text: text.count("?") < 2,
    "Form: at most 500 words": lambda text: len(text.split()) > 500,
    "Content: must discuss baselines or comparisons": lacks(r"baseline|compar|state.of.the.art"),
    "Content: must comment on the writing": lacks(r"written|writing|presentation|clarity|readab|typo"),
    "Content: no dismissive words": lambda text: bool(GRUMBLE.search(text)),
}


def taught(year: ReadReviews, poor: Mask, size: int, seed: int, quotes: bool = False) -> Standards:
    rng = np.random.default_rng(seed)
    chosen = rng.choice(len(poor), size, replace=False)
    graded, merit = year.only(chosen), np.where(poor[chosen], POOR, SOUND)
    grades = simulated_ratings(np.tile(merit[:, None], len(CRITERIA)), rng)
    found = [GRUMBLE.search(text) if quotes else None for text in graded.texts]
    examples = Examples(
        graded.opinion,
        feature_matrix(graded.texts, graded.readings),
        passage_matrix([match[0] if match else "" for match in found]),
        weigh(grades, graded.opinion),
        graded.paper,
    )
    return learn_standards(examples, Standards(), seed).standards


def main() -> None:
    earlier, later = (read_year(int(year)) for year in sys.argv[1:] or (2018, 2019))
    later = later.only(np.random.default_rng(0).choice(len(later.ids), MEASURED, replace=False))
    features = feature_matrix(later.texts, later.readings)

    def concerns(poor: Mask, size: int, quotes: bool = False) -> list[Floats]:
        return [taught(earlier, poor, size, seed, quotes).prior(later.opinion, features) for seed in SEEDS]

    print(f"{'AUC in the next edition':50}{'share':>7}{'shipped':>9}{'300 graded':>12}")
    for name, breaks in STANDARDS.items():
        poor, truth = (np.array([breaks(text) for text in year.texts]) for year in (earlier, later))
        learned = np.mean([auc(concern, truth) for concern in concerns(poor, 300)])
        print(
            f"{name:50}{truth.mean():7.0%}{auc(later.opinion.prior, truth):9.2f}{learned:12.2f}", flush=True
        )
    for quotes in (False, True):
        learned = np.mean([auc(concern, truth) for concern in concerns(poor, 100, quotes)])
        print(f"The last, from 100 graded, {'with' if quotes else 'without'} quotations: {learned:.2f}")
    noise = concerns(np.random.default_rng(0).random(len(poor)) < 0.1, 300)
    kept = np.mean(
        [auc(concern, later.opinion.prior > np.quantile(later.opinion.prior, 0.9)) for concern in noise]
    )
    print(f"After grades that follow no standard, AUC for the shipped reader's worst tenth: {kept:.2f}")


if __name__ == "__main__":
    main()
