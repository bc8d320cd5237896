"""Build the central hub, and compute the inputs that it gets from vision, language and the amygdala."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from predcouncil.agents.imlepp.hub import Hub, Spoke
from predcouncil.agents.imlepp.language.model import Language
from predcouncil.agents.imlepp.language.reading import read
from predcouncil.agents.imlepp.readouts import Gaussian
from predcouncil.agents.imlepp.unit import Channel, DescentConfig, Unit
from predcouncil.agents.imlepp.vision.early_vision import KINDS
from predcouncil.agents.imlepp.vision.pipelines import Percept, Vision, attend_to_all
from predcouncil.agents.imlepp.vision.world import COLOURS, Balls, render

HUB_SIZE = 32
# The size of vision's input: which pipeline is attended, then its position and velocity.
VISION_INPUT_SIZE = KINDS + 4
# The gate starts one pipeline a frame, so by this frame each of up to three balls has its own.
ALL_TRACKED_FRAME = 4


def central_hub(form: int, seed: int, device: torch.device) -> Hub:
    """Build the hub. Language has four times vision's dimensions, so it gets a quarter of the precision."""
    spokes = {
        "vision": Spoke(VISION_INPUT_SIZE, 4.0),
        "language": Spoke(form, 1.0, fade=0.9),
        "valence": Spoke(1, 4.0),
    }
    return Hub(HUB_SIZE, spokes, retention=0.5, seed=seed).to(device)


def vision_input(appearance: Tensor, state: Tensor) -> Tensor:
    """Vision's input to the hub, from each colour's weight (..., kinds) and the object's state."""
    return torch.cat([math.sqrt(KINDS) * (appearance - 1 / KINDS), state], -1)


def appearance_of(report: Tensor) -> Tensor:
    return report[..., :KINDS] / math.sqrt(KINDS) + 1 / KINDS


@dataclass(frozen=True)
class Track:
    """Vision's estimates for the first ball of each video. Every field is (frame, video, ...)."""

    reports: Tensor
    # The condition for predicting the next move; the predicted move to this frame; and the sensed one.
    views: Tensor
    expected: Tensor
    moves: Tensor
    surprise: Tensor


def track_first_ball(vision: Vision, scenes: Iterable[Balls], world: torch.Generator) -> Track:
    """Run vision on the rendered scenes and track the first ball, as if the speaker pointed at it."""
    percept, history = None, []
    for balls in scenes:
        frames, first = render(balls, world), (torch.arange(len(balls.kind)), balls.kind[:, 0])
        percept, expected = _step(vision, percept, frames) if percept else [vision.begin(frames)] * 2
        part = torch.stack([vision.hub.hub.expects(percept.hub, name) for name in COLOURS], 1)[first]
        appearance = torch.nn.functional.one_hot(first[1], KINDS) * percept.active
        history.append(
            (
                vision_input(appearance, part[:, :-1] / part[:, -1:].clamp(min=1e-6)),
                vision.hub.view(percept.hub, percept.state[:, :, None])[first][:, 0],
                expected.state[first][:, 2:],
                percept.frame_features.state[first][:, 2:],
                percept.surprise[first],
            )
        )
    return Track(*map(torch.stack, zip(*history, strict=True)))


def _step(vision: Vision, before: Percept, frames: Tensor) -> tuple[Percept, Percept]:
    """Return the next percept, and its prediction before the frame corrected it."""
    expectations = []

    def policy(expected: Percept) -> Tensor:
        expectations.append(expected)
        return attend_to_all(expected)

    return vision.step(before, frames, policy), expectations[0]


def language_input(model: Language, phrases: Sequence[str]) -> Tensor:
    """Language's input to the hub (phrase, form): the word pipeline's state z after reading each phrase."""
    distinct = {phrase: place for place, phrase in enumerate(dict.fromkeys(phrases))}
    words = read(model, [model.alphabet.spell(phrase) for phrase in distinct]).state.word
    return words[[distinct[phrase] for phrase in phrases]]


class Amygdala:
    """Valence is the reward that an object has come to predict. It starts at 0, and is learned locally."""

    def __init__(self, device: torch.device) -> None:
        channel = Channel(VISION_INPUT_SIZE, Gaussian(1), generator=torch.Generator())
        self.unit = Unit(VISION_INPUT_SIZE, {"reward": channel}).requires_grad_(False).to(device)
        channel.links[0].weight.zero_()

    def valence(self, seen: Tensor) -> Tensor:
        return self.unit.generate(seen, "reward")

    def condition(self, seen: Tensor, rewards: Tensor, rate: float = 0.01) -> None:
        """Learn from one pairing of object and reward at a time, with the state clamped to the object."""
        for each, reward in zip(seen, rewards, strict=True):
            self.unit.learn(
                self.unit.infer(each, {"reward": reward[None]}, descent=DescentConfig(steps=0)), rate
            )
