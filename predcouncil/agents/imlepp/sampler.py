"""Langevin dynamics on an energy, batched over chains: at one temperature, or annealed over noise."""

from collections.abc import Iterator
from itertools import count, islice, pairwise

import numpy as np
import torch
from torch import Tensor

from predcouncil.agents.imlepp.energy import HIGHEST_NOISE, LOWEST_NOISE, Gradient, Landscape


def langevin(
    gradient: Gradient,
    start: Tensor,
    step: float | Tensor,
    generator: torch.Generator,
    temperature: float | Tensor = 1.0,
) -> Iterator[Tensor]:
    """The states (chains, size) after each step, without end, of

        x ← x − h ∇E(x) + √(2 h T) (ξ + ξ′) / 2

    where ξ′ is the next step's ξ (Leimkuhler and Matthews 2013). It costs what Euler's step does, but a
    quadratic well gets its exact variance at any stable h. `step` and `temperature` broadcast against x.
    """
    return _steps(gradient, start, step, _noise_increments(start, generator), temperature)


def _noise_increments(like: Tensor, generator: torch.Generator) -> Iterator[Tensor]:
    """Yield the noise ξ + ξ′ for each step."""
    draws = (
        torch.randn(like.T.shape, generator=generator, device=like.device, dtype=like.dtype).T
        for _ in count()
    )
    return (this.add_(following) for this, following in pairwise(draws))


def _steps(
    gradient: Gradient,
    start: Tensor,
    step: float | Tensor,
    increments: Iterator[Tensor],
    temperature: float | Tensor,
) -> Iterator[Tensor]:
    states = start.T.contiguous().T
    stride = torch.as_tensor(step, device=start.device)
    reach = (stride * temperature / 2).sqrt()
    for increment in increments:
        states = torch.addcmul(states, stride, gradient(states), value=-1).addcmul_(reach, increment)
        yield states


def noise_levels(landscape: Landscape, noise: float, levels: int) -> Iterator[Landscape]:
    """Even steps in log(σ² + s²), so that none is spent on noise far below the narrowest well's width s."""
    narrowest = max(float(landscape.variance.min()), LOWEST_NOISE**2)
    for total in np.geomspace(narrowest, noise**2 + narrowest, levels)[::-1].tolist():
        yield landscape.blurred(max(total - narrowest, 0) ** 0.5)


@torch.no_grad()
def anneal(
    landscape: Landscape,
    generator: torch.Generator,
    *,
    start: Tensor | None = None,
    noise: float = HIGHEST_NOISE,
    levels: int = 16,
    steps: int = 4,
    temperature: float = 1.0,
) -> Tensor:
    """One sample (n, size) for each condition; `landscape.repeated(chains)` gives more.

    Chains take `steps` Langevin steps at each of `levels` noise levels, which fall from `noise` to none.
    A warm start is `start` (n, size) with a `noise` too low to carry it out of its well.
    """
    if start is None:
        mean, variance = landscape.blurred(noise).moments()
        start = torch.normal(mean, variance.sqrt(), generator=generator)
    # One stream for all levels: a new one at each would lose noise, and leave the wider wells too cold.
    states, increments = start, _noise_increments(start, generator)
    for level in noise_levels(landscape, noise, levels):
        # No well is stiffer than 1 / variance, so this step is stable in all of them.
        path = _steps(level.gradient(), states, level.variance.amin(0).T, increments, temperature)
        states = next(islice(path, steps - 1, None))
    return states
