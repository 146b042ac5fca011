"""The counted features of each review, in units that carry over from one venue's scale to another's."""

import numpy as np

from inference.pgpr.data import Edition, Floats, means, totals

# Each feature, with the name under which its effect is shown.
FEATURES = {
    "paper_mean": "The paper's scores against the accepting score",
    "paper_standing": "The paper's standing against the places",
    "paper_lowest": "The paper's lowest and highest scores",
    "paper_highest": "The paper's lowest and highest scores",
    "paper_confident": "How the confident reviewers lean",
    "side_without_slots": "The side that the review takes",
    "side_with_slots": "The side that the review takes",
    "strength": "The review's score",
    "score_gap": "Distance from the co-reviews' scores",
    "confidence": "The reviewer's confidence",
    "confidence_gap": "The reviewer's confidence",
    "length": "Length",
    "citations": "Citations",
    "pointers": "References to parts of the paper",
    "questions": "Questions asked",
}


def standardised(values: Floats) -> Floats:
    """Z-scores within the venue, tamed at the extremes; 0 where a value is missing or all are alike."""
    present = values[np.isfinite(values)]
    if not len(present) or np.ptp(present) < 1e-9:
        return np.zeros(len(values))
    return np.clip(np.nan_to_num((values - present.mean()) / present.std()), -4, 4)


def text_features(edition: Edition) -> Floats:
    """Length, citations, pointers and questions. A review without text counts as missing, not as short."""
    logs = np.where(edition.counts[:, :1] > 0, np.log1p(edition.counts), np.nan)
    return np.column_stack([standardised(column) for column in logs.T])


def counted_features(edition: Edition, slots: int | None) -> Floats:
    """A row a review, a column for each of FEATURES.

    Agreement is an exclusive-or of the review's side and the paper's fate, so whatever speaks for the
    paper is signed by the side. The paper's mean is measured from the last slot if that is known, and
    from the cut if not.
    """
    paper, size, side = edition.paper, edition.n_papers, edition.side
    mean_margin = np.nan_to_num(means(paper, edition.margin, size))
    margin = np.where(np.isnan(edition.margin), mean_margin[paper], edition.margin)
    score = margin / (np.sqrt(np.mean(margin**2)) or 1.0)
    confidence = standardised(edition.confidence)
    mean = means(paper, score, size)
    lowest, highest = np.full(size, np.inf), np.full(size, -np.inf)
    np.minimum.at(lowest, paper, score)
    np.maximum.at(highest, paper, score)
    co_reviews = np.bincount(paper)[paper] - 1

    def gap_to_co_reviews(values: Floats) -> Floats:
        others = (totals(paper, values, size)[paper] - values) / np.maximum(co_reviews, 1)
        return np.where(co_reviews > 0, values - others, 0.0)

    def signed(of_paper: Floats) -> Floats:
        return side * of_paper[paper]

    zero = np.zeros(len(edition))
    field = mean if edition.competing is None or not edition.competing.any() else mean[edition.competing]
    columns = {
        "paper_mean": zero if slots else signed(mean),
        "paper_standing": signed(mean - last_slot(field, slots)) if slots else zero,
        "paper_lowest": signed(lowest - mean),
        "paper_highest": signed(highest - mean),
        "paper_confident": signed(means(paper, score, size, np.exp(confidence / 2)) - mean),
        "side_without_slots": zero if slots else side,
        "side_with_slots": side if slots else zero,
        "strength": np.abs(score),
        "score_gap": np.abs(gap_to_co_reviews(score)),
        "confidence": confidence,
        "confidence_gap": gap_to_co_reviews(confidence),
        **dict(zip(("length", "citations", "pointers", "questions"), text_features(edition).T, strict=True)),
    }
    return np.column_stack([columns[name] for name in FEATURES])


def last_slot(mean_scores: Floats, slots: int) -> float:
    """The mean score at which the slots run out. It moves smoothly through a block of tied papers."""
    levels, tied = np.unique(mean_scores.round(9), return_counts=True)
    return float(np.interp(len(mean_scores) - slots, np.cumsum(tied) - tied / 2, levels))
