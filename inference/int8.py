"""Linear layers in 8-bit integers, through oneDNN's kernels: the ones that torch's compiler emits."""

import torch

ZERO = 64  # Inputs keep to seven bits, because an AVX2 processor overflows when it adds two full products.


class Int8Linear(torch.nn.Module):
    """Weights have a scale for each output and inputs one for each token, so batching changes no result."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self.scales = weight.abs().amax(dim=1).clamp(min=1e-9) / 127
        self.zeros = torch.zeros(len(weight), dtype=torch.int64)
        self.packed = torch.ops.onednn.qlinear_prepack((weight / self.scales[:, None]).round().char(), None)
        self.weight = torch.empty(0)  # Some models ask a layer's weight for its type.
        self.bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        step = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-9) / 63
        levels = rows.mul(1 / step).add_(ZERO + 0.5).char().view(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            levels,
            1.0,
            ZERO,
            self.packed,
            self.scales,
            self.zeros,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        return torch.addcmul(self.bias, outputs, step, out=outputs).view(*inputs.shape[:-1], -1)


def to_int8(model: torch.nn.Module) -> None:
    """Replaces a model's linear layers, on x86 processors. Others stay with floats."""
    if (
        not torch.backends.cpu.get_cpu_capability().startswith("AVX")
        or not torch.backends.mkldnn.is_available()
    ):
        return
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is torch.nn.Linear:
                setattr(parent, name, Int8Linear(child))
