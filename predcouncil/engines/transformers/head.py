"""A trained head: a small classifier that reads a chat model's answer from one of its middle layers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from predcouncil.errors import InputError


@dataclass(frozen=True)
class Head:
    layers: int
    labels: tuple[str, ...]
    weight: Tensor
    bias: Tensor
    # The low-rank factors that were trained with it, by the name of their linear layer.
    adapters: Mapping[str, tuple[Tensor, Tensor]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "pt") as file:
                about = json.loads((file.metadata() or {})["head"])
                weight, bias = file.get_tensor("weight"), file.get_tensor("bias")
                adapters = {
                    name: (file.get_tensor(f"{name}.down"), file.get_tensor(f"{name}.up"))
                    for name in about["adapted"]
                }
        except (OSError, KeyError, SafetensorError) as error:
            raise InputError(f"{path} is not a trained head: {error}") from error
        return cls(about["layers"], tuple(about["labels"]), weight, bias, adapters)

    def save(self, path: Path) -> None:
        about = {"layers": self.layers, "labels": self.labels, "adapted": list(self.adapters)}
        tensors = {"weight": self.weight.contiguous(), "bias": self.bias}
        for name, (down, up) in self.adapters.items():
            tensors |= {f"{name}.down": down.half(), f"{name}.up": up.half()}
        save_file(tensors, path, {"head": json.dumps(about)})

    def logits(self, states: Tensor, labels: Sequence[str]) -> Tensor:
        if not set(labels) <= set(self.labels):
            raise InputError(f"This head knows the labels {', '.join(self.labels)}, not {', '.join(labels)}.")
        rows = [self.labels.index(label) for label in labels]
        return torch.nn.functional.linear(states, self.weight[rows], self.bias[rows])


def keep_layers(network: Any, layers: int) -> None:
    """Drop the layers above those that a head reads."""
    decoder, config = network.get_decoder(), network.config.get_text_config(decoder=True)
    if layers > config.num_hidden_layers:
        raise InputError(f"The head reads layer {layers}, and its model has {config.num_hidden_layers}.")
    decoder.layers = decoder.layers[:layers]
    config.num_hidden_layers = layers
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:layers]
