"""Learning a venue's standards from its grades, its graders' quotations and its chairs' verdicts.

Regressions propose scores from the text. Their predictions for held-out papers are then joined with the
reader's opinion, so as to make the grades most probable. Each step away from the starting model must predict
the grades of held-out papers clearly better, or it is not taken.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.linear_model import Ridge, orthogonal_mp

from inference.concern.faults import Opinion
from inference.concern.features import IS_LAYOUT, N_FEATURES
from inference.concern.share import likeliest_share
from inference.concern.standards import SHIPPED, Standards, chances_of_faults
from inference.pgpr.data import Z_90, Floats, Ints, Mask, totals

MIN_REVIEWS, FOLDS = 12, 5
LEAST_GAIN = 2.0  # In log-likelihood.
SUREST_LABEL = 6.0  # In log-odds. Graders can be wrong together.
# A word counts once it is in this many papers' reviews, which also keeps rare words out of a saved model.
LEAST_PAPERS = 2
FORM_PREFERENCE, QUOTED_POWER = 1.25, 3
# Forward selection finds a standard that rests on a few features, and the ridge one that is spread over many.
SELECTED, CANDIDATES, RIDGE_PENALTY = (1, 3, 6, 12), 1000, 3000.0
SCORE_SCALE = 5.0  # About the log-odds that a whole unit of predicted chance is worth.
PRIOR_SDS = np.array([1.5, 0.5, *[1.0] * (len(SHIPPED) - 2)])
SCORE_SD, LEAST_SLOPE = 1.5, 0.3


@dataclass(frozen=True)
class Examples:
    """Reviews that people have judged, a row each."""

    opinion: Opinion
    features: sparse.csr_matrix
    quoted: sparse.csr_matrix  # The words of the passages that graders quoted against each.
    log_ratio: Floats  # The evidence that each is poor, which owes nothing to the reader's concern.
    paper: Ints


@dataclass(frozen=True)
class Learned:
    standards: Standards
    held_out: Floats | None  # Each example's prior, from the other papers. None if `start` was kept.
    gain: float  # Over `start`, in log-likelihood of the held-out grades.


def learn_standards(examples: Examples, start: Standards, seed: int = 0) -> Learned:
    papers, paper = np.unique(examples.paper, return_inverse=True)
    if len(paper) < MIN_REVIEWS or len(papers) < 2 * FOLDS:
        return Learned(start, None, 0.0)
    fold = (np.random.default_rng(seed).permutation(len(papers)) % FOLDS)[paper]
    ratio = np.exp(examples.log_ratio.clip(-SUREST_LABEL, SUREST_LABEL))

    def clearly_better(prior: Floats, than: Floats) -> bool:
        gain = totals(paper, _log_likelihood(prior, ratio) - _log_likelihood(than, ratio), 0)
        return bool(gain.sum() > max(LEAST_GAIN, Z_90 * gain.std() * np.sqrt(len(gain))))

    scores = np.zeros((len(paper), len(SELECTED) + 2))
    for held in (fold == k for k in range(FOLDS)):
        weights, centres = _propose(examples, ~held)
        scores[held] = examples.features[held] @ weights - centres

    first = start.prior(examples.opinion, examples.features)
    carried = (examples.features @ start.weights)[:, None]
    best, found, rivals = first, None, [first]
    for columns in (carried, np.hstack([carried, scores])):
        joiner = _Joiner(examples.opinion, columns, ratio, start.calibration)
        held_out = np.zeros(len(paper))
        for held in (fold == k for k in range(FOLDS)):
            held_out[held] = joiner.prior(joiner.fit(~held))[held]
        if all(clearly_better(held_out, rival) for rival in rivals):
            best, found = held_out, joiner.fit(fold >= 0)
        # The text must beat the calibration alone, even where that was not good enough to be used.
        rivals.append(held_out)
    if found is None:
        return Learned(start, None, 0.0)

    calibration, (kept, *mix) = found[: len(SHIPPED)].copy(), found[len(SHIPPED) :]
    weights = kept * start.weights
    if mix:
        proposed, centres = _propose(examples, fold >= 0)
        weights += proposed @ mix
        calibration[0] -= centres @ mix
    gain = np.sum(_log_likelihood(best, ratio) - _log_likelihood(first, ratio))
    return Learned(Standards(calibration, weights, start.reviews + len(paper)), best, float(gain))


def _log_likelihood(prior: Floats, ratio: Floats) -> Floats:
    return np.log(prior * ratio + 1 - prior)


def _propose(examples: Examples, rows: Mask) -> tuple[Floats, Floats]:
    """From these rows, the weights of several scores, a column each, and the mean of each score."""
    features, log_ratio, paper = examples.features[rows], examples.log_ratio[rows], examples.paper[rows]
    poor = expit(logit(np.clip(likeliest_share(log_ratio), 0.05, 0.95)) + log_ratio)
    sure = np.tanh(np.abs(log_ratio) / 2) + 1e-3

    of_paper = sparse.csr_matrix((np.ones(len(paper), np.float32), (paper, np.arange(len(paper)))))
    occurs, quoted = ((of_paper @ each).getnnz(axis=0) for each in (features, examples.quoted[rows]))
    columns = np.flatnonzero(occurs >= LEAST_PAPERS)
    used, share = features[:, columns].astype(np.float64).tocsc(), sure / sure.sum()
    mean, target = used.T @ share, poor - share @ poor
    sd = np.sqrt(used.power(2).T @ share - mean**2 + 0.01)
    preferred = np.isin(columns, np.flatnonzero(~IS_LAYOUT))
    scale = np.where(preferred, FORM_PREFERENCE, 1) / sd
    used = used @ sparse.diags(scale)

    found = np.zeros((len(columns), len(SELECTED) + 2))
    found[:, -1] = Ridge(RIDGE_PENALTY, solver="lsqr", tol=1e-2).fit(used, target, sample_weight=sure).coef_
    # Words that graders quote against a review most of the time that they occur need no other evidence.
    complained = (((quoted >= 2) * quoted / (occurs + 1))[columns]) ** QUOTED_POWER
    found[:, -2] = complained / scale
    likely = np.argsort(-np.abs(used.T @ (share * target)))[:CANDIDATES]
    centred = (used[:, likely].toarray() - (mean * scale)[likely]) * np.sqrt(sure)[:, None]
    steps = min(max(SELECTED), len(likely), len(target) // 8)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # It may run out of features.
        path = orthogonal_mp(centred, target * np.sqrt(sure), n_nonzero_coefs=steps, return_path=True)
    path = np.column_stack([np.zeros(len(likely)), path.reshape(len(likely), -1)])
    found[likely, :-2] = path[:, np.minimum(SELECTED, path.shape[1] - 1)]
    weights = np.zeros((N_FEATURES, found.shape[1]))
    weights[columns] = SCORE_SCALE * found * scale[:, None]
    return weights, (features @ weights).mean(axis=0)


@dataclass(frozen=True)
class _Joiner:
    """Fits the calibration and a factor for each score. The first score is the starting model's own."""

    opinion: Opinion
    scores: Floats
    ratio: Floats
    start: Floats

    def prior(self, point: Floats) -> Floats:
        return 1 - np.prod(1 - self._chances(point), axis=1)

    def fit(self, rows: Mask) -> Floats:
        n_scores = self.scores.shape[1]
        centre, sd = np.r_[self.start, 1, np.zeros(n_scores - 1)], np.r_[PRIOR_SDS, [SCORE_SD] * n_scores]
        general = logit(self.opinion.general)

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            chances = self._chances(point)
            sound = np.prod(1 - chances, axis=1)
            likelihood = (1 - sound) * self.ratio + sound
            slopes = (rows * (self.ratio - 1) * sound / likelihood)[:, None] * chances
            first = slopes[:, 0]
            gradient = np.r_[first.sum(), first @ general, slopes[:, 1:].sum(axis=0), first @ self.scores]
            shift = (point - centre) / sd
            return shift @ shift / 2 - rows @ np.log(likelihood), shift / sd - gradient

        lowest = [None, LEAST_SLOPE, *[None] * (len(SHIPPED) - 2), *[0] * n_scores]
        return minimize(
            loss_and_gradient, centre, jac=True, bounds=[(low, None) for low in lowest], tol=1e-5
        ).x

    def _chances(self, point: Floats) -> Floats:
        return chances_of_faults(point[: len(SHIPPED)], self.opinion, self.scores @ point[len(SHIPPED) :])
