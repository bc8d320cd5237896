"""The predictive-coding unit: a latent z that settles between a prediction x and what its channels observe.

    E = ½ (z − x)ᵀ Π (z − x)  +  Σ over the observed channels of  gain · (the channel's energy)

A channel carries z down through any hidden levels, each with a Gaussian error, to a readout. A pipeline has
one channel; a hub has one for each spoke. Inference and learning descend E by local errors, with no autograd:

    unit = Unit(8, {"eye": Channel(8, Gaussian(4, precision=25.0))})
    state = unit.infer(prediction, {"eye": seen}, gains={"eye": attention})
    unit.learn(state, rate=0.01)
    percept = unit.generate(state.latent, "eye")

Tensors are (..., size), with any leading dimensions, on the device that the unit has been moved to.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import torch
from torch import Tensor, nn

from predcouncil.agents.imlepp.readouts import Gaussian, Readout

Weight = float | Tensor


@dataclass(frozen=True)
class DescentConfig:
    """Settings of gradient descent. A row has settled once no gradient of its energy exceeds `tolerance`.

    With no `rate`, each row takes the largest step that its precisions make safe. `momentum` (try 0.8) speeds
    a unit whose precisions differ widely.
    """

    steps: int = 50
    tolerance: float = 1e-3
    rate: float | None = None
    momentum: float = 0.0


class Link(nn.Module):
    """f(z) = W z + b, from one level to the next below. A hidden level passes through tanh first."""

    def __init__(self, above: int, readout: Readout, squash: bool, generator: torch.Generator | None) -> None:
        super().__init__()
        self.readout, self.squash = readout, squash
        self.weight = nn.Parameter(torch.randn(readout.size, above, generator=generator) / above**0.5)
        self.bias = nn.Parameter(torch.zeros(readout.size))

    def activity(self, above: Tensor) -> Tensor:
        return above.tanh() if self.squash else above

    def drive(self, above: Tensor) -> Tensor:
        return nn.functional.linear(self.activity(above), self.weight, self.bias)

    def carry_up(self, error: Tensor, above: Tensor) -> Tensor:
        return error @ self.weight * (1 - above.tanh().square()) if self.squash else error @ self.weight

    def curvature(self) -> Tensor:
        """A bound on ‖W‖² from the row sums of W Wᵀ or WᵀW: far cheaper than a singular value."""
        weight = self.weight if len(self.weight) < self.weight.shape[1] else self.weight.T
        gram = weight @ weight.T
        return (gram @ gram).abs().sum(1).max().sqrt() * self.readout.curvature


class Channel(nn.Module):
    """From a latent of size `latent`, through `hidden` levels of the sizes given, to a readout."""

    def __init__(
        self,
        latent: int,
        readout: Readout,
        hidden: Sequence[int] = (),
        hidden_precision: float = 1.0,
        generator: torch.Generator | None = None,
    ) -> None:
        super().__init__()
        readouts = [*(Gaussian(size, hidden_precision) for size in hidden), readout]
        self.readout = readout
        self.links = [
            Link(above, each, depth > 0, generator)
            for depth, (above, each) in enumerate(zip([latent, *hidden], readouts, strict=True))
        ]
        self.levels = nn.ModuleList(self.links)

    @classmethod
    def direct(cls, readout: Readout) -> "Channel":
        """A channel that starts as the identity, so that the latent is the readout's drive."""
        channel = cls(readout.size, readout, generator=torch.Generator())
        nn.init.eye_(channel.links[0].weight)
        return channel

    def drives(self, latent: Tensor) -> list[Tensor]:
        """What the latent alone predicts of each hidden level, and last of the readout."""
        levels = [latent]
        for link in self.links:
            levels.append(link.drive(levels[-1]))
        return levels[1:]


@dataclass(frozen=True)
class UnitState:
    """A unit's latent state, with the prediction and the observations from which it was inferred."""

    latent: Tensor
    hidden: Mapping[str, Sequence[Tensor]]
    prior: Tensor
    prior_precision: Weight
    observed: Mapping[str, Tensor]
    gains: Mapping[str, Tensor]
    # The settling time of each row, in steps of descent.
    steps: Tensor

    @property
    def mismatch(self) -> Tensor:
        """‖z − x‖: how far the evidence moved the state from its prediction."""
        distance: Tensor = torch.linalg.vector_norm(self.latent - self.prior, dim=-1)
        return distance

    @property
    def prior_energy(self) -> Tensor:
        return (self.prior_precision * (self.latent - self.prior).square()).sum(-1) / 2

    @property
    def states(self) -> list[Tensor]:
        return [self.latent, *(level for levels in self.hidden.values() for level in levels)]

    def moved(self, states: Sequence[Tensor]) -> "UnitState":
        rest = iter(states[1:])
        hidden = {name: [next(rest) for _ in levels] for name, levels in self.hidden.items()}
        return replace(self, latent=states[0], hidden=hidden)


