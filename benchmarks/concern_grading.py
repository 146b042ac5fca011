"""How many grades it takes to find the poor reviews, for each way of choosing what to grade.

    python -m benchmarks.concern_grading [--development] [--plot FILE.svg]

The reviews are the blind, model-labelled sample of ICLR 2019, and the graders are simulated from its labels.
`--development` uses labelled reviews of 2018 instead, which the reader was trained on. Try settings there.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.concern_data import ReadReviews, read_year, simulated_ratings, weigh
from benchmarks.pgpr_data import DATA, iclr, rows
from grading.rubric import CRITERIA
from inference.concern.choosing import grading_priority, verdict_is_open
from inference.concern.evidence import GradeLevels, Tally, posterior
from inference.concern.faults import CRITERIA_OF_KIND, Opinion
from inference.concern.share import likeliest_share, share_interval
from inference.metrics import auc
from inference.pgpr.data import Floats, Grades, Ints, Mask
from inference.pgpr.model import Learner, Model, entropy
from inference.pgpr.quality import WEAK_GRADES, GraderTraits, estimate_quality

ROOT = Path(__file__).parents[1]
BLIND, DEVELOPMENT = ROOT / "benchmarks/data/reader_blind_labels.tsv", ROOT / "training/examples/reviews.tsv"
SEEDS, GRADERS_EACH, RANDOM_SHARE, REFIT_EVERY, AIM = range(3), 3, 0.1, 100, 0.8
# For labels from sound to unusable: the merit on the criteria of a review's faults, and on the others.
# A poor review is thus just below the middle of the scale overall.
AT_FAULT, OTHERWISE = np.array([3.5, 2.9, 1.7, 1.3]), np.array([3.5, 3.3, 2.5, 2.0])


def labelled(year: int, path: Path) -> tuple[ReadReviews, Floats, Mask]:
    """With each review's merit on each criterion, and whether it is poor."""
    with path.open(encoding="utf-8") as file:
        labels = {
            row["review_id"]: row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        }
    read = read_year(year, closely=labels if path == BLIND else ())
    places = [
        n for n, key in enumerate(read.ids) if key in labels and 110 <= len(read.texts[n].split()) <= 380
    ]
    read = read.only(np.array(places[:300] if path == DEVELOPMENT else places))
    level = np.array([int(labels[key]["concern"]) for key in read.ids])
    faults = [
        {c for kind in labels[key].get("kinds", "").split(";") for c in CRITERIA_OF_KIND.get(kind, ())}
        or CRITERIA_OF_KIND["thin"]
        for key in read.ids
    ]
    at_fault = np.array([[key in fault for key in CRITERIA] for fault in faults])
    return read, np.where(at_fault, AT_FAULT[level, None], OTHERWISE[level, None]), level >= 2


def entropy_of_agreeing(year: int, ids: list[str]) -> Floats:
    history = [iclr(earlier).edition for earlier in range(2017, year)]
    chances = Learner(iclr(year).edition.undecided(), history, Model.untrained(0)).before_grades()
    place = {row["review_id"]: n for n, row in enumerate(rows(DATA / f"iclr{year}/reviews.csv"))}
    return entropy(chances[[place[key] for key in ids]])


def while_open(order: Ints, grades: Grades, opinion: Opinion) -> tuple[Ints, Mask]:
    """The grades that each review in `order` takes, and whether the last assessment calls it poor.

    While grading goes on, graders are known only from the grades so far.
    """
    size, given = len(order), np.zeros(len(grades), bool)
    traits, levels = GraderTraits.of_strangers(grades.n_graders), GradeLevels()
    spent = np.zeros(size, np.int64)
    for turn, review in enumerate(order):
        if turn and turn % REFIT_EVERY == 0 and len(np.unique(grades.grader[given])) == grades.n_graders:
            so_far = grades.where(given)
            traits = estimate_quality(Grades(so_far.review, so_far.grader, so_far.value), size).graders
            levels = GradeLevels.fit(Tally.of(so_far, traits, size), opinion)
        for count, grade in enumerate(np.flatnonzero(grades.review == review), start=1):
            given[grade], one = True, np.array([review])
            tally = Tally.of(grades.where(given & (grades.review == review)), traits, size)[one]
            log_ratio = levels.weigh(tally, opinion[one]).log_ratio
            concern = posterior(opinion.prior[one], log_ratio)
            spent[turn] = count
            if not verdict_is_open(concern, log_ratio, np.array([count]))[0]:
                break
    concern = posterior(opinion.prior, weigh(grades.where(given), opinion))
    return spent, (concern[order] > 0.5) & (spent >= WEAK_GRADES)


