"""Encoding beside a naive transformers loop, and the E-step on 360,000 simulated grades."""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.pgpr_data import iclr, simulated_grades
from inference.pgpr.encoders import Encoder
from inference.pgpr.estep import Observations, Priors, e_step
from inference.pgpr.quality import estimate_quality
from inference.pgpr.text import sentence_spans
from inference.pgpr.vectors import ALIASES, MINILM

REVIEWS = 64  # One chunk of the encoding job.


def naive_encoder() -> Callable[[list[str]], np.ndarray]:
    """One padded batch a review, in float32."""
    tokenizer, model = AutoTokenizer.from_pretrained(MINILM), AutoModel.from_pretrained(MINILM)

    @torch.inference_mode()
    def encode_review(text: str) -> torch.Tensor:
        sentences = [text[start:end] for start, end in sentence_spans(text)]
        batch = tokenizer(sentences, padding=True, truncation=True, max_length=128, return_tensors="pt")
        summed = (model(**batch)[0] * batch["attention_mask"][..., None]).sum(dim=1)
        return torch.nn.functional.normalize(summed)

    return lambda texts: torch.cat([encode_review(text) for text in texts]).numpy()


def seconds(work: Callable[[], object], repeats: int = 2) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def main() -> None:
    texts = (
        np.random.default_rng(0).choice(np.array(iclr(2019).texts, object), REVIEWS, replace=False).tolist()
    )
    naive, full, fast = naive_encoder(), Encoder(MINILM), Encoder(ALIASES["fast"])
    slowest = seconds(lambda: naive(texts))
    print(f"naive loop: {len(texts) / slowest:.1f} reviews a second on {torch.get_num_threads()} threads")
    for name, encoder in {"minilm": full, "fast": fast}.items():
        taken = seconds(partial(encoder.encode, texts))
        print(f"{name}: {len(texts) / taken:.1f} reviews a second, {slowest / taken:.1f} times the loop")
    ours = np.concatenate([text.unit_vectors() for text in full.encode(texts[:16])])
    print(
        f"mean cosine of minilm's vectors with the loop's: {np.mean(np.sum(ours * naive(texts[:16]), 1)):.3f}"
    )

    grades, truth, _ = simulated_grades("random criteria", seed=0, n_reviews=120_000)
    fit = partial(e_step, np.random.default_rng(0).random(len(truth)), Observations.of(grades), Priors())
    posterior = fit()
    print(
        f"E-step, {len(grades):,} grades: {seconds(fit):.2f} s, "
        f"{len(posterior.elbo)} sweeps, converged: {posterior.converged}"
    )
    print(
        f"Gibbs sampling of overall quality: {seconds(lambda: estimate_quality(grades, len(truth)), 1):.1f} s"
    )


if __name__ == "__main__":
    main()
