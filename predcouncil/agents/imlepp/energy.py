"""The learned conditional energy E(x; c), trained by denoising.

A network turns the condition c (a pipeline's state, joined to the hub's) into the depths a, centres μ and
widths s of a few quadratic wells, and the energy is their soft minimum:

    E_σ(x; c) = −log Σ_k a_k(c) N(x; μ_k(c), s_k(c)² + σ²)

σ is the diffusion's noise level. Every level is thus one landscape, blurred exactly, and the network runs
once for a prediction, not once for each Langevin step. How many wells are used, and where, is learned.

    energy = train_energy(next_states, conditions, seed=0)      # rows of about unit scale
    predictions = anneal(energy(conditions), generator)         # see sampler.py
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

# The noise levels that training covers and annealing descends, for states of about unit scale.
LOWEST_NOISE, HIGHEST_NOISE = 0.02, 3.0

Gradient = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Landscape:
    """The energy under each of n conditions. States are (n, size); a single condition serves any n.

    Chains come last in memory, so that arithmetic is vectorised however few dimensions a state has.
    """

    log_weight: Tensor  # (wells, n)
    centre: Tensor  # (wells, size, n)
    variance: Tensor  # (wells, size, n)

    def blurred(self, noise: float | Tensor) -> "Landscape":
        """The landscape of x + σε. `noise` is σ: one number, or one for each chain."""
        return Landscape(self.log_weight, self.centre, self.variance + noise**2)

    def repeated(self, chains: int) -> "Landscape":
        """Each condition `chains` times in a row, so that samples reshape to (n, chains, size)."""
        return Landscape(*(part.repeat_interleave(chains, -1) for part in vars(self).values()))

    def energy(self, states: Tensor) -> Tensor:
        """E(x), (n). It is normalised, so it is also the surprise −log p(x) in nats."""
        distance = ((states.T - self.centre).square() / self.variance).sum(1)
        return states.shape[1] / 2 * math.log(2 * math.pi) - (self._depth() - distance / 2).logsumexp(0)

    def gradient(self) -> Gradient:
        """x ↦ ∇E(x): each well's pull, weighted by its share of x. What does not depend on x is done once."""
        depth, precision = self._depth(), self.variance.reciprocal()

        def at(states: Tensor) -> Tensor:
            offset = states.T - self.centre
            pull = offset * precision
            share = torch.add(depth, (pull * offset).sum(1), alpha=-0.5).softmax(0)
            return (pull * share[:, None]).sum(0).T

        return at

    def moments(self) -> tuple[Tensor, Tensor]:
        """The mean and variance of the energy's distribution, each (n, size)."""
        weight = self.log_weight.exp()[:, None]
        mean = (weight * self.centre).sum(0)
        return mean.T, (weight * (self.variance + (self.centre - mean).square())).sum(0).T

    def _depth(self) -> Tensor:
        return self.log_weight - self.variance.log().sum(1) / 2


class Energy(nn.Module):
    """A network from conditions (n, condition_size) to their `Landscape`.

    With one well it is a Gaussian predictor.
    """

    def __init__(self, size: int, condition_size: int, wells: int = 8, hidden: int = 64, seed: int = 0):
        super().__init__()
        self.shape = (size, condition_size, wells, hidden)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.features = nn.Sequential(
                nn.Linear(condition_size, hidden), nn.SiLU(), nn.Linear(hidden, hidden), nn.SiLU()
            )
            self.wells = nn.Linear(hidden, wells * (1 + 2 * size))
            # All wells share a linear trend, so the network need only learn what departs from it.
            self.trend = nn.Linear(condition_size, size, bias=False)
            nn.init.zeros_(self.trend.weight)
            nn.init.zeros_(self.wells.bias)
            # Wells that start in one place would get the same gradient, and never part.
            nn.init.normal_(self.wells.bias.view(wells, -1)[:, 1 : 1 + size], std=size**-0.5)

    def forward(self, conditions: Tensor) -> Landscape:
        size, _, wells, _ = self.shape
        outputs = torch.addmm(self.wells.bias[:, None], self.wells.weight, self.features(conditions).T)
        depth, centre, width = outputs.view(wells, 1 + 2 * size, -1).split([1, size, size], 1)
        variance = nn.functional.softplus(width).square() + LOWEST_NOISE**2
        return Landscape(depth[:, 0].log_softmax(0), centre + self.trend.weight @ conditions.T, variance)

    def arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        """The weights as arrays. The prefix lets them share a file with those of other models."""
        tensors = {"shape": torch.tensor(self.shape), **self.state_dict()}
        return {prefix + name: tensor.cpu().numpy() for name, tensor in tensors.items()}

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, NDArray[Any]], prefix: str = "", device: torch.device | str = "cpu"
    ) -> Self:
        """Load a stored energy, frozen. Call `requires_grad_()` to train it further."""
        energy = cls(*arrays[prefix + "shape"].tolist())
        energy.load_state_dict({name: torch.tensor(arrays[prefix + name]) for name in energy.state_dict()})
        return energy.to(device).requires_grad_(False)


def denoising_loss(landscape: Landscape, states: Tensor, generator: torch.Generator) -> Tensor:
    """The mean of (σ ∇E_σ(x + σε) − ε)², with a log-uniform σ for each row. Conditions get gradients too."""
    level = torch.rand(len(states), generator=generator, device=states.device)
    noise = LOWEST_NOISE * (HIGHEST_NOISE / LOWEST_NOISE) ** level
    epsilon = torch.randn(states.T.shape, generator=generator, device=states.device)
    gradient = landscape.blurred(noise).gradient()(states + (noise * epsilon).T)
    return (noise * gradient.T - epsilon).square().mean()


def fit(
    energy: Energy,
    states: Tensor,
    conditions: Tensor,
    *,
    steps: int = 1000,
    batch: int = 256,
    rate: float = 1e-2,
    evenness: float = 0.0,
    seed: int = 0,
) -> Energy:
    """Train an energy in place, new or not, on the device of `states`. It is returned frozen.

    Where nearly all conditions have one outcome, the other wells can die before the rare conditions that need
    them are learned. `evenness` (try 0.2) rewards equal depths at first, and is gone halfway through.
    """
    energy.to(states.device).requires_grad_()
    generator = torch.Generator(states.device).manual_seed(seed)
    optimiser = torch.optim.Adam(energy.parameters(), betas=(0.9, 0.99), fused=True)
    with torch.enable_grad():
        for step in range(steps):
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 20, 1 - step / steps)
            rows = torch.randint(len(states), (batch,), generator=generator, device=states.device)
            landscape = energy(conditions[rows])
            reward = evenness * max(0, 1 - 2 * step / steps) * landscape.log_weight.mean()
            (denoising_loss(landscape, states[rows], generator) - reward).backward()
            optimiser.step()
            optimiser.zero_grad()
    return energy.requires_grad_(False)


def train_energy(
    states: Tensor, conditions: Tensor, *, wells: int = 8, hidden: int = 64, seed: int = 0, **schedule: Any
) -> Energy:
    """A new energy for states (n, size) under conditions (n, any). `schedule` goes to `fit`."""
    energy = Energy(states.shape[1], conditions.shape[1], wells, hidden, seed)
    return fit(energy, states, conditions, seed=seed, **schedule)
