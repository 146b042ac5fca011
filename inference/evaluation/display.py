"""A stored evaluation in words and plots, for the page and the command line."""

from collections.abc import Iterable
from typing import Any

from inference.assessment.plots import Axis

SUBSETS = {
    "split": "Reviews of split papers",
    "all": "All decided reviews",
    "graded": "Graded reviews",
    "ungraded": "Ungraded reviews",
}
METHODS = {
    "pgpr": "PGPR",
    "shuffled": "PGPR, grades shuffled",
    "vote": "Mix-model, majority vote",
    "mix": "Mix-model, no grades",
    "features": "Features only",
    "text": "Text only",
    "rule": "Mean-score rule",
}
METRICS = {
    "accuracy": "Accuracy",
    "gain": "Against the rule",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "auc": "AUC",
    "calibration": "Calibration error",
}
PAPER_SUBSETS = {"split": "Split papers", "all": "All decided papers"}
WEIGHTS = {"plain": "Plain mean", "confidence": "Weighted by confidence", "quality": "Weighted by grades"}

NOTABLE_LOSS = 0.02

Json = dict[str, Any]


def verdict(subset: Json) -> str:
    """Whether the model beat the rule, before grades and with them."""
    methods = subset["methods"]

    def against_rule(method: Json) -> str:
        gain = method["gain"]
        reading = "better" if gain["low"] > 0 else "worse" if gain["high"] < 0 else "not clearly different"
        return f"{method['accuracy']['value']:.1%}, which is {reading}"

    rule = methods["rule"]["accuracy"]["value"]
    said = f"The mean-score rule called {rule:.1%} of these reviews right. "
    said += f"The model called {against_rule(methods['mix'])}."
    if pgpr := methods.get("pgpr"):
        said += f" With the grades it called {against_rule(pgpr)}."
        if pgpr["accuracy"]["value"] < methods["mix"]["accuracy"]["value"] - NOTABLE_LOSS:
            said += " Grades judge how good a review is, and a good review can dissent."
    return said


def cell(estimate: Json | None, signed: bool = False) -> tuple[str, str]:
    """A figure and its interval, as text."""
    if estimate is None:
        return "–", ""
    style = "+.3f" if signed else ".3f"
    return f"{estimate['value']:{style}}", f"{estimate['low']:{style}} to {estimate['high']:{style}}"


def method_rows(subset: Json) -> list[Json]:
    methods = subset["methods"]
    axis = _axis_around(scores["accuracy"] for scores in methods.values())
    return [
        {
            "name": name,
            "plot": axis.interval(**scores["accuracy"], mark=methods["rule"]["accuracy"]["value"]),
            "cells": [
                cell(None if (key, metric) == ("rule", "gain") else scores[metric], metric == "gain")
                for metric in METRICS
            ],
        }
        for key, name in METHODS.items()
        if (scores := methods.get(key))
    ]


def decision_rows(subset: Json) -> list[Json]:
    return [
        {"name": name, "cells": [cell(ways["cut"]), cell(ways["slots"])]}
        for key, name in WEIGHTS.items()
        if (ways := subset["weights"].get(key))
    ]


def calibration_plot(subset: Json) -> Json:
    """For `evaluation/plot.html`. A dot's area follows the reviews in its bin."""
    axis, largest = Axis(0, 1), max(count for _, _, count in subset["calibration"])
    points = [
        {
            "x": axis.at(predicted),
            "y": 100 - axis.at(observed),
            "radius": round(3 + 6 * (count / largest) ** 0.5, 1),
            "title": f"Predicted {predicted:.0%}, observed {observed:.0%}, of {count:,}",
        }
        for predicted, observed, count in subset["calibration"]
    ]
    return {"points": points, "guide": (100, 0), "ticks": _ticks(axis)}


def curve_plot(subset: Json) -> Json | None:
    if not subset["curve"]:
        return None
    rule = subset["methods"]["rule"]["accuracy"]
    axis = _axis_around([rule, *(point["accuracy"] for point in subset["curve"])])
    points = [
        {
            "x": 100 * point["share"],
            "y": 100 - axis.at(point["accuracy"]["value"]),
            "span": [100 - axis.at(point["accuracy"][end]) for end in ("low", "high")],
            "radius": 5,
            "title": f"{point['accuracy']['value']:.1%} with {point['share']:.0%} of the graded reviews",
        }
        for point in subset["curve"]
    ]
    return {"points": points, "guide": (100 - axis.at(rule["value"]),) * 2, "ticks": _ticks(axis)}


def _axis_around(estimates: Iterable[Json]) -> Axis:
    """From one tenth to another, so that ticks are round."""
    ends = [estimate[end] for estimate in estimates for end in ("low", "high")]
    return Axis(min(int(min(ends) * 10), 9) / 10, min(int(max(ends) * 10) + 1, 10) / 10)


def _ticks(axis: Axis) -> list[tuple[int, str]]:
    return [(100 - step, f"{axis.start + (axis.end - axis.start) * step / 100:.0%}") for step in (0, 50, 100)]
