"""Fits the small linear models that turn the screen's answers into roles, concern, score and topic."""

import logging

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from inference.metrics import auc
from inference.reader import topic
from inference.reader.features import own_evidence, stance, substance
from inference.reader.results import ROLES, Reading
from inference.reader.roles import context_features
from inference.reader.screen import screen, tokenize
from inference.reader.terms import term_matrix
from inference.reader.text_score import dense_features, unit_terms
from inference.reader.weights import Arrays
from training.reader import data

DENSE_SCALE = 0.04  # Beside the terms, which have a length of one in all.
STRAY_SHARE = 0.1  # Of the reviews that are moved to another paper, to learn what that looks like.
STRAY_ODDS = 0.02  # The odds of one in a real venue, beside that.

log = logging.getLogger(__name__)


def _linear(name: str, weight: np.ndarray, bias: np.ndarray | float) -> Arrays:
    return {
        f"{name}.weight": np.ascontiguousarray(weight, np.float32),
        f"{name}.bias": np.array(bias, np.float32),
    }


def fit_roles() -> Arrays:
    features, roles, groups = [], [], []
    for group, review in enumerate(data.labelled_reviews().values()):
        sentences = [each.text for each in review]
        chances = softmax(screen(tokenize(sentences))[0][:, : len(ROLES)], axis=1)
        features.append(context_features(sentences, chances))
        roles += [each.role for each in review]
        groups += [group] * len(review)
    x, model = np.vstack(features), LogisticRegression(max_iter=500)
    checked = cross_val_predict(model, x, roles, groups=groups, cv=GroupKFold(4))
    alone, in_context = (f1_score(roles, each, average="macro") for each in (x[:, :5].argmax(1), checked))
    log.info("Roles, macro F1 on labels that the encoder saw: %.3f alone, %.3f in context", alone, in_context)
    model.fit(x, roles)
    return _linear("roles", model.coef_.T, model.intercept_)


def fit_concern(readings: dict[str, Reading]) -> Arrays:
    """Of the reviews that are poor for what they lack. The other faults have their own findings."""
    labels = [row for row in data.rows(data.EXAMPLES / "reviews.tsv") if row["review_id"] in readings]
    x = np.stack([substance(own_evidence(readings[row["review_id"]])) for row in labels])
    grade = np.array([int(row["concern"]) for row in labels])
    lacks = np.array([bool({"thin", "unsupported"} & set(row["kinds"].split(";"))) for row in labels])
    usable = (grade < 2) | lacks
    # There are few poor reviews, so the direction is learned from the weak ones too. More of any kind of
    # substance must never raise the concern.
    points = np.log1p([int(row["points"]) for row in labels])
    direction = Ridge(positive=True).fit(x[usable], (points - 0.5 * grade)[usable]).coef_
    model = LogisticRegression(C=100).fit((x @ direction)[usable, None], grade[usable] >= 2)
    log.info("Concern, AUC on its own labels: %.3f", auc(-x @ direction, grade >= 2))
    return _linear("concern", direction * model.coef_[0, 0], model.intercept_[0])


def fit_rarity(readings: dict[str, Reading]) -> Arrays:
    frequency = term_matrix(list(readings.values())).getnnz(axis=0)
    return {"rarity": np.log((len(readings) + 1) / (frequency + 1)).astype(np.float32)}


def fit_leaning(readings: dict[str, Reading], rarity: np.ndarray) -> Arrays:
    reviews, read = [data.reviews()[key] for key in readings], list(readings.values())
    scores = np.array([review.score for review in reviews])
    target = (scores - 5.5) / scores.std()
    dense = dense_features(read, np.stack([stance(own_evidence(each)) for each in read]))
    centre, scale = dense.mean(axis=0), DENSE_SCALE / (dense.std(axis=0) + 0.02)
    terms = unit_terms(read, rarity)
    x = sparse.hstack([terms, (dense - centre) * scale], format="csr")
    model = Ridge(1.0, solver="sparse_cg", tol=1e-3)
    checked = cross_val_predict(model, x, target, groups=[each.paper for each in reviews], cv=GroupKFold(5))
    log.info("Score from text, cross-validated correlation: %.3f", np.corrcoef(checked, target)[0, 1])
    for_terms, for_dense = np.split(model.fit(x, target).coef_, [terms.shape[1]])
    bias = model.intercept_ - centre @ (for_dense * scale)
    return {"leaning.terms": for_terms.astype(np.float32), **_linear("leaning", for_dense * scale, bias)}


def fit_topic(readings: dict[str, Reading], seed: int) -> Arrays:
    """On venues of several sizes, with some reviews moved to other papers, and others dropped."""
    rng = np.random.default_rng(seed)
    features, strays = [], []
    for year in data.YEARS:
        titles = {row["paper_id"]: row["title"] for row in data.rows(data.DATA / f"iclr{year}/papers.csv")}
        number = {key: index for index, key in enumerate(titles)}
        reviews = [data.reviews()[key] for key in readings if data.reviews()[key].year == year]
        for kept in (1.0, 1.0, 0.7, 0.4):
            venue = [review for review in reviews if rng.random() < kept]
            papers = np.array([number[review.paper] for review in venue])
            moved = np.where(rng.random(len(venue)) < STRAY_SHARE, rng.permutation(papers), papers)
            about = dict(enumerate(titles.values()))
            features.append(
                topic.topic_features([readings[each.id] for each in venue], moved.tolist(), about)
            )
            strays.append(moved != papers)
    x, stray = np.vstack(features), np.concatenate(strays)
    arrays: Arrays = {}
    for name, columns in topic.CASES.items():
        usable = topic.comparable(x, name)
        model = LogisticRegression(C=30, solver="newton-cholesky").fit(x[usable][:, columns], stray[usable])
        shift = np.log(STRAY_ODDS * (1 - STRAY_SHARE) / STRAY_SHARE)
        arrays |= _linear(f"topic.{name}", model.coef_[0], model.intercept_[0] + shift)
    return arrays
