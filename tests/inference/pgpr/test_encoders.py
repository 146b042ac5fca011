import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from inference.pgpr.encoders import Encoder
from inference.pgpr.text import MAX_SENTENCES, counts, sentence_spans
from inference.pgpr.vectors import MINILM, EncodedText, Projection
from inference.transformer import EncoderUnavailable

ODD_TEXTS = [
    "",
    " \n",
    "?!",
    "One more sentence here. " * 8000,
    "x" * 200_000,
    "论文很好。方法不新。",
    "Ясно 🙂",
]


def test_sentences_are_not_broken_after_abbreviations():
    text = "See Eq. 3 and Fig. 2 in Sec. B.\n\nIt is wrong. 1.\n"
    assert [text[a:b] for a, b in sentence_spans(text)][:2] == [
        "See Eq. 3 and Fig. 2 in Sec. B.",
        "It is wrong.",
    ]


def test_a_huge_review_keeps_its_conclusion():
    text = "This is filler. " * 5000 + "I recommend rejection."
    spans = sentence_spans(text)
    assert len(spans) == MAX_SENTENCES
    assert text[slice(*spans[-1])] == "I recommend rejection."


def test_passages_cover_the_sentences_that_they_join():
    text = EncodedText.of([(0, 4), (5, 9), (10, 14)], np.eye(3, dtype=np.float32))
    assert text.in_passages(2).spans.tolist() == [[0, 4], [5, 14]]
    assert text.in_passages(2).directions.tolist() == [[127, 0, 0], [0, 127, 127]]
    assert text.in_passages(3) is text


def test_counts():
    text = "Why not [3, 4] or the 2D method (2019)? Table 2 and Eq. 5 disagree."
    assert counts(text) == (len(text), 2, 2, 1)


@pytest.mark.parametrize("prefix", ["", "fast:"])
def test_a_local_folder_encodes_odd_texts(tiny_encoder, prefix):
    encoder = Encoder(prefix + tiny_encoder)
    encoded = [EncodedText.from_bytes(text.to_bytes()) for text in encoder.encode(ODD_TEXTS)]
    assert [len(text.spans) for text in encoded] == [0, 0, 0, MAX_SENTENCES, 1, 2, 1]
    projection = Projection.fit(encoded)
    assert np.isfinite(projection(encoded)).all()
    assert Projection.fit(encoder.encode(["", ""])) is None


def test_a_folder_laid_out_like_scibert_loads(tiny_encoder, tmp_path):
    """SciBERT has torch weights and a bare vocabulary, with no tokenizer files."""
    source = Path(tiny_encoder)
    vocabulary = json.loads((source / "tokenizer.json").read_text())["model"]["vocab"]
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    shutil.copy(source / "config.json", tmp_path)
    torch.save(load_file(source / "model.safetensors"), tmp_path / "pytorch_model.bin")
    old, new = (Encoder(str(folder)).encode(["The proof is wrong."])[0] for folder in (tmp_path, source))
    assert np.array_equal(old.directions, new.directions)


def test_the_real_minilm_gives_the_vectors_of_a_plain_loop():
    from transformers import AutoModel, AutoTokenizer

    try:
        encoder = Encoder(MINILM)
    except EncoderUnavailable as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"MiniLM cannot be loaded: {error}")
    sentences = [
        "The proof is wrong.",
        "The experiments on three data sets support every claim.",
        "The proof has an error.",
    ]
    (encoded,) = encoder.encode([" ".join(sentences)])
    vectors = encoded.unit_vectors()

    tokenizer, model = AutoTokenizer.from_pretrained(MINILM), AutoModel.from_pretrained(MINILM)
    with torch.no_grad():
        plain = torch.cat([model(**tokenizer(s, return_tensors="pt"))[0].mean(dim=1) for s in sentences])
    assert torch.cosine_similarity(plain, torch.from_numpy(vectors)).min() > 0.9
    assert vectors[0] @ vectors[2] > vectors[0] @ vectors[1] + 0.2
