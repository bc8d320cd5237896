"""Linear layers in 8-bit integers on a CPU, by torch's oneDNN kernels.

Weights have a scale for each output and activations one for each token. A few input channels are far larger
than the rest, so each channel's size is first shared between activations and weights (SmoothQuant).
Both are then rotated in small groups of channels, which spreads the spikes that remain (as in QuaRot).
"""

import platform
from collections.abc import Callable
from functools import cache, reduce

import torch
from torch import Tensor

from predcouncil.engines.matmul import matmul

# Rows that are converted at once, so that they stay in the processor's cache.
_ROWS = 128
_GROUP = 16
_HADAMARD = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * 4) / 4


def quantise(network: torch.nn.Module, output_layer: torch.nn.Module, run: Callable[[], object]) -> None:
    """Convert a network in place. `run` passes a sample text through it, to measure the channels."""
    kind = Int8Linear if has_kernels() else _WidenedLinear
    for module in list(network.modules()):
        for name, child in list(module.named_children()):
            if type(child) is torch.nn.Linear and child is not output_layer:
                setattr(module, name, kind(child))
    network.float()
    run()


def has_kernels() -> bool:
    return torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")


@cache
def weight_limit() -> int:
    """The largest weight. Without VNNI, pairs of products are summed in 16 bits, which 127 would overflow."""
    weights = _PackedWeights(torch.full((64, 64), 127, dtype=torch.int8), torch.ones(64))
    sums = weights.times(torch.full((16, 64), 255, dtype=torch.uint8))
    return 127 if bool((sums == 64 * 127 * 127).all()) else 63


class _PackedWeights:
    def __init__(self, weights: Tensor, scales: Tensor) -> None:
        self.packed = torch.ops.onednn.qlinear_prepack(weights, [_ROWS, weights.shape[1]])
        self.scales, self.zeros = scales, torch.zeros(len(scales), dtype=torch.long)

    def times(self, codes: Tensor) -> Tensor:
        """(codes - 128) @ weights.T. Signed codes would take oneDNN's slow reference kernel."""
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return result


class _WidenedLinear(torch.nn.Module):
    """The fallback without int8 kernels: weights stay as stored, and become float32 for each product."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        # Not a parameter, so that converting the network to float32 passes it by.
        self.stored, self.bias = linear.weight.data, linear.bias

    def forward(self, states: Tensor) -> Tensor:
        return self._product(states.reshape(-1, states.shape[-1])).view(*states.shape[:-1], -1)

    def _product(self, rows: Tensor) -> Tensor:
        return matmul(rows, self.stored.float().T, self.bias)


class Int8Linear(_WidenedLinear):
    """An int8 linear layer. It converts its weights on first use, so no float32 copy of a network is held."""

    weights: _PackedWeights | None = None

    def _product(self, rows: Tensor) -> Tensor:
        self.weights = self.weights or self._convert(rows)
        smooth = _rotated(rows * self.smoothing)
        steps = torch.maximum(smooth.amax(1, True), -smooth.amin(1, True)).clamp_(min=1e-12).div_(127)
        # The cast truncates, so the extra half rounds.
        codes = smooth.mul_(steps.reciprocal()).add_(128.5).to(torch.uint8)
        result = self.weights.times(codes).mul_(steps)
        return result if self.bias is None else result.add_(self.bias)

    def _convert(self, rows: Tensor) -> _PackedWeights:
        # Each token has its own scale, so what matters is a channel's size within its token.
        activation = torch.nn.functional.normalize(rows).square().mean(0).sqrt()
        weight = self.stored[:: max(1, len(self.stored) // _ROWS)].float().square().mean(0).sqrt()
        shift = (_floored(activation) / _floored(weight)).sqrt()
        self.smoothing = shift.reciprocal()
        codes, scales = torch.empty(self.stored.shape, dtype=torch.int8), torch.empty(len(self.stored))
        for start in range(0, len(codes), _ROWS):
            part = slice(start, start + _ROWS)
            block = _rotated(self.stored[part].to(torch.float32, copy=True).mul_(shift))
            scales[part] = block.abs().amax(1).clamp_(min=1e-12) / weight_limit()
            codes[part] = block.mul_(1 / scales[part, None]).round_()
        del self.stored
        return _PackedWeights(codes, scales)


def _rotated(rows: Tensor) -> Tensor:
    """The rotation is orthogonal, so it leaves products as they are. It cuts their error to a third."""
    return rows if rows.shape[1] % _GROUP else matmul(rows.reshape(-1, _GROUP), _HADAMARD).view(rows.shape)


def _floored(sizes: Tensor) -> Tensor:
    """Apply a floor, since a channel that is quiet in the calibration text may not be quiet in other text."""
    return sizes.clamp(min=max(float(sizes.median()) / 2, 1e-12))
