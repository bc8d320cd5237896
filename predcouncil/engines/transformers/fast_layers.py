"""Replace layers of a loaded network with faster ones that compute the same function."""

import torch
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from predcouncil.engines.matmul import matmul


def fuse_activations(network: torch.nn.Module) -> None:
    for module in list(network.modules()):
        for name, child in list(module.named_children()):
            if isinstance(child, NewGELUActivation):
                # One kernel, where GPT-2 spells the same function out in eight.
                setattr(module, name, torch.nn.GELU("tanh"))


def use_fast_matmul(network: torch.nn.Module) -> None:
    """Run the network's float32 CPU linear layers through `matmul`. It cannot be trained afterwards."""
    for name, layer in list(network.named_modules(remove_duplicate=False)):
        kind = _REPLACEMENTS.get(type(layer))
        if kind and all(each.is_cpu and each.dtype == torch.float32 for each in layer.parameters()):
            # Both kinds take their two sizes in the reverse of the weight's order.
            with torch.device("meta"):
                faster = kind(*reversed(layer.get_parameter("weight").shape))
            faster.weight, faster.bias = layer.weight, layer.bias
            network.set_submodule(name, faster)


class _Linear(torch.nn.Linear):
    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return _affine(states, self.weight.T, self.bias)


class _Conv1D(Conv1D):
    """GPT-2's linear layer, whose weights lie the other way round."""

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return _affine(states, self.weight, self.bias)


_REPLACEMENTS: dict[type, type[torch.nn.Module]] = {torch.nn.Linear: _Linear, Conv1D: _Conv1D}


def _affine(states: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    return matmul(states.reshape(-1, len(weight)), weight, bias).view(*states.shape[:-1], weight.shape[1])
