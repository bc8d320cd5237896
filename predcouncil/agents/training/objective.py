"""The interface between the trainer and a model with its loss."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import torch

from predcouncil.agents.training.examples import Example
from predcouncil.schemas.training import Measures

Examples = Sequence[Example]


class Objective(torch.nn.Module, ABC):
    def trainable_state(self) -> dict[str, torch.Tensor]:
        """The tensors that training changes. All others are built anew from the settings."""
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    @abstractmethod
    def loss(self, batch: Examples, step: int) -> tuple[torch.Tensor, Measures]:
        """The loss to minimise, and its components for the report."""

    @abstractmethod
    def measure(self, batches: Sequence[Examples]) -> Measures:
        """The metrics over all held-out examples together."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Save the model in the format that transformers loads."""


def weighted_mean(parts: Sequence[Measures], weights: Sequence[float] | None = None) -> Measures:
    """The weighted mean of each metric over the parts."""
    weights = weights or [1] * len(parts)
    return {
        name: sum(part[name] * weight for part, weight in zip(parts, weights, strict=True)) / sum(weights)
        for name in (parts[0] if parts else ())
    }