def with_random_tenth(order: Ints, random: Ints) -> Ints:
    every = round(1 / RANDOM_SHARE)
    mixed = np.insert(
        order, np.arange(every - 1, len(order), every - 1), random[: (len(order) - 1) // (every - 1)]
    )
    return mixed[np.sort(np.unique(mixed, return_index=True)[1])]


def plot(curves: dict[str, Floats], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    axes = Figure(figsize=(7, 4), layout="constrained").subplots()
    for name, curve in curves.items():
        axes.plot(100 * curve, label=name)
    axes.axhline(100 * AIM, color="grey", linestyle=":")
    axes.set(xlabel="Grades spent on 300 reviews (simulated graders)", ylabel="Poor reviews found (%)")
    axes.set(xlim=(0, len(curve) - 1), ylim=(0, 100))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "peerlens"}):
        axes.figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--plot", type=Path)
    asked = parser.parse_args()
    year, path = (2018, DEVELOPMENT) if asked.development else (2019, BLIND)
    read, merit, poor = labelled(year, path)
    opinion, size = read.opinion, len(poor)
    orders = {
        "concern": np.argsort(-grading_priority(opinion.prior), kind="stable"),
        "entropy": np.argsort(-entropy_of_agreeing(year, read.ids), kind="stable"),
        "shortest first": np.argsort([len(text.split()) for text in read.texts], kind="stable"),
    }
    print(f"{poor.sum()} of {size} reviews are poor. The first quarter of each order holds:")
    for name, order in orders.items():
        held = poor[order[: size // 4]].sum()
        print(f"  {name:16}{held:3} ({held / poor.sum():.0%})")

    curves, wrong, aucs, shares = defaultdict(list), defaultdict(list), [], []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        grades, random = simulated_ratings(merit, rng, GRADERS_EACH), rng.permutation(size)
        log_ratio = weigh(grades, opinion)
        concern = posterior(opinion.prior, log_ratio)
        aucs.append([auc(each, poor) for each in (opinion.prior, log_ratio, concern)])
        shares.append([likeliest_share(log_ratio), *share_interval(log_ratio)])
        adaptive = with_random_tenth(orders["concern"], random)
        ways = {"concern, while the verdict is open": (adaptive, *while_open(adaptive, grades, opinion))}
        for name, order in {
            "concern": orders["concern"],
            "entropy": orders["entropy"],
            "random": random,
        }.items():
            ways[f"{name}, three graders each"] = (order, np.full(size, GRADERS_EACH), concern[order] > 0.5)
        for name, (order, spent, called) in ways.items():
            found = np.bincount(spent.cumsum(), called & poor[order], GRADERS_EACH * size + 1).cumsum()
            curves[name].append(found / poor.sum())
            wrong[name].append(np.sum(called & ~poor[order]))

    means = {name: np.mean(each, axis=0) for name, each in curves.items()}
    print(f"Grades to find {AIM:.0%}; share found in the end; sound reviews called poor.")
    for name, curve in means.items():
        needed = str(np.argmax(curve >= AIM)) if curve[-1] >= AIM else "never"
        print(f"  {name:38}{needed:>6}{curve[-1]:7.0%}{np.mean(wrong[name]):6.1f}")
    print("AUC of the reader {:.3f}, three grades {:.3f}, both {:.3f}".format(*np.mean(aucs, axis=0)))
    print(
        f"Share of poor reviews, truly {poor.mean():.1%}:",
        "{:.1%} ({:.1%} to {:.1%})".format(*np.mean(shares, axis=0)),
    )
    if asked.plot:
        plot(means, asked.plot)


if __name__ == "__main__":
    main()
