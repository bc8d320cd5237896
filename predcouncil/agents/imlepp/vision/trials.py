"""Run a trial in which vision watches scripted videos under an attention policy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import torch
from torch import Tensor

from predcouncil.agents.imlepp.vision.early_vision import KINDS
from predcouncil.agents.imlepp.vision.pipelines import Percept, Vision, attend_to_all
from predcouncil.agents.imlepp.vision.world import Balls, advance, render

# The gate starts one pipeline a frame, so attention is undivided for this many frames first.
SETTLING = 6


@dataclass(frozen=True)
class TrialFrame:
    """One frame of a trial. `time` is 0 at the first frame after settling."""

    time: int
    balls: Balls
    frames: Tensor
    percept: Percept

    def of_first(self, by_kind: Tensor) -> Tensor:
        """From (videos, kinds, ...), the entry of each video's first ball."""
        return by_kind[torch.arange(len(by_kind)), self.balls.kind[:, 0]]


def run_trial(
    vision: Vision,
    balls: Balls,
    world: torch.Generator,
    policy: Callable[[int, Percept], Tensor] = lambda _, percept: attend_to_all(percept),
    stage: Callable[[int, Balls], Balls] = lambda _, balls: balls,
) -> Iterator[TrialFrame]:
    """Yield each frame after settling.

    The world has its own generator, so all conditions see the same videos.
    """
    percept = vision.begin(render(balls, world))
    for time in count(-SETTLING):
        balls = advance(stage(time, balls), world)
        frames = render(balls, world)
        percept = vision.step(percept, frames, partial(policy, time) if time >= 0 else attend_to_all)
        if time >= 0:
            yield TrialFrame(time, balls, frames, percept)


def generators(seed: int, device: torch.device) -> tuple[torch.Generator, torch.Generator]:
    """Random generators for a trial's world and its sampler. Both differ from the one used in training."""
    return torch.Generator(device).manual_seed(seed + 2**31), torch.Generator(device).manual_seed(
        seed + 2**30
    )


def weights_by_kind(balls: Balls, weights: Tensor) -> Tensor:
    """From (videos, objects), or what broadcasts to it, to (videos, kinds). Absent kinds get 0."""
    return balls.arena.new_zeros(len(balls.kind), KINDS).scatter(
        1, balls.kind, weights.to(balls.arena).expand_as(balls.kind)
    )


def with_ball(balls: Balls, ball: int, **values: Tensor | float) -> Balls:
    """Copy `balls` with new values for one ball of every video."""
    changed = {name: getattr(balls, name).clone() for name in values}
    for name, value in values.items():
        changed[name][:, ball] = value
    return replace(balls, **changed)


def animation_arrays(moments: Sequence[TrialFrame], video: int) -> dict[str, Tensor]:
    """The arrays from which the report animates one video and vision's estimates."""
    percepts = [moment.percept for moment in moments]
    return {
        "film_frames": torch.stack([moment.frames[video].permute(1, 2, 0) for moment in moments]),
        "film_chains": torch.stack([percept.chains[video, ..., :2] for percept in percepts]),
        "film_active": torch.stack([percept.active[video] for percept in percepts]),
        "film_attention": torch.stack([percept.attention[video] for percept in percepts]),
    }
