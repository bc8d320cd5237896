"""`bounce`: predict collisions that have two outcomes, by a learned energy and by a linear predictor."""

import math
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import torch
from pydantic import Field
from torch import Tensor

from predcouncil.agents.imlepp.tasks import ExperimentRequest, Plan, Task, TaskResult, given
from predcouncil.agents.imlepp.vision.learning import (
    OBJECTS,
    VisionTrainingConfig,
    collect_training_data,
    model_task,
)
from predcouncil.agents.imlepp.vision.pipelines import Percept, Vision, attend_to_all
from predcouncil.agents.imlepp.vision.trials import (
    TrialFrame,
    animation_arrays,
    generators,
    run_trial,
    weights_by_kind,
)
from predcouncil.agents.imlepp.vision.world import (
    CLOCKWISE_SHARE,
    SWERVE,
    advance,
    at_wall,
    random_balls,
    rotated,
)
from predcouncil.schemas.record import Record

SEEDS = 5
FRAMES = 20
# In the glancing condition, the other balls are looked at once in this many frames.
GLANCE_INTERVAL = 4


class BounceSettings(Record):
    training: VisionTrainingConfig = VisionTrainingConfig()
    videos: int = Field(200, ge=20, le=2000)


def plan(run: ExperimentRequest[BounceSettings]) -> Plan:
    videos = run.settings.videos
    models = {seed: model_task(run.settings.training, seed) for seed in run.seeds}

    def trials(**options: bool) -> list[Task]:
        return [Task("collisions", collide, model, videos, seed, **options) for seed, model in models.items()]

    return {
        "full": trials(baselines=True),
        "hub cut": trials(hub=False),
        "glancing": trials(glancing=True),
        "film": [Task("a collision, unseen", look_away, models[run.seeds[0]], run.seeds[0])],
        "world": [
            given("the world's rule", swerve=SWERVE, clockwise=CLOCKWISE_SHARE, glance=GLANCE_INTERVAL)
        ],
    }


@dataclass(frozen=True)
class LinearGaussian:
    """x ~ N(A c + b, Σ) by least squares: the transition of a Kalman filter."""

    weights: Tensor
    root: Tensor

    @classmethod
    def fit(cls, moves: Tensor, conditions: Tensor) -> Self:
        design = torch.nn.functional.pad(conditions, (0, 1), value=1)
        weights = torch.linalg.pinv(design) @ moves
        return cls(weights, torch.linalg.cholesky((moves - design @ weights).T.cov()))

    def sample(self, conditions: Tensor, generator: torch.Generator) -> Tensor:
        mean = conditions @ self.weights[:-1] + self.weights[-1]
        return mean + torch.randn(mean.shape, generator=generator, device=mean.device) @ self.root.T


def collide(
    stored: TaskResult,
    videos: int,
    seed: int,
    device: torch.device,
    hub: bool = True,
    glancing: bool = False,
    baselines: bool = False,
) -> dict[str, Tensor]:
    """Sample each predictor's moves (collision, chain, 2) for the first ball, just before it rebounds.

    They are turned and scaled so that the line of contact is (1, 0) and the ball's speed is 1.
    """
    world, sampler = generators(seed, device)
    vision, balls = Vision(stored, sampler, hub=hub), random_balls(videos, OBJECTS, world)
    first = weights_by_kind(balls, torch.arange(OBJECTS) == 0)

    def policy(time: int, percept: Percept) -> Tensor:
        return first if glancing and time % GLANCE_INTERVAL else attend_to_all(percept)

    rows = [_before_rebound(vision, each) for each in islice(run_trial(vision, balls, world, policy), FRAMES)]
    views, moves, lines = map(torch.cat, zip(*rows, strict=True))
    predicted = {"learned": moves}
    if baselines:
        samples = collect_training_data(videos, sampler)
        every = torch.ones_like(samples.collided)
        for name, among in {"linear": every, "linear_told": samples.collided}.items():
            predicted[name] = LinearGaussian.fit(samples.moves[among], samples.views[among]).sample(
                views, sampler
            )
    bearing, speed = torch.atan2(lines[:, 1:], lines[:, :1]), lines.norm(dim=-1)[:, None, None]
    return {name: rotated(each, -bearing) / speed for name, each in predicted.items()}


def _before_rebound(vision: Vision, now: TrialFrame) -> tuple[Tensor, Tensor, Tensor]:
    """For rebounds due away from walls: the conditions, the sampled moves, and the move without swerve."""
    percept = now.percept
    unswerved = advance(replace(now.balls, spin=0 * now.balls.spin), torch.Generator(percept.arena.device))
    cornered = at_wall(now.balls.position.abs(), now.balls.arena).any(-1)
    due = (unswerved.collided & ~cornered)[:, 0] & now.of_first(percept.active)
    which = weights_by_kind(now.balls, due[:, None] & (now.balls.kind == now.balls.kind[:, :1])).bool()
    moves = vision.predict(replace(percept, active=which))[which][..., 2:]
    return vision.hub.view(percept.hub, percept.chains)[which], moves, unswerved.velocity[due, 0]


def look_away(stored: TaskResult, seed: int, device: torch.device) -> dict[str, Tensor]:
    """Two balls head for each other, and vision stops looking three frames before they meet."""
    world, sampler = generators(seed, device)
    balls = random_balls(1, 2, world)
    heading = rotated(balls.arena.new_tensor([[[1.0, 0], [-1, 0]]]), balls.arena.new_tensor(math.pi / 4))
    balls = replace(balls, position=-11.5 * heading, velocity=0.8 * heading)
    vision = Vision(stored, sampler, chains=64)
    moments = run_trial(vision, balls, world, lambda time, percept: attend_to_all(percept) * (time < 2))
    return animation_arrays(list(islice(moments, 16)), 0)
