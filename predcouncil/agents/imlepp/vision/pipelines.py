"""A scene pipeline that is always on and a pipeline for each noticed object, under the vision hub.

    vision = Vision(stored, generator)                    # `stored` is the result of learning.model_task
    percept = vision.begin(frames)
    percept = vision.step(percept, next_frames)           # with attention to spare; or, one object a frame:
    percept = vision.step(percept, next_frames, lambda expected: attend(attention_priorities(expected, task)))

An object's state z is its position and velocity, held by several Langevin chains whose scatter is its
uncertainty. Pipelines are numbered by colour. `percept.hub.latent` is what the central hub receives.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from predcouncil.agents.imlepp.energy import Energy, Landscape
from predcouncil.agents.imlepp.hub import HubState
from predcouncil.agents.imlepp.readouts import Gaussian
from predcouncil.agents.imlepp.sampler import anneal
from predcouncil.agents.imlepp.unit import Channel, DescentConfig, Unit
from predcouncil.agents.imlepp.vision.early_vision import (
    KINDS,
    FrameFeatures,
    extract_features,
    layout_of,
    saliency,
)
from predcouncil.agents.imlepp.vision.integration import VisionHub, own_view
from predcouncil.agents.imlepp.vision.world import CONTACT

# The variance of a sensed position, velocity or wall, in pixels².
SENSORY_VARIANCE = 0.03**2
# Saliency below this starts no pipeline, even with attention to spare.
THRESHOLD = 0.02
# Frames from looking for an object in vain to the removal of its pipeline.
LAG = 5
# These units are diagonal, so one step of the safe size reaches the minimum.
_ONE_STEP = DescentConfig(steps=1)


@dataclass(frozen=True)
class Percept:
    frame_features: FrameFeatures
    arena: Tensor  # (videos, 2): the scene pipeline's state
    chains: Tensor  # (videos, kinds, chains, 4)
    active: Tensor  # (videos, kinds): which pipelines exist
    missing: Tensor  # (videos, kinds): frames since the object was first sought in vain
    attention: Tensor  # (videos, kinds): the gain on each pipeline's sensory precision
    surprise: Tensor  # (videos, kinds): in nats, or NaN for an object that was not both expected and seen
    hub: HubState

    @property
    def state(self) -> Tensor:
        return self.chains.mean(2)

    @property
    def uncertainty(self) -> Tensor:
        """The chains' root-mean-square distance from their mean position, in pixels."""
        return self.chains[..., :2].var(2).sum(-1).sqrt()


def gate(percept: Percept) -> Tensor:
    """The saliency (videos, kinds) of the most salient object that has no pipeline, and 0 for the rest."""
    peaks = saliency(percept.frame_features, percept.active) * percept.frame_features.found
    return peaks * (peaks > THRESHOLD) * attend(peaks)


def attention_priorities(percept: Percept, task: Tensor) -> Tensor:
    """Each object's priority for attention: uncertainty times `task` weight if tracked, or else saliency."""
    return torch.where(percept.active, task * percept.uncertainty, gate(percept))


def attend(priorities: Tensor) -> Tensor:
    """Attend to one object: a gain of 1 for the highest positive priority, and 0 for the rest."""
    return torch.zeros_like(priorities).scatter_(1, priorities.argmax(1, keepdim=True), 1) * (priorities > 0)


def attend_to_all(percept: Percept) -> Tensor:
    """Attention without limit: to every pipeline, and to whatever passes the gate."""
    return (percept.active | (gate(percept) > 0)).float()


