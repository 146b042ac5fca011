import pytest
import torch

from inference.int8 import Int8Linear, to_int8


@torch.inference_mode()
def test_int8_layers_answer_like_floats_whatever_else_is_in_the_batch():
    torch.manual_seed(0)
    model = torch.nn.Sequential(
        torch.nn.Linear(64, 48), torch.nn.Sequential(torch.nn.Linear(48, 8, bias=False))
    )
    inputs = torch.randn(3, 5, 64)
    inputs[0] *= 100
    expected = model(inputs)
    to_int8(model)
    if not isinstance(model[0], Int8Linear):
        pytest.skip("This processor stays with floats.")
    assert isinstance(model[1][0], Int8Linear)
    assert ((model(inputs) - expected).norm(dim=2) < 0.06 * expected.norm(dim=2)).all()
    assert torch.allclose(model(inputs)[1:], model(inputs[1:]))
