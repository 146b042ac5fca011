"""Scoring each method's predictions. The report is plain JSON, stored as a run's diagnostics."""

from dataclasses import asdict
from typing import Any

import numpy as np

from inference.bopa.standings import share_in_top
from inference.metrics import calibration_bins
from inference.pgpr.baselines import split_papers, weighted_means
from inference.pgpr.data import Edition, Floats, Mask
from inference.pgpr.metrics import Bootstrap, Estimate


def score_reviews(
    edition: Edition, counted: Mask, graded: Mask, predictions: dict[str, Floats], curve: dict[float, Floats]
) -> dict[str, Any]:
    """For each subset that holds `counted` reviews. `predictions` must hold `rule` and `mix`."""
    subsets = {"split": split_papers(edition), "all": counted, "graded": graded, "ungraded": ~graded}
    report = {}
    for name, subset in subsets.items():
        chosen = subset & counted
        if not chosen.any() or (name == "ungraded" and not graded.any()):
            continue
        label, rule = edition.labels[chosen] == 1, predictions["rule"][chosen]
        bootstrap = Bootstrap(edition.paper[chosen], label)
        report[name] = {
            "reviews": int(chosen.sum()),
            "methods": {
                method: _plain(
                    bootstrap.scores(values[chosen]) | {"gain": bootstrap.gain(values[chosen], rule)}
                )
                for method, values in predictions.items()
            },
            "calibration": calibration_bins(predictions["mix"][chosen], label),
            "curve": [
                {"share": share} | _plain({"accuracy": bootstrap.mean((values[chosen] > 0.5) == label)})
                for share, values in curve.items()
            ],
        }
    return report


def score_decisions(edition: Edition, counted: Mask, quality: Floats) -> dict[str, Any]:
    """How often each weighted mean score gives the decision: by the cut, and by filling the slots."""
    assert edition.accepted is not None
    papers = np.unique(edition.paper[counted])
    accepted = edition.accepted[papers] == 1
    split = np.isin(papers, edition.paper[split_papers(edition)])
    right = {}
    for weight, margins in weighted_means(edition, quality).items():
        margin = margins[papers].round(9)
        chance = share_in_top(margin, int(accepted.sum()))
        right[weight] = {
            "cut": edition.clears_cut(margin) == accepted,
            "slots": np.where(accepted, chance, 1 - chance),
        }
    report = {}
    for name, chosen in {"split": split, "all": np.ones(len(papers), bool)}.items():
        if chosen.any():
            bootstrap = Bootstrap(papers[chosen], accepted[chosen])
            report[name] = {
                "papers": int(chosen.sum()),
                "weights": {
                    weight: _plain({way: bootstrap.mean(values[chosen]) for way, values in ways.items()})
                    for weight, ways in right.items()
                },
            }
    return report


def _plain(estimates: dict[str, Estimate | None]) -> dict[str, Any]:
    return {name: asdict(estimate) if estimate else None for name, estimate in estimates.items()}
