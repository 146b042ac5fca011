"""An estimate of quality for reviews that nobody has graded: ridge regression from text to `quality`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.pgpr.data import BEST_GRADE, WORST_GRADE, Z_90, Edition, Floats, Ints, Mask
from inference.pgpr.features import text_features
from inference.pgpr.vectors import DIMENSIONS, Projection

MIN_REVIEWS, FOLDS = 20, 5
PENALTIES = np.geomspace(1, 1e5, 16)
N_INPUTS = 4 + DIMENSIONS


@dataclass(frozen=True)
class TextQuality:
    coefficients: Floats
    intercept: float
    # From cross-validation by paper.
    reviews: int
    rmse: float
    constant_rmse: float
    useful: bool  # It beat the constant prediction by more than chance would.

    def verdict(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("reviews", "rmse", "constant_rmse", "useful")}

    def predict(self, edition: Edition, projection: Projection | None) -> Floats:
        """NaN for a review without text, and for all unless the model is useful."""
        estimate = _inputs(edition, projection) @ self.coefficients + self.intercept
        return np.where(self.useful & _has_text(edition), estimate.clip(WORST_GRADE, BEST_GRADE), np.nan)


def learn_text_quality(
    editions: Sequence[tuple[Edition, Floats]],
    projection: Projection | None,
    start: TextQuality | None = None,
    seed: int = 0,
) -> TextQuality | None:
    """Learn from each edition's qualities. The first edition with enough grades is the one judged on.

    Editions are centred apart, because their graders' standards differ. With too few grades, `start` stands.
    """
    prior = np.zeros(N_INPUTS) if start is None else start.coefficients
    samples = [
        (_inputs(edition, projection)[known], quality[known], edition.paper[known])
        for edition, quality in editions
        if (known := np.isfinite(quality) & _has_text(edition)).sum() >= MIN_REVIEWS
    ]
    if not samples:
        return start
    inputs = np.concatenate([x - x.mean(axis=0) for x, _, _ in samples])
    target = np.concatenate([y - y.mean() for _, y, _ in samples])
    judged_inputs, judged_quality, paper = samples[0]
    judged = len(paper)

    fold = np.full(len(target), -1)
    fold[:judged] = _folds(paper, np.random.default_rng(seed))
    predicted = np.zeros(len(target))
    for held_out in (fold == k for k in range(FOLDS)):
        predicted[held_out] = inputs[held_out] @ _ridge(inputs[~held_out], target[~held_out], prior)
    error, constant_error = (target - predicted)[:judged] ** 2, target[:judged] ** 2
    gain = constant_error - error

    coefficients = _ridge(inputs, target, prior)
    return TextQuality(
        coefficients,
        intercept=float(judged_quality.mean() - judged_inputs.mean(axis=0) @ coefficients),
        reviews=judged,
        rmse=float(np.sqrt(error.mean())),
        constant_rmse=float(np.sqrt(constant_error.mean())),
        useful=bool(gain.mean() > Z_90 * gain.std() / np.sqrt(judged)),
    )


def _has_text(edition: Edition) -> Mask:
    return edition.counts[:, 0] > 0


def _inputs(edition: Edition, projection: Projection | None) -> Floats:
    """The counts and the mean sentence vector. No score enters, so dissent cannot lower an estimate."""
    meaning = np.zeros((len(edition), DIMENSIONS))
    if projection and edition.texts:
        sizes = np.array([len(text.spans) for text in edition.texts])
        starts, has_any = sizes.cumsum() - sizes, sizes > 0
        meaning[has_any] = np.add.reduceat(projection(edition.texts), starts[has_any]) / sizes[has_any, None]
    return np.column_stack([text_features(edition), meaning])


def _folds(paper: Ints, rng: np.random.Generator) -> Ints:
    papers, index = np.unique(paper, return_inverse=True)
    return (
        rng.permutation(len(papers))[index] if len(papers) >= FOLDS else rng.permutation(len(paper))
    ) % FOLDS


def _ridge(inputs: Floats, target: Floats, prior: Floats) -> Floats:
    """Shrunk towards `prior`, by the penalty under which the data are most probable."""
    residual = target - inputs @ prior
    spectrum, axes = np.linalg.eigh(inputs.T @ inputs)
    along = axes.T @ (inputs.T @ residual)
    damped = spectrum + PENALTIES[:, None]
    unexplained = np.maximum(residual @ residual - (along**2 / damped).sum(axis=1), 1e-12)
    evidence = -len(target) * np.log(unexplained) - np.log(damped / PENALTIES[:, None]).sum(axis=1)
    return prior + axes @ (along / damped[np.argmax(evidence)])
