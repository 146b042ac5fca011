"""Which features and sentences moved each prediction, by integrated gradients.

Effects are in log-odds of agreeing. A review's effects add up to its distance from a review of which
nothing is known.
"""

from dataclasses import dataclass

import numpy as np
import torch

from inference.pgpr import network
from inference.pgpr.data import Floats, Ints, totals
from inference.pgpr.features import FEATURES
from inference.pgpr.model import Learner

OWN_TEXT, OTHER_TEXT = "This review's text", "The co-reviews' text"
CAUSES = [*dict.fromkeys(FEATURES.values()), OWN_TEXT, OTHER_TEXT]
STEPS = 8


@dataclass(frozen=True)
class Explanation:
    causes: Floats  # A row a review, a column for each of CAUSES.
    sentences: Floats  # The effect of each sentence on its own review, end to end.
    first_sentence: Ints

    def of_sentences(self, review: int) -> Floats:
        return self.sentences[self.first_sentence[review] : self.first_sentence[review + 1]]


def explain(learner: Learner) -> Explanation:
    """For the learner's edition, before grades."""
    model, inputs, size = learner.model, learner.inputs, len(learner.edition)
    with network.one_thread():
        read = network.read_sentences(model.weights, inputs)
        parts = [inputs.features[1], *network.summarise(read, inputs)]
        slopes = [torch.zeros_like(part) for part in parts]
        for step in range(STEPS):
            scaled = [(part * (step + 0.5) / STEPS).requires_grad_() for part in parts]
            gradients = torch.autograd.grad(network.head(model.weights, *scaled).sum(), scaled)
            slopes = [slope + gradient / STEPS for slope, gradient in zip(slopes, gradients, strict=True)]
        features, own, paper = (part * slope for part, slope in zip(parts, slopes, strict=True))
        # A sentence counts twice: in its review's summary, and through that in its paper's.
        slope = slopes[1] + slopes[2] * network.paper_share(inputs)
        sentences = (read * slope[inputs.sentence_review]).sum(dim=1).double().numpy()

    review = inputs.sentence_review.numpy()
    grouping = np.array(
        [[shown == cause for cause in CAUSES[:-2]] for shown in FEATURES.values()], np.float64
    )
    own_text = totals(review, sentences, len(inputs))
    other_text = (own + paper).sum(dim=1).numpy() - own_text
    causes = np.column_stack([features.numpy() @ grouping, own_text, other_text])
    return Explanation(causes[:size], sentences, np.searchsorted(review, np.arange(size + 1)))
