import torch

from inference.pgpr.vectors import MINILM
from inference.reader.encoder import TunedMiniLM, tuned_weights
from inference.reader.screen import tokenize
from inference.transformer import EncoderUnavailable, load_pretrained, summed_states
from tests.support.needs import missing


def test_the_network_and_its_tokens_are_those_of_transformers():
    try:
        tokenizer, model = load_pretrained(MINILM)
    except EncoderUnavailable as error:
        missing(f"MiniLM cannot be loaded: {error}")
    sentences = ["Eq. 3 isn't naïve!", "The experiments on three data sets support every claim.", "证明"]
    tokens, weights = tokenize(sentences), tuned_weights()
    assert tokens == tokenizer(sentences)["input_ids"]

    ours = summed_states(TunedMiniLM(weights), tokens, "cpu")
    assert not torch.allclose(ours, summed_states(model.eval(), tokens, "cpu"), atol=0.1)
    model.load_state_dict(weights, strict=False)
    assert torch.allclose(ours, summed_states(model, tokens, "cpu"), atol=1e-3)
