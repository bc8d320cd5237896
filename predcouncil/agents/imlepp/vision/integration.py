"""The vision hub: one state for the scene and all objects, and each object's view of that state."""

import torch
from torch import Tensor

from predcouncil.agents.imlepp.hub import Hub, HubState, Spoke
from predcouncil.agents.imlepp.unit import DescentConfig
from predcouncil.agents.imlepp.vision.early_vision import KINDS
from predcouncil.agents.imlepp.vision.world import COLOURS, SIDE, nearest_other

# A wall or a ball farther than this many pixels reads as being this far.
REACH = 8.0
_PRECISION = 4.0
# Each input ends in a constant 1, so that the hub's state records how much weight the input had.
_REPORT = 5
HUB_SIZE = _REPORT * KINDS + 3


def own_view(chains: Tensor) -> Tensor:
    """The condition of an object that is cut off from the hub: z alone, at about unit scale."""
    return torch.cat([VisionHub.scaled(chains[..., :2]), chains[..., 2:]], -1)


def is_encounter(views: Tensor) -> Tensor:
    """Whether the nearest object is well within reach, for rows of `VisionHub.view`."""
    return views[:, 6] > 1


class VisionHub:
    """The vision hub. Pipelines come and go, so each has its own slice of the state, with fixed weights."""

    def __init__(self, device: torch.device) -> None:
        spokes = {name: Spoke(_REPORT, _PRECISION) for name in COLOURS} | {"scene": Spoke(3, _PRECISION)}
        self.hub = Hub(HUB_SIZE, spokes, descent=DescentConfig(steps=3, rate=1 / (1 + _PRECISION))).to(device)
        for name, part in zip(spokes, torch.eye(HUB_SIZE).split(_REPORT), strict=True):
            self.hub.unit.channels[name].links[0].weight.copy_(part)

    @staticmethod
    def scaled(pixels: Tensor) -> Tensor:
        return pixels / (SIDE / 2)

    def integrate(self, arena: Tensor, states: Tensor, precision: Tensor) -> HubState:
        """From the scene (videos, 2) and objects (videos, kinds, 4). A `precision` of 0 mutes an object."""
        reports = dict(zip(COLOURS, own_view(states).unbind(1), strict=True)) | {"scene": self.scaled(arena)}
        return self.hub.settle(
            {name: torch.nn.functional.pad(report, (0, 1), value=1) for name, report in reports.items()},
            dict(zip(COLOURS, precision.unbind(1), strict=True)),
        )

    def view(self, hub: HubState, chains: Tensor) -> Tensor:
        """The condition (videos, kinds, chains, 12): z's velocity, and the hub's state seen from z's place.

        That is the gap to each wall, and the nearest object's gap, bearing and velocity.
        """
        scene = self.hub.expects(hub, "scene")[:, None, None]
        objects = torch.stack([self.hub.expects(hub, name) for name in COLOURS], 1)
        weight = objects[..., -1:]
        objects = objects[..., :-1] / weight.clamp(min=1e-6)
        arena, places = scene[..., :2] / scene[..., 2:] * SIDE / 2, objects[..., :2] * SIDE / 2
        position, velocity = chains.split(2, -1)
        gap, nearest = nearest_other(position, places, weight[..., 0] > 0.5)
        other = torch.cat([places, objects[..., 2:]], -1).take_along_dim(nearest.flatten(1)[..., None], 1)
        place, motion = other.view_as(chains).split(2, -1)
        bearing = torch.nn.functional.normalize(position - place, dim=-1)
        near = (gap < REACH)[..., None]
        gaps = torch.cat([arena - position, arena + position, gap[..., None]], -1).clamp(0, REACH)
        return torch.cat([velocity, (REACH - gaps) / 2, bearing * near, motion * near, near], -1)
