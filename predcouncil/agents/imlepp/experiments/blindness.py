"""`blindness`: noticing an unexpected object under load, tracking without attention, and unseen changes."""

from itertools import islice
from typing import Any

import torch
from pydantic import Field
from torch import Tensor

from predcouncil.agents.imlepp.tasks import ExperimentRequest, Plan, Task, TaskResult
from predcouncil.agents.imlepp.vision.learning import OBJECTS, VisionTrainingConfig, model_task
from predcouncil.agents.imlepp.vision.pipelines import (
    Percept,
    Vision,
    attend,
    attend_to_all,
    attention_priorities,
)
from predcouncil.agents.imlepp.vision.trials import (
    animation_arrays,
    generators,
    run_trial,
    weights_by_kind,
    with_ball,
)
from predcouncil.agents.imlepp.vision.world import Balls, random_balls
from predcouncil.schemas.record import Record

SEEDS = 5
CONTRASTS = (0.1, 0.16, 0.25, 0.4, 0.63, 1.0)
# The unexpected ball comes once the task is under way, and stays for this many frames.
ONSET_FRAME, VISIBLE_FRAMES = 8, 8
LONGEST_UNSEEN = 12
# Frames from a ball's reversal to the look at which surprise is measured.
CHANGE_TO_LOOK = 4


class BlindnessSettings(Record):
    training: VisionTrainingConfig = VisionTrainingConfig()
    # For each load and contrast.
    videos: int = Field(12, ge=1, le=100)
    # The saliency that a pixel of a target's uncertainty is worth.
    task_weight: float = Field(2.0, gt=0, le=1000)


def plan(run: ExperimentRequest[BlindnessSettings]) -> Plan:
    settings = run.settings

    def trials(name: str, function: Any, videos: int, **options: Any) -> list[Task]:
        return [
            Task(name, function, model_task(settings.training, seed), videos, seed, **options)
            for seed in run.seeds
        ]

    few, many = settings.videos, 8 * settings.videos
    return {
        "one at a time": trials("noticing", notice, few, task_weight=settings.task_weight),
        "all at once": trials("noticing", notice, few, task_weight=settings.task_weight, limited=False),
        "open loop": trials("open loop", lose_sight, many),
        "open loop, hub cut": trials("open loop", lose_sight, many, hub=False),
        "unseen change": trials("looking back", look_back, many, changed=True, watched=False),
        "no change": trials("looking back", look_back, many, changed=False, watched=False),
        "seen change": trials("looking back", look_back, many, changed=True, watched=True),
    }


def notice(
    stored: TaskResult, videos: int, seed: int, device: torch.device, task_weight: float, limited: bool = True
) -> dict[str, Tensor]:
    """Measure `delay` (load, contrast, video): frames until a fifth ball gets a pipeline, or NaN for never.

    Four balls are always in view, and the load is how many of them the task is to track. Unless attention is
    `limited`, every target is seen in every frame, and the gate has only to outbid them.
    """
    world, sampler = generators(seed, device)
    loads, contrasts = torch.arange(OBJECTS + 1, device=device), torch.tensor(CONTRASTS, device=device)
    load, contrast = torch.cartesian_prod(loads.float(), contrasts).repeat_interleave(videos, 0).T
    balls = with_ball(random_balls(len(load), OBJECTS + 1, world), 0, contrast=0)
    targets = weights_by_kind(balls, (loads > 0) & (loads <= load[:, None]))

    def policy(_: int, percept: Percept) -> Tensor:
        won = attend(attention_priorities(percept, task_weight * targets))
        return won if limited else won.maximum(targets)

    def stage(time: int, balls: Balls) -> Balls:
        return with_ball(balls, 0, contrast=contrast) if time == ONSET_FRAME else balls

    moments = list(
        islice(run_trial(Vision(stored, sampler), balls, world, policy, stage), ONSET_FRAME + VISIBLE_FRAMES)
    )
    tracked = torch.stack([now.of_first(now.percept.active) for now in moments[ONSET_FRAME:]])
    delay = tracked.float().argmax(0).where(tracked.any(0), torch.nan)
    delay = delay.view(len(loads), len(contrasts), videos)
    shown = animation_arrays(moments, len(load) - 1 - 2 * videos)
    return {"loads": loads, "contrasts": contrasts, "delay": delay, **shown}


def lose_sight(
    stored: TaskResult, videos: int, seed: int, device: torch.device, hub: bool = True
) -> dict[str, Tensor]:
    """Mean errors in pixels, for each number of frames that one ball of four has gone unattended."""
    world, sampler = generators(seed, device)
    balls = random_balls(videos, OBJECTS, world)
    others = weights_by_kind(balls, torch.arange(OBJECTS) > 0)
    moments = run_trial(
        Vision(stored, sampler, hub=hub),
        balls,
        world,
        lambda time, percept: others if time else attend_to_all(percept),
    )
    last, *unseen = islice(moments, 1 + LONGEST_UNSEEN)
    place, velocity = last.of_first(last.percept.state).split(2, -1)
    truth = torch.stack([now.balls.position[:, 0] for now in unseen])
    guesses = {
        "predicted": torch.stack([now.of_first(now.percept.state)[:, :2] for now in unseen]),
        "straight_on": torch.stack([place + now.time * velocity for now in unseen]),
        "last_seen": place,
    }
    errors = {name: (guess - truth).norm(dim=-1).mean(-1) for name, guess in guesses.items()}
    return {
        **errors,
        "uncertainty": torch.stack([now.of_first(now.percept.uncertainty).mean() for now in unseen]),
    }


def look_back(
    stored: TaskResult, videos: int, seed: int, device: torch.device, changed: bool, watched: bool
) -> dict[str, Tensor]:
    """The surprise in each video at a look at the first ball, a few frames after it may have reversed."""
    world, sampler = generators(seed, device)
    balls = random_balls(videos, OBJECTS, world)
    others = weights_by_kind(balls, torch.arange(OBJECTS) > 0)

    def policy(time: int, percept: Percept) -> Tensor:
        return attend_to_all(percept) if watched or time == CHANGE_TO_LOOK else others

    def stage(time: int, balls: Balls) -> Balls:
        return with_ball(balls, 0, velocity=-balls.velocity[:, 0]) if changed and time == 0 else balls

    look = next(islice(run_trial(Vision(stored, sampler), balls, world, policy, stage), CHANGE_TO_LOOK, None))
    return {"surprise": look.of_first(look.percept.surprise)}
