"""Low-rank adapters (LoRA) that act on a question's tokens and leave the prefix as the model reads it.

Training then needs no gradient for the long passage, which is what makes it affordable on a CPU.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor

from predcouncil.errors import InputError


class AdaptedLinear(torch.nn.Module):
    """base(x) + x @ down @ up, while it is active."""

    def __init__(self, base: torch.nn.Module, down: Tensor, up: Tensor) -> None:
        super().__init__()
        self.base, self.down, self.up, self.active = base, down, up, False

    def forward(self, states: Tensor) -> Tensor:
        result: Tensor = self.base(states)
        if not self.active:
            return result
        return torch.addmm(result.flatten(0, -2), states.flatten(0, -2) @ self.down, self.up).view(
            result.shape
        )


class Adapters:
    def __init__(self, network: torch.nn.Module, factors: Mapping[str, tuple[Tensor, Tensor]]) -> None:
        """`factors` holds `down` and `up` for each linear layer, by its name in the network."""
        like, modules = next(network.parameters()), dict(network.named_modules())
        if unknown := factors.keys() - modules.keys():
            raise InputError(f"The head was trained for another model: this one has no {min(unknown)}.")
        self.layers = {
            name: AdaptedLinear(modules[name], down.to(like), up.to(like))
            for name, (down, up) in factors.items()
        }
        for name, layer in self.layers.items():
            network.set_submodule(name, layer)

    @contextmanager
    def active(self) -> Iterator[None]:
        for layer in self.layers.values():
            layer.active = True
        try:
            yield
        finally:
            for layer in self.layers.values():
                layer.active = False
