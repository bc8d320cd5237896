"""Train vision on generated videos. It learns from pixels only, never from the simulator's coordinates."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import torch
from pydantic import Field
from torch import Tensor

from predcouncil.agents.imlepp.energy import train_energy
from predcouncil.agents.imlepp.tasks import Task, TaskResult
from predcouncil.agents.imlepp.vision.early_vision import extract_features, layout_of
from predcouncil.agents.imlepp.vision.integration import VisionHub, is_encounter, own_view
from predcouncil.agents.imlepp.vision.world import random_balls, render, simulate
from predcouncil.schemas.record import Record

FRAMES, OBJECTS = 60, 4
_ENCOUNTER_REPEATS = 4


class VisionTrainingConfig(Record):
    videos: int = Field(400, ge=2, le=10_000)
    steps: int = Field(3000, ge=1, le=1_000_000)


@dataclass(frozen=True)
class VisionTrainingData:
    """Training data, with a row for each object in each frame and a row for each scene in each frame."""

    views: Tensor  # through the hub
    own: Tensor  # without it
    moves: Tensor  # what came next
    # Whether that move was a rebound off a ball. Only the baselines are told.
    collided: Tensor
    scenes: Tensor
    scene_changes: Tensor


def model_task(training: VisionTrainingConfig, seed: int) -> Task:
    """The task that trains vision. `Vision` is built from its result."""
    return Task("vision model", train, training, seed)


def collect_training_data(videos: int, generator: torch.Generator) -> VisionTrainingData:
    balls = random_balls(videos, OBJECTS, generator)
    hub, frame_features, history = VisionHub(generator.device), None, []
    # Some balls are absent, so that sparse scenes are familiar too.
    balls = replace(balls, contrast=torch.bernoulli(0.9 * balls.contrast, generator=generator))
    for now in islice(simulate(balls, generator), FRAMES):
        frames = render(now, generator)
        arena = layout_of(frames)
        frame_features = extract_features(frames, arena, frame_features)
        view = hub.view(
            hub.integrate(arena, frame_features.state, frame_features.found.float()),
            frame_features.state[:, :, None],
        )
        collided = torch.zeros_like(frame_features.found).scatter(1, now.kind, now.collided)
        history.append((view[:, :, 0], frame_features.state, frame_features.found, collided, arena))
    views, states, found, collisions, arenas = map(torch.stack, zip(*history, strict=True))
    known = found[:-1] & found[1:]
    return VisionTrainingData(
        views=views[:-1][known],
        own=own_view(states[:-1][known]),
        moves=states[1:][known][:, 2:],
        collided=collisions[1:][known],
        scenes=hub.scaled(arenas[:-1]).flatten(0, 1),
        scene_changes=arenas.diff(dim=0).flatten(0, 1),
    )


def train(training: VisionTrainingConfig, seed: int, device: torch.device) -> TaskResult:
    samples = collect_training_data(training.videos, torch.Generator(device).manual_seed(seed))
    learn = partial(
        train_energy, wells=6, steps=training.steps, batch=512, rate=0.02, evenness=0.2, seed=seed
    )
    # Close encounters are rare and hard, so they are rehearsed. They are chosen by the condition alone, which
    # leaves the odds of what follows it as they were.
    rows = torch.repeat_interleave(1 + _ENCOUNTER_REPEATS * is_encounter(samples.views))
    objects, isolated = learn(samples.moves[rows], samples.views[rows]), learn(samples.moves, samples.own)
    scene = train_energy(
        samples.scene_changes, samples.scenes, wells=1, hidden=8, steps=min(training.steps, 300), seed=seed
    )
    fastest = {"fastest": samples.moves.norm(dim=-1).quantile(0.99).numpy(force=True)}
    return objects.arrays("objects.") | isolated.arrays("isolated.") | scene.arrays("scene.") | fastest
