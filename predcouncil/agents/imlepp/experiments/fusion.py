"""`fusion`: test whether words and frames, which reach the hub at different rates, help each other."""

from dataclasses import dataclass
from typing import Any

import torch
from pydantic import Field
from torch import Tensor

from predcouncil.agents.imlepp.central import narration
from predcouncil.agents.imlepp.central.grounding import (
    encode_sentences,
    energy_with_hub,
    trainable_copy,
    word_surprisal,
)
from predcouncil.agents.imlepp.central.narration import FRAMES, WORD_END_FRAMES, NarratedVideos, narrate
from predcouncil.agents.imlepp.central.pretraining import PretrainingConfig, pretraining_tasks
from predcouncil.agents.imlepp.central.spokes import (
    ALL_TRACKED_FRAME,
    HUB_SIZE,
    Track,
    central_hub,
    language_input,
    track_first_ball,
)
from predcouncil.agents.imlepp.energy import fit
from predcouncil.agents.imlepp.hub import Hub
from predcouncil.agents.imlepp.language import training
from predcouncil.agents.imlepp.language.model import Language
from predcouncil.agents.imlepp.sampler import anneal
from predcouncil.agents.imlepp.tasks import ExperimentRequest, Plan, Task, TaskResult, given
from predcouncil.agents.imlepp.vision.integration import is_encounter
from predcouncil.agents.imlepp.vision.pipelines import Vision
from predcouncil.agents.imlepp.vision.trials import generators

SEEDS = 4
_SAMPLES = 16


class FusionSettings(PretrainingConfig):
    """A quarter of the narrated videos is held out."""

    videos: int = Field(default=800, ge=40, le=5000)
    hub_steps: int = Field(default=100, ge=1, le=100_000)
    vision_steps: int = Field(default=600, ge=1, le=100_000)
    language_steps: int = Field(default=150, ge=1, le=100_000)


def plan(run: ExperimentRequest[FusionSettings]) -> Plan:
    vision, language, note = pretraining_tasks(run.settings, run.seeds[0], run.data)
    script = {
        "spoken": [*WORD_END_FRAMES],
        "sentence": narration.SENTENCE.format("COLOUR", "HEADING", "SIDE"),
    }
    return {
        "fusion": [
            Task("narrated videos", trial, vision, language, run.settings, seed) for seed in run.seeds
        ],
        "script": [given("the narrator's script", **script)],
        **note,
    }


@dataclass(frozen=True)
class _FusionData:
    narrated: NarratedVideos
    track: Track
    # Hub states (frame, video, size) in each condition. All but "full" are controls.
    states: dict[str, Tensor]
    learned: int
    seed: int


def trial(
    seeing: TaskResult, reading: TaskResult, settings: FusionSettings, seed: int, device: torch.device
) -> dict[str, Any]:
    world, sampler = generators(seed, device)
    vision, language = Vision(seeing, sampler, chains=4), Language.from_arrays(reading, device)
    narrated, learned = narrate(settings.videos, world), settings.videos * 3 // 4
    track = track_first_ball(vision, narrated.scenes, world)
    phrases = [
        " ".join(each.split()[: place + 1])
        for place in range(len(WORD_END_FRAMES))
        for each in narrated.sentences
    ]
    words = language_input(language, phrases).unflatten(0, (len(WORD_END_FRAMES), -1))
    together = {"vision": track.reports[WORD_END_FRAMES, :learned], "language": words[:, :learned]}
    hub = central_hub(language.sizes.form, seed, device)
    hub.fit(
        {name: each.flatten(0, 1) for name, each in together.items()}, steps=settings.hub_steps, seed=seed
    )
    full = hub_states(hub, track.reports, words)
    states = {
        "full": full,
        "cut": torch.zeros_like(full),
        "other_words": hub_states(hub, track.reports, words.roll(1, 1)),
        "other_pictures": hub_states(hub, track.reports.roll(1, 1), words),
    }
    data = _FusionData(narrated, track, states, learned, seed)
    return {
        "hub_change": full.diff(dim=0).norm(dim=-1).mean(1),
        "lag": narrated.rebound[learned:] - WORD_END_FRAMES[-1],
        **_predict_moves(data, vision, settings.vision_steps),
        **_predict_words(data, language, settings.language_steps),
    }


def hub_states(hub: Hub, vision_inputs: Tensor, words: Tensor) -> Tensor:
    """The hub's state at every frame. It receives a word only in the frame in which that word ends."""
    state, history = hub.begin(vision_inputs.shape[1]), []
    for frame, vision_input in enumerate(vision_inputs):
        heard = {"language": words[WORD_END_FRAMES.index(frame)]} if frame in WORD_END_FRAMES else {}
        state = hub.update(state, {"vision": vision_input} | heard)
        history.append(state.latent)
    return torch.stack(history)


def _predict_moves(data: _FusionData, vision: Vision, steps: int) -> dict[str, Tensor]:
    """The mean distance in pixels from sampled moves to the rebound that came, for each held-out video."""
    track, learned = data.track, data.learned
    conditions = {name: torch.cat([track.views, states], -1) for name, states in data.states.items()}
    before, after = (slice(ALL_TRACKED_FRAME + lead, FRAMES - 1 + lead) for lead in (0, 1))
    moves = track.moves[after, :learned].flatten(0, 1)
    rows = torch.repeat_interleave(1 + 9 * is_encounter(track.views[before, :learned].flatten(0, 1)))
    energies = {
        name: fit(
            energy_with_hub(vision.objects, HUB_SIZE),
            moves[rows],
            conditions[name][before, :learned].flatten(0, 1)[rows],
            steps=steps,
            rate=5e-3,
            seed=data.seed,
        )
        for name in ("full", "cut")
    }
    frames = data.narrated.rebound[learned:]
    videos = learned + torch.arange(len(frames), device=frames.device)
    errors = {}
    for name in ("full", "cut", "other_words"):
        landscape = energies.get(name, energies["full"])(conditions[name][frames - 1, videos])
        samples = anneal(landscape.repeated(_SAMPLES), vision.generator).unflatten(0, (-1, _SAMPLES))
        errors[f"error_{name}"] = (samples - track.moves[frames, videos][:, None]).norm(dim=-1).mean(1)
    return errors


def _predict_words(data: _FusionData, language: Language, steps: int) -> dict[str, Tensor]:
    """Each word's mean held-out surprisal in nats, given the hub as it was in the frame before."""
    windows, learned = encode_sentences(language, data.narrated.sentences), data.learned
    before = {
        name: each[[frame - 1 for frame in WORD_END_FRAMES]].transpose(0, 1)
        for name, each in data.states.items()
    }

    def fine_tuned(hub: Tensor) -> Language:
        model, order = trainable_copy(language, HUB_SIZE), torch.Generator().manual_seed(data.seed)

        def loss(_: int) -> Tensor:
            rows = torch.randint(learned, (24,), generator=order)
            return word_surprisal(model, windows[rows], len(WORD_END_FRAMES), hub[rows]).mean()

        return training.fit(model, loss, steps, rate=5e-3).requires_grad_(False)

    models = {name: fine_tuned(before[name]) for name in ("full", "cut")}
    return {
        f"surprisal_{name}": word_surprisal(
            models.get(name, models["full"]), windows[learned:], len(WORD_END_FRAMES), before[name][learned:]
        ).mean(0)
        for name in ("full", "cut", "other_pictures")
    }