class Unit(nn.Module):
    def __init__(self, size: int, channels: Mapping[str, Channel]) -> None:
        super().__init__()
        self.size, self.channels = size, dict(channels)
        self.below = nn.ModuleDict(channels)

    def generate(self, latent: Tensor, channel: str) -> Tensor:
        """g(z): the mean of a Gaussian channel, or the probabilities of a categorical one."""
        return self.channels[channel].readout.expected(self.channels[channel].drives(latent)[-1])

    def surprise(self, latent: Tensor, channel: str, observed: Tensor) -> Tensor:
        """The readout's energy before any inference. For categories it is the surprisal, in nats."""
        return self.channels[channel].readout.energy(self.channels[channel].drives(latent)[-1], observed)

    def energy(self, unit_state: UnitState) -> Tensor:
        """E of each row."""
        total = unit_state.prior_energy
        for name in unit_state.observed:
            for link, above, below in self._links(unit_state, name):
                total = total + unit_state.gains[name][..., 0] * link.readout.energy(link.drive(above), below)
        return total

    def state_gradients(self, unit_state: UnitState) -> list[Tensor]:
        """∂E/∂z for each latent and hidden level: its own error, and the error carried up from below."""
        gradients = [unit_state.prior_precision * (unit_state.latent - unit_state.prior)]
        for name in unit_state.observed:
            for depth, (link, above, error) in enumerate(self._errors(unit_state, name), start=1):
                place = 0 if depth == 1 else -1
                gradients[place] = gradients[place] + link.carry_up(error, above)
                if depth < len(self.channels[name].links):
                    gradients.append(-error)
        return gradients

    @torch.no_grad()
    def infer(
        self,
        prior: Tensor,
        observed: Mapping[str, Tensor],
        *,
        prior_precision: Weight = 1.0,
        gains: Mapping[str, Weight] | None = None,
        descent: DescentConfig = DescentConfig(),
        start: Tensor | None = None,
    ) -> UnitState:
        """q(x, s): descend from `start`, or from the prediction, until every row has settled.

        A channel left out of `observed` is silent. `prior_precision` broadcasts against the latent. A gain is
        attention: it scales a channel's precisions, by one number or by one for each row, and 0 is open loop.
        """
        latent = prior if start is None else start
        unit_state = UnitState(
            latent,
            {name: self.channels[name].drives(latent)[:-1] for name in observed},
            prior,
            prior_precision,
            observed,
            {name: torch.as_tensor((gains or {}).get(name, 1.0)).to(prior)[..., None] for name in observed},
            prior.new_zeros(prior.shape[:-1], dtype=torch.long),
        )
        rates = [descent.rate] * len(unit_state.states) if descent.rate else self._safe_rates(unit_state)
        velocities = [torch.zeros_like(state) for state in unit_state.states]
        moving = torch.ones_like(unit_state.steps, dtype=torch.bool)
        for _ in range(descent.steps):
            gradients = self.state_gradients(unit_state)
            moving &= torch.cat(gradients, -1).abs().amax(-1) > descent.tolerance
            if not moving.any():
                break
            unit_state.steps.add_(moving)
            for velocity, rate, gradient in zip(velocities, rates, gradients, strict=True):
                velocity.mul_(descent.momentum).sub_(rate * gradient).mul_(moving[..., None])
            unit_state = unit_state.moved(
                [state + step for state, step in zip(unit_state.states, velocities, strict=True)]
            )
        return unit_state

    @torch.no_grad()
    def weight_gradients(self, unit_state: UnitState) -> dict[Tensor, Tensor]:
        """∂(mean E)/∂W = (the error below) × (the activity above), for the parameters of observed channels.

        To use one of torch's optimisers in place of `learn`, set each parameter's `grad` from this.
        """
        gradients: dict[Tensor, Tensor] = {}
        for name in unit_state.observed:
            for link, above, error in self._errors(unit_state, name):
                errors, activity = error.reshape(-1, error.shape[-1]), link.activity(above)
                gradients[link.weight] = errors.T @ activity.reshape(len(errors), -1) / len(errors)
                gradients[link.bias] = errors.mean(0)
        return gradients

    @torch.no_grad()
    def learn(self, unit_state: UnitState, rate: float, only: Sequence[str] | None = None) -> None:
        """One local, online step for the observed channels, or for `only` those named."""
        if only is not None:
            unit_state = replace(unit_state, observed={name: unit_state.observed[name] for name in only})
        for parameter, gradient in self.weight_gradients(unit_state).items():
            parameter.sub_(gradient, alpha=rate)

    def _links(self, unit_state: UnitState, name: str) -> Iterator[tuple[Link, Tensor, Tensor]]:
        levels = pairwise([unit_state.latent, *unit_state.hidden[name], unit_state.observed[name]])
        for link, (above, below) in zip(self.channels[name].links, levels, strict=True):
            yield link, above, below

    def _errors(self, unit_state: UnitState, name: str) -> Iterator[tuple[Link, Tensor, Tensor]]:
        for link, above, below in self._links(unit_state, name):
            yield link, above, unit_state.gains[name] * link.readout.error(link.drive(above), below)

    def _safe_rates(self, unit_state: UnitState) -> Sequence[Weight]:
        """One over a bound on each state's curvature. A link that moves at both ends counts twice."""
        curvatures = [torch.as_tensor(unit_state.prior_precision).to(unit_state.prior)]
        for name, gain in unit_state.gains.items():
            links = self.channels[name].links
            pulls = [2 * link.curvature() for link in links[:-1]] + [links[-1].curvature()]
            curvatures[0] = curvatures[0] + gain * pulls[0]
            curvatures += [
                gain * (2 * link.readout.curvature + pull)
                for link, pull in zip(links, pulls[1:], strict=False)
            ]
        return [1 / curvature.clamp(min=1e-12) for curvature in curvatures]
