"""PGPR on ICLR 2018 and 2019, trained on the years before: accuracy, text, grades and calibration.

    python -m benchmarks.pgpr_accuracy [ENCODER...]      default: fast none minilm

Vectors are kept in the temporary folder between runs, since MiniLM takes many minutes.
"""

import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.pgpr_data import Year, iclr
from inference.pgpr import baselines
from inference.pgpr.data import Edition, Floats, Mask
from inference.pgpr.encoders import Encoder
from inference.pgpr.metrics import Bootstrap
from inference.pgpr.model import Learner, Model
from inference.pgpr.vectors import ALIASES, NO_ENCODER, EncodedText

SEEDS = range(5)
CACHE = Path(tempfile.gettempdir()) / "peerlens-benchmark-vectors"


def with_text(number: int, year: Year, encoder: str) -> Edition:
    if encoder == NO_ENCODER:
        return year.edition
    path = CACHE / f"{encoder.replace('/', '_')}-{number}.npz"
    if not path.exists():
        print(f"Encoding {number} with {encoder}", file=sys.stderr)
        CACHE.mkdir(exist_ok=True)
        encoded = Encoder(ALIASES.get(encoder, encoder)).encode(year.texts)
        np.savez(path, *(np.frombuffer(text.to_bytes(), np.uint8) for text in encoded))
    with np.load(path) as stored:
        return replace(
            year.edition, texts=[EncodedText.from_bytes(data.tobytes()) for data in stored.values()]
        )


def predictions(edition: Edition, history: list[Edition], slots: bool) -> dict[str, Floats]:
    """For each method, a row a seed."""
    found = defaultdict(list)
    edition = edition.undecided(edition.slots if slots else None)
    for seed in SEEDS:
        start = Model.untrained(seed)
        learner = Learner(edition, history, start)
        shuffled = edition.grades.shuffled_within_graders(np.random.default_rng(seed))
        found["PGPR"].append(baselines.conformity_from(learner, edition.grades, seed))
        found["shuffled"].append(baselines.conformity_from(learner, shuffled, seed))
        found["no grades"].append(learner.before_grades())
        found["features"].append(baselines.features_only(edition, history, start))
        found["no history"].append(Learner(edition, [], start).before_grades())
        found["rule"].append(baselines.mean_score_rule(edition))
    return {method: np.array(rows) for method, rows in found.items()}


def figures(edition: Edition, pool: Mask, found: dict[str, Floats]) -> dict[str, str]:
    label, decided = edition.labels == 1, np.isfinite(edition.labels)
    graded = np.isin(np.arange(len(edition)), edition.grades.review)
    right = {method: ((rows > 0.5) == label).mean(axis=0) for method, rows in found.items()}

    def gain(method: str, baseline: str, among: Mask = pool) -> str:
        chosen = among & decided
        paired = Bootstrap(edition.paper[chosen], label[chosen]).mean(
            (right[method] - right[baseline])[chosen]
        )
        assert paired is not None
        return f"{paired.value:+.3f} ({paired.low:+.3f} to {paired.high:+.3f})"

    def score(method: str, metric: str, chosen: Mask) -> str:
        bootstrap = Bootstrap(edition.paper[chosen], label[chosen])
        scores = [bootstrap.scores(row[chosen])[metric] for row in found[method]]
        return f"{np.mean([score.value for score in scores if score]):.3f}"

    return {f"accuracy, {method}": f"{right[method][pool & decided].mean():.3f}" for method in right} | {
        "F1, PGPR": score("PGPR", "f1", pool & decided),
        "AUC, no grades": score("no grades", "auc", pool & decided),
        "calibration error, all decided": score("no grades", "calibration", decided),
        "PGPR - rule": gain("PGPR", "rule"),
        "no grades - rule": gain("no grades", "rule"),
        "gain from text": gain("no grades", "features"),
        "gain from grades": gain("PGPR", "no grades"),
        "gain from shuffled grades": gain("shuffled", "no grades"),
        "on graded reviews, from grades": gain("PGPR", "no grades", graded),
        "on graded reviews, from shuffled": gain("shuffled", "no grades", graded),
    }


def cross_validated_loss(edition: Edition) -> float:
    """Log loss in five-fold cross-validation by paper. Settings are chosen by this, on 2017."""
    assert edition.accepted is not None
    losses = []
    for seed in SEEDS:
        fold = np.random.default_rng(seed).permutation(edition.n_papers) % 5
        predicted = np.zeros(len(edition))
        for held_out in (fold == k for k in range(5)):
            seen = replace(edition, accepted=np.where(held_out, np.nan, edition.accepted))
            chances = Learner(edition.undecided(), [seen], Model.untrained(seed)).before_grades()
            predicted[held_out[edition.paper]] = chances[held_out[edition.paper]]
        losses.append(-np.nanmean(np.log(np.abs(1 - edition.labels - predicted))))
    return float(np.mean(losses))


def main() -> None:
    years = {number: iclr(number) for number in (2017, 2018, 2019)}
    for encoder in sys.argv[1:] or ["fast", NO_ENCODER, "minilm"]:
        editions = {number: with_text(number, year, encoder) for number, year in years.items()}
        print(f"\nEncoder: {encoder}. Log loss within 2017: {cross_validated_loss(editions[2017]):.4f}")
        columns = {}
        for number in (2018, 2019):
            history = [edition for earlier, edition in editions.items() if earlier < number]
            for slots in (False, True):
                found = predictions(editions[number], history, slots)
                columns[f"{number}{' with slots' * slots}"] = figures(
                    editions[number], years[number].pool, found
                )
        print(f"{'':34}" + "".join(f"{name:28}" for name in columns))
        for figure in columns["2018"]:
            print(f"{figure:34}" + "".join(f"{column[figure]:28}" for column in columns.values()), flush=True)


if __name__ == "__main__":
    main()
