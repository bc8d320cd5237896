"""`memory`: how surprise and valence gate storage, recall from partial cues, and reuse of object models."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch
from pydantic import Field
from torch import Tensor

from predcouncil.agents.imlepp.central.episodes import EpisodicMemory, arousal
from predcouncil.agents.imlepp.central.object_models import ADAPTING_STEPS, ObjectModels, VisionWithMemory
from predcouncil.agents.imlepp.central.pretraining import PretrainingConfig, pretraining_tasks
from predcouncil.agents.imlepp.central.spokes import (
    ALL_TRACKED_FRAME,
    Amygdala,
    appearance_of,
    central_hub,
    language_input,
    track_first_ball,
)
from predcouncil.agents.imlepp.energy import train_energy
from predcouncil.agents.imlepp.hub import Hub
from predcouncil.agents.imlepp.language.model import Language
from predcouncil.agents.imlepp.tasks import ExperimentRequest, Plan, Task, TaskResult
from predcouncil.agents.imlepp.vision.early_vision import KINDS
from predcouncil.agents.imlepp.vision.pipelines import Vision
from predcouncil.agents.imlepp.vision.trials import generators, with_ball
from predcouncil.agents.imlepp.vision.world import Balls, advance, random_balls, simulate
from predcouncil.errors import UnitError

SEEDS = 5
# A clip's ball swerves once, by one of these angles in degrees, in the frame EVENT.
SWERVES = (0, 10, 20, 45, 90)
SWERVE_FRAME, FRAMES = ALL_TRACKED_FRAME + 1, ALL_TRACKED_FRAME + 7
# The mean reward of each colour, in an order that each seed shuffles.
REWARDS = (1.0, 1.0, -1.0, -1.0, 0.0, 0.0, 0.0)
WORDS = ("apple", "river", "horse", "window", "letter", "garden", "candle", "ship", "bread", "doctor")
CUE_UNITS, CUE_NOISE = (1, 2, 4, 8, 16, 32), 0.1
# Radians a frame: how one colour of ball turns out to move.
CURVE = 0.3
ADAPTATION_MOVES = (2, 8, 32)


class MemorySettings(PretrainingConfig):
    """`capacity` is in episodes."""

    clips: int = Field(default=400, ge=100, le=5000)
    capacity: int = Field(default=300, ge=1, le=100_000)
    hub_steps: int = Field(default=100, ge=1, le=100_000)


def plan(run: ExperimentRequest[MemorySettings]) -> Plan:
    vision, language, note = pretraining_tasks(run.settings, run.seeds[0], run.data)
    return {
        "episodes": [Task("episodes", remember, vision, language, run.settings, seed) for seed in run.seeds],
        "objects": [Task("object models", meet_again, vision, seed) for seed in run.seeds],
        **note,
    }


@dataclass(frozen=True)
class _EncodedClips:
    """The clips as the hub encoded them. `states` is (frame, clip, size)."""

    hub: Hub
    states: Tensor
    vocabulary: Tensor
    words: Tensor
    # Vision's report of each clip, just after the swerve, on a second viewing with new noise.
    seen_again: Tensor


def remember(
    seeing: TaskResult, reading: TaskResult, settings: MemorySettings, seed: int, device: torch.device
) -> dict[str, Any]:
    world, sampler = generators(seed, device)
    vision, language, clips = (
        Vision(seeing, sampler, chains=8),
        Language.from_arrays(reading, device),
        settings.clips,
    )
    rewards = torch.tensor(REWARDS, device=device)[torch.randperm(KINDS, generator=world, device=device)]
    amygdala, usual = _condition_amygdala(vision, rewards, world)
    swerves = torch.tensor(SWERVES, device=device)[torch.arange(clips) % len(SWERVES)]
    scenes = list(_swerving(random_balls(clips, 1, world), swerves, world))
    track, vocabulary = (
        track_first_ball(vision, scenes, world),
        language_input(language, [f"the {word}" for word in WORDS]),
    )
    words = torch.randint(len(WORDS), (clips,), generator=world, device=device)
    vision_inputs = track.reports[ALL_TRACKED_FRAME:]
    valence = amygdala.valence(vision_inputs)
    spokes = {
        "vision": vision_inputs,
        "valence": valence,
        "language": vocabulary[words].expand(len(vision_inputs), -1, -1),
    }
    reports = {name: each.flatten(0, 1) for name, each in spokes.items()}
    hub = central_hub(language.sizes.form, seed, device).fit(reports, steps=settings.hub_steps, seed=seed)
    states = hub.settle(reports).latent.unflatten(0, vision_inputs.shape[:2])
    encoded = _EncodedClips(
        hub,
        states,
        vocabulary,
        words,
        track_first_ball(vision, scenes[: SWERVE_FRAME + 2], world).reports[-1],
    )
    # The Gaussian error, in standard deviations, that would be so much more surprising than usual.
    surprise = (2 * (track.surprise[ALL_TRACKED_FRAME:] - usual)).nan_to_num().clamp(min=0).sqrt()
    signal = arousal(surprise, valence[..., 0])
    signals = {
        "full": signal,
        "no_valence": surprise,
        "shuffled": signal[:, torch.randperm(clips, generator=world, device=device)],
    }
    stores = {name: _store_episodes(encoded, each, settings.capacity) for name, each in signals.items()}
    return {
        "swerve": swerves,
        "charged": rewards[scenes[0].kind[:, 0]] != 0,
        "surprise": surprise[SWERVE_FRAME - ALL_TRACKED_FRAME],
        "valence": valence[0, :, 0],
        "episodes": len(stores["full"].kept),
        **{f"recalled_{name}": _recall_from_picture(encoded, store)[0] for name, store in stores.items()},
        **_partial_cues(encoded, stores["full"], world),
    }


def _condition_amygdala(vision: Vision, rewards: Tensor, world: torch.Generator) -> tuple[Amygdala, Tensor]:
    """An amygdala that has met 150 balls with noisy rewards, and vision's median surprise meanwhile."""
    balls, amygdala = random_balls(150, 1, world), Amygdala(world.device)
    track = track_first_ball(vision, islice(simulate(balls, world), SWERVE_FRAME), world)
    amygdala.condition(track.reports[-1], torch.normal(rewards[balls.kind[:, 0]], 0.5, generator=world), 0.02)
    return amygdala, track.surprise[-1].nanmedian()


