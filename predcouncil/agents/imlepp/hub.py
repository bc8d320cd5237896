"""The hub: a predictive-coding unit whose evidence is the latest state that each of its spokes has reported.

    E(h) = ½ ‖h − ρ h_before‖²  +  Σ over the spokes s of  gain_s · ½ Π_s ‖z_s − (W_s h + b_s)‖²

It never changes a spoke's state z_s. It only conditions the spoke's next prediction:

    hub = Hub(12, {"vision": Spoke(8), "language": Spoke(32, fade=0.9)})
    state = hub.begin(rows)
    state = hub.update(state, {"vision": seen})                      # a frame
    state = hub.update(state, {"vision": seen, "language": heard})   # a frame and a word
    landscape = energy(torch.cat([seen, state.latent], -1))          # E(x; z, h)

A hub's `latent` may be reported to a hub above it. Tensors are (rows, size), of about unit scale.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from predcouncil.agents.imlepp.readouts import Gaussian
from predcouncil.agents.imlepp.unit import Channel, DescentConfig, Unit, UnitState, Weight

_DESCENT = DescentConfig(steps=60, tolerance=1e-2, momentum=0.7)

# `observed` holds each spoke's latest input, and `gains` its current weight.
HubState = UnitState


@dataclass(frozen=True)
class Spoke:
    """One input to a hub.

    Its last value is kept until the next, and each update scales its gain by `fade`.
    """

    size: int
    precision: float = 4.0
    fade: float = 1.0


class Hub(nn.Module):
    """A hub over named spokes. `retention` is ρ, the fraction of its last state that it predicts to keep."""

    def __init__(
        self,
        size: int,
        spokes: Mapping[str, Spoke],
        retention: float = 0.0,
        descent: DescentConfig = _DESCENT,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.spokes, self.retention, self.descent = dict(spokes), retention, descent
        generator = torch.Generator().manual_seed(seed)
        channels = {
            name: Channel(size, Gaussian(spoke.size, spoke.precision), generator=generator)
            for name, spoke in spokes.items()
        }
        self.unit = Unit(size, channels).requires_grad_(False)

    def begin(self, rows: int) -> HubState:
        """The initial state, with no input from any spoke."""
        return self.unit.infer(next(self.parameters()).new_zeros(rows, self.unit.size), {})

    def update(
        self, state: HubState, reports: Mapping[str, Tensor], gains: Mapping[str, Weight] | None = None
    ) -> HubState:
        """Run inference again with new inputs from some spokes.

        A gain is attention: a number, or one per row.
        """
        faded = {name: gain[..., 0] * self.spokes[name].fade for name, gain in state.gains.items()}
        fresh = {name: (gains or {}).get(name, 1.0) for name in reports}
        return self.unit.infer(
            self.retention * state.latent,
            {**state.observed, **reports},
            gains={**faded, **fresh},
            descent=self.descent,
            start=state.latent,
        )

    def settle(self, reports: Mapping[str, Tensor], gains: Mapping[str, Weight] | None = None) -> HubState:
        """Run one update from the initial state."""
        return self.update(self.begin(len(next(iter(reports.values())))), reports, gains)

    def expects(self, state: HubState, spoke: str) -> Tensor:
        """The top-down expectation of a spoke's state, whether or not it has reported."""
        return self.unit.generate(state.latent, spoke)

    def fit(
        self,
        reports: Mapping[str, Tensor],
        gains: Mapping[str, Tensor] | None = None,
        *,
        steps: int = 150,
        batch: int = 256,
        rate: float = 0.05,
        decay: float = 0.3,
        seed: int = 0,
    ) -> "Hub":
        """Learn by local errors from rows of simultaneous reports. A gain of 0 marks a spoke as absent.

        Without `decay` the weights would grow for ever, since a smaller h always costs less.
        """
        first = next(iter(reports.values()))
        generator = torch.Generator(first.device).manual_seed(seed)
        links = [self.unit.channels[name].links[0] for name in reports]
        optimiser = torch.optim.Adam([link.bias for link in links])
        optimiser.add_param_group({"params": [link.weight for link in links], "weight_decay": decay})
        for step in range(steps):
            rows = torch.randint(len(first), (batch,), generator=generator, device=first.device)
            state = self.settle(
                *({name: each[rows] for name, each in part.items()} for part in (reports, gains or {}))
            )
            for parameter, gradient in self.unit.weight_gradients(state).items():
                parameter.grad = gradient
            for group in optimiser.param_groups:
                group["lr"] = rate * (1 - step / steps)
            optimiser.step()
        return self
