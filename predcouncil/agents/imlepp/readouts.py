"""Readouts of a predictive-coding unit: the sensory term of its energy, and that term's gradient.

A readout turns a drive (..., size) into what is expected. Targets have the drive's shape, so a category is
one-hot, and a category of zeros says nothing: it has no energy and no error.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus


class Readout(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def curvature(self) -> float:
        """A bound on the energy's second derivative, which sets a safe step."""

    def expected(self, drive: Tensor) -> Tensor: ...

    def energy(self, drive: Tensor, target: Tensor) -> Tensor:
        """(...,), in nats."""

    def error(self, drive: Tensor, target: Tensor) -> Tensor:
        """The energy's gradient in the drive."""


@dataclass(frozen=True)
class Gaussian:
    """½ εᵀ Π ε, with one precision or one for each dimension."""

    size: int
    precision: float | Tensor = 1.0

    @property
    def curvature(self) -> float:
        return float(torch.as_tensor(self.precision).max())

    def expected(self, drive: Tensor) -> Tensor:
        return drive

    def energy(self, drive: Tensor, target: Tensor) -> Tensor:
        return (self.precision * (drive - target).square()).sum(-1) / 2

    def error(self, drive: Tensor, target: Tensor) -> Tensor:
        return self.precision * (drive - target)


@dataclass(frozen=True)
class Softmax:
    """yᵢ = exp(zᵢ) / Σ exp(zⱼ)."""

    curvature = 0.5

    def log_response(self, drive: Tensor) -> Tensor:
        return drive.log_softmax(-1)

    def slope(self, drive: Tensor) -> float:
        """The derivative of the log response before normalisation."""
        return 1.0


@dataclass(frozen=True)
class Divisive:
    """yᵢ = Rᵢⁿ / (σⁿ + Σ Rⱼⁿ). A firing rate cannot be negative, so R is the softplus of the drive."""

    exponent: float = 2.0
    semi_saturation: float = 0.01

    @property
    def curvature(self) -> float:
        return self.exponent**2 / 2 + self.exponent / 4

    def log_response(self, drive: Tensor) -> Tensor:
        raised = self.exponent * _log_softplus(drive)
        floor = raised.new_tensor(self.exponent * math.log(self.semi_saturation))
        return raised - raised.logsumexp(-1, keepdim=True).logaddexp(floor)

    def slope(self, drive: Tensor) -> Tensor:
        return self.exponent * (logsigmoid(drive) - _log_softplus(drive)).exp()


def _log_softplus(drive: Tensor) -> Tensor:
    # Far below zero the softplus underflows, and its log is the drive itself.
    return softplus(drive.clamp(min=-30)).log() + (drive - drive.clamp(min=-30))


Normalisation = Softmax | Divisive
NORMALISATIONS: dict[str, Normalisation] = {"softmax": Softmax(), "divisive": Divisive()}


@dataclass(frozen=True)
class Categorical:
    """−Σ Tᵢ log yᵢ. Under softmax its error is y − T."""

    size: int
    normalisation: Normalisation = NORMALISATIONS["softmax"]

    @property
    def curvature(self) -> float:
        return self.normalisation.curvature

    def expected(self, drive: Tensor) -> Tensor:
        return self.normalisation.log_response(drive).exp()

    def energy(self, drive: Tensor, target: Tensor) -> Tensor:
        return -(target * self.normalisation.log_response(drive)).sum(-1)

    def error(self, drive: Tensor, target: Tensor) -> Tensor:
        residual = self.expected(drive) * target.sum(-1, keepdim=True) - target
        return residual * self.normalisation.slope(drive)


@dataclass(frozen=True)
class Factored:
    """A product of categorical experts, each on its own slice: one for each feature of a phoneme."""

    sizes: tuple[int, ...]
    normalisation: Normalisation = NORMALISATIONS["softmax"]

    @property
    def size(self) -> int:
        return sum(self.sizes)

    @property
    def curvature(self) -> float:
        return self.normalisation.curvature

    def expected(self, drive: Tensor) -> Tensor:
        return torch.cat([expert.expected(part) for expert, part in self._slices(drive)], -1)

    def energy(self, drive: Tensor, target: Tensor) -> Tensor:
        slices = zip(self._slices(drive), target.split(self.sizes, -1), strict=True)
        return torch.stack([expert.energy(part, wanted) for (expert, part), wanted in slices]).sum(0)

    def error(self, drive: Tensor, target: Tensor) -> Tensor:
        slices = zip(self._slices(drive), target.split(self.sizes, -1), strict=True)
        return torch.cat([expert.error(part, wanted) for (expert, part), wanted in slices], -1)

    def _slices(self, drive: Tensor) -> list[tuple[Categorical, Tensor]]:
        return [
            (Categorical(part.shape[-1], self.normalisation), part) for part in drive.split(self.sizes, -1)
        ]
