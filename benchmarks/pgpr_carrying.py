"""Figure 4 of the PGPR paper on the real grades, and what one year's grades teach the next.

    python -m benchmarks.pgpr_carrying [ENCODER]      default: none

Accuracy on the pool, by the share of the graded reviews that is used, most uncertain first.
"""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.pgpr_accuracy import with_text
from benchmarks.pgpr_data import iclr
from inference.pgpr import baselines
from inference.pgpr.data import Edition, Grades, Mask
from inference.pgpr.model import Learner, Model
from inference.pgpr.quality import overall_quality
from inference.pgpr.vectors import NO_ENCODER


def curve(edition: Edition, history: list[Edition], pool: Mask) -> str:
    learner = Learner(edition.undecided(), history, Model.untrained(0))
    scored = pool & np.isfinite(edition.labels)
    chances = [
        baselines.conformity_from(learner, baselines.most_uncertain_grades(learner, share), 0)
        for share in baselines.GRADE_SHARES
    ]
    found = learner.with_grades(edition.grades, overall_quality(edition).graders.p_ignores)
    accuracies = "".join(f"{np.mean(((each > 0.5) == edition.labels)[scored]):8.3f}" for each in chances)
    brier = np.mean((chances[0] - edition.labels)[scored] ** 2)
    return f"{accuracies}   first Brier score {brier:.4f}, relevance {found.relevance:.2f}"


def main() -> None:
    encoder = sys.argv[1] if len(sys.argv) > 1 else NO_ENCODER
    years = {number: iclr(number) for number in (2017, 2018, 2019)}
    first, second, third = (with_text(number, year, encoder) for number, year in years.items())
    cases = {
        "2018": (second, [first], years[2018].pool),
        "2019, with 2018's grades": (third, [first, second], years[2019].pool),
        "2019, without them": (third, [first, replace(second, grades=Grades.none())], years[2019].pool),
    }
    print(f"{'':26}" + "".join(f"{share:8.0%}" for share in baselines.GRADE_SHARES))
    for name, case in cases.items():
        print(f"{name:26}{curve(*case)}", flush=True)


if __name__ == "__main__":
    main()