class Vision:
    """The vision model. With `hub=False`, objects are predicted by an energy trained without the hub."""

    def __init__(
        self,
        stored: Mapping[str, NDArray[Any]],
        generator: torch.Generator,
        *,
        hub: bool = True,
        chains: int = 16,
    ) -> None:
        self.generator, self.connected, self.chains = generator, hub, chains
        device = generator.device
        self.objects = Energy.from_arrays(stored, "objects." if hub else "isolated.", device)
        self.scene = Energy.from_arrays(stored, "scene.", device)
        self.fastest = float(stored["fastest"])
        self.hub = VisionHub(device)
        self.object_unit, self.scene_unit = (
            Unit(size, {"eye": Channel.direct(Gaussian(size, 1 / SENSORY_VARIANCE))}).to(device)
            for size in (4, 2)
        )

    def begin(self, frames: Tensor) -> Percept:
        """The first frame gives the scene's gist. No object has a pipeline yet."""
        arena, none = layout_of(frames), frames.new_zeros(len(frames), KINDS)
        chains = frames.new_zeros(len(frames), KINDS, self.chains, 4)
        hub = self.hub.integrate(arena, chains.mean(2), none)
        return Percept(
            extract_features(frames, arena, None),
            arena,
            chains,
            none.bool(),
            none,
            none,
            none + math.nan,
            hub,
        )

    def step(
        self, percept: Percept, frames: Tensor, policy: Callable[[Percept], Tensor] = attend_to_all
    ) -> Percept:
        """Predict, attend, correct, integrate. `policy` gives the attention, from the predicted percept."""
        arena = self._scene(percept.arena, frames)
        frame_features = extract_features(frames, arena, percept.frame_features)
        expected = replace(percept, frame_features=frame_features, arena=arena, chains=self.predict(percept))
        seen = self._correct(expected, policy(expected))
        # An object that has long been unseen gets less weight in the predictions of the others.
        precision = seen.active / (1 + (2 * seen.uncertainty / CONTACT).square())
        return replace(seen, hub=self.hub.integrate(arena, seen.state, precision))

    def landscape(self, percept: Percept, which: Tensor) -> Landscape:
        """E(x; z, hub) of the next move, for each chain of the pipelines in `which` (videos, kinds)."""
        view = self.hub.view(percept.hub, percept.chains) if self.connected else own_view(percept.chains)
        landscape: Landscape = self.objects(view[which].flatten(0, 1))
        return landscape

    def predict(self, percept: Percept) -> Tensor:
        """Every active chain, one sampled move later."""
        chains = percept.chains.clone()
        if percept.active.any():
            moves = anneal(
                self.landscape(percept, percept.active), self.generator, noise=1.5, levels=12, steps=3
            )
            # Past the speeds that it learned from the energy only extrapolates, and a chain would run away.
            moves = moves.renorm(2, 0, self.fastest).unflatten(0, (-1, self.chains))
            chains[percept.active] = torch.cat([chains[percept.active][..., :2] + moves, moves], -1)
        return chains

    def _scene(self, arena: Tensor, frames: Tensor) -> Tensor:
        change, variance = self.scene(self.hub.scaled(arena)).moments()
        seen = {"eye": layout_of(frames)}
        return self.scene_unit.infer(
            arena + change, seen, prior_precision=1 / variance, descent=_ONE_STEP
        ).latent

    def _correct(self, expected: Percept, attention: Tensor) -> Percept:
        """Correct the prediction with the attended evidence. Unattended objects keep their prediction."""
        frame_features, looked = expected.frame_features, attention > 0
        seen = looked & frame_features.found
        evidence = frame_features.state[:, :, None].expand_as(expected.chains)
        variance = expected.chains.var(2) + SENSORY_VARIANCE
        # Chains can agree by chance, or all miss an event: an error that large widens the prior to cover it.
        error = (frame_features.state - expected.state).square()
        corrected = self.object_unit.infer(
            expected.chains,
            {"eye": evidence},
            prior_precision=1 / variance.maximum(error)[:, :, None],
            gains={"eye": (attention * seen)[..., None]},
            descent=_ONE_STEP,
        ).latent
        surprise = (error / variance + (2 * math.pi * variance).log()).sum(-1) / 2
        sought = expected.active & ~seen & (looked | (expected.missing > 0))
        missing = (expected.missing + 1) * sought
        return replace(
            expected,
            chains=corrected.where(expected.active[..., None, None], evidence),
            active=(expected.active | seen) & (missing <= LAG),
            missing=missing,
            attention=attention,
            surprise=surprise.where(expected.active & seen, math.nan),
        )