def _swerving(balls: Balls, degrees: Tensor, world: torch.Generator) -> Iterator[Balls]:
    for frame in range(1, FRAMES + 1):
        yield balls
        balls = advance(with_ball(balls, 0, curve=degrees.deg2rad() * (frame == SWERVE_FRAME)), world)


def _store_episodes(encoded: _EncodedClips, signal: Tensor, capacity: int) -> EpisodicMemory:
    store = EpisodicMemory(capacity)
    for clip in range(signal.shape[1]):
        store.experience(encoded.states[:, clip], signal[:, clip], clip)
    if not store.kept:
        raise UnitError("nothing was surprising enough to be stored. Train vision for longer")
    return store


def _recall_from_picture(encoded: _EncodedClips, store: EpisodicMemory) -> tuple[Tensor, Tensor]:
    """Cue with a picture. Returns whether each clip's own episode is recalled, and the recalled state."""
    states, episodes = store.recall(encoded.seen_again, encoded.hub.unit.generate(store.patterns, "vision"))
    return states.new_tensor([each.source == clip for clip, each in enumerate(episodes)]), states


def _partial_cues(encoded: _EncodedClips, store: EpisodicMemory, world: torch.Generator) -> dict[str, Any]:
    """The share of stored episodes found from a few noisy hub units, and of words from a picture."""
    patterns, owners = store.patterns, store.owners
    sources = patterns.new_tensor([episode.source for episode in owners]).long()
    cues = torch.normal(patterns, CUE_NOISE * patterns.std(0).expand_as(patterns), generator=world)
    centred, modern, classical = patterns - patterns.mean(0), list[Tensor](), list[Tensor]()
    for count in CUE_UNITS:
        units = torch.randperm(patterns.shape[1], generator=world, device=world.device)[:count]
        states, _ = store.recall(cues[:, units], patterns[:, units])
        # Hebb's rule, W = Σ x xᵀ, is the same store without the softmax.
        hebbian = (cues - patterns.mean(0))[:, units] @ centred[:, units].T @ centred
        for found, recalled in ((modern, states - patterns.mean(0)), (classical, hebbian)):
            nearest = (recalled @ torch.nn.functional.normalize(centred).T).argmax(-1)
            found.append((sources[nearest] == sources).float().mean())
    results = {"cue_units": CUE_UNITS, "modern": torch.stack(modern), "classical": torch.stack(classical)}
    alone = encoded.hub.settle({"vision": encoded.seen_again}).latent
    for name, states in {
        "word_recalled": _recall_from_picture(encoded, store)[1],
        "word_guessed": alone,
    }.items():
        named = torch.cdist(encoded.hub.unit.generate(states, "language"), encoded.vocabulary).argmin(-1)
        results[name] = (named == encoded.words)[sources.unique()].float().mean()
    return results


def meet_again(seeing: TaskResult, seed: int, device: torch.device) -> dict[str, Any]:
    """Balls of one colour turn out to curve. After a glimpse of them, how well is each colour predicted?"""
    world, sampler = generators(seed, device)
    vision, odd = VisionWithMemory(seeing, sampler, chains=8), seed % KINDS

    def videos(kinds: Tensor, frames: int) -> list[Balls]:
        balls = with_ball(random_balls(len(kinds), 1, world), 0, kind=kinds, curve=CURVE * (kinds == odd))
        return list(islice(simulate(balls, world), ALL_TRACKED_FRAME + frames + 1))

    met = track_first_ball(
        vision, videos(torch.full((1,), odd, device=device).repeat(4), max(ADAPTATION_MOVES) // 4), world
    )
    moves, views = (
        met.moves[ALL_TRACKED_FRAME + 1 :].transpose(0, 1).flatten(0, 1),
        met.views[ALL_TRACKED_FRAME:-1].transpose(0, 1).flatten(0, 1),
    )
    kinds = torch.tensor([odd] * 24 + [kind for kind in range(KINDS) if kind != odd] * 4, device=device)
    later = videos(kinds, 3)

    def errors(memory: ObjectModels) -> Tensor:
        """In pixels, of the next move of the odd colour and of the others."""
        vision.memory = memory
        track = track_first_ball(vision, later, world)
        error = (track.expected - track.moves)[ALL_TRACKED_FRAME + 1 :].norm(dim=-1)
        return torch.stack([error[:, kinds == odd].mean(), error[:, kinds != odd].mean()])

    recalled, scratch = [], []
    for count in ADAPTATION_MOVES:
        memory = ObjectModels(vision.objects)
        memory.adapt(appearance_of(met.reports[-1, 0]), moves[:count], views[:count], seed)
        recalled.append(errors(memory))
        new = train_energy(
            moves[:count], views[:count], wells=2, steps=2 * ADAPTING_STEPS, batch=64, seed=seed
        )
        scratch.append(errors(ObjectModels(new)))
    return {
        "glimpses": ADAPTATION_MOVES,
        "general": errors(ObjectModels(vision.objects)),
        "recalled": torch.stack(recalled),
        "scratch": torch.stack(scratch),
        "overwritten": errors(ObjectModels(memory.models[-1])),
    }
