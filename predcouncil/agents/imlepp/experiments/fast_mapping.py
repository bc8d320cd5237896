"""`fast-mapping`: learn new words for known objects, and test priming and imagery with them."""

import random
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

import torch
from pydantic import Field
from torch import Tensor

from predcouncil.agents.imlepp.central.grounding import encode_sentences, trainable_copy, word_surprisal
from predcouncil.agents.imlepp.central.pretraining import PretrainingConfig, pretraining_tasks
from predcouncil.agents.imlepp.central.spokes import (
    ALL_TRACKED_FRAME,
    appearance_of,
    central_hub,
    language_input,
    track_first_ball,
    vision_input,
)
from predcouncil.agents.imlepp.hub import Hub, HubState
from predcouncil.agents.imlepp.language.model import Language
from predcouncil.agents.imlepp.tasks import ExperimentRequest, Plan, Task, TaskResult
from predcouncil.agents.imlepp.vision.early_vision import KINDS, extract_features, saliency
from predcouncil.agents.imlepp.vision.pipelines import Vision
from predcouncil.agents.imlepp.vision.trials import generators
from predcouncil.agents.imlepp.vision.world import COLOURS, random_balls, render, simulate

SEEDS = 5
TRAINING_PHRASES = ("look at the", "here is a", "that is the", "i can see a")
# The test uses none of the phrases that a word was taught in.
TEST_PHRASES = ("where is the", "show me a", "now find the")
# The fraction of the error that one naming trial corrects.
PLASTICITY = 0.5
TEXT_RATES = (0.003, 0.01, 0.03)
CONTRASTS = (0.25, 0.5, 0.75, 1.0)
IMAGE_NOISE = 0.2
# Colours compete for vision's report by divisive normalisation, with this exponent.
EXPONENT = 4
VISION_GAINS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)


class FastMappingSettings(PretrainingConfig):
    """Each of a seed's `learners` gets its own seven words, and hears each of them `trials` times."""

    learners: int = Field(default=3, ge=1, le=100)
    trials: int = Field(default=8, ge=1, le=100)
    videos: int = Field(default=300, ge=100, le=5000)
    hub_steps: int = Field(default=100, ge=1, le=100_000)


def plan(run: ExperimentRequest[FastMappingSettings]) -> Plan:
    vision, language, note = pretraining_tasks(run.settings, run.seeds[0], run.data)
    return {
        "naming": [Task("naming", trial, vision, language, run.settings, seed) for seed in run.seeds],
        **note,
    }


@dataclass(frozen=True)
class _NovelWords:
    """One new word for each colour, and language's reports of them: (phrase, colour, form)."""

    spellings: list[str]
    taught: Tensor
    asked: Tensor


def trial(
    seeing: TaskResult, reading: TaskResult, settings: FastMappingSettings, seed: int, device: torch.device
) -> dict[str, Any]:
    (world, sampler), rng = generators(seed, device), random.Random(seed)
    language = Language.from_arrays(reading, device)
    scenes = islice(simulate(random_balls(settings.videos, 3, world), world), ALL_TRACKED_FRAME + 2)
    views = track_first_ball(Vision(seeing, sampler, chains=4), scenes, world).reports[-1]
    naive = central_hub(language.sizes.form, seed, device)
    naive.unit.channels["language"].links[0].weight.zero_()
    familiar = deepcopy(naive).fit({"vision": views}, steps=settings.hub_steps, seed=seed)
    learners = []
    for _ in range(settings.learners):
        words, hub = _new_words(language, rng), deepcopy(familiar)
        learners.append(
            {
                "grounded": _learn_names(hub, words, views, settings.trials, rng),
                "unfamiliar": _learn_names(deepcopy(naive), words, views, settings.trials, rng, both=True),
                "distracted": _learn_names(
                    deepcopy(familiar), words, views, settings.trials, rng, distracted=True
                ),
                "text": torch.stack(
                    [_learn_text(language, words, settings.trials, rate) for rate in TEXT_RATES]
                ),
                "priming": _priming(hub, words, world),
                "imagery": _imagery(hub, words, views),
            }
        )
    means = {name: torch.stack([each[name] for each in learners]).mean(0) for name in learners[0]}
    imagined = _expected_appearance(hub, hub.settle({"language": words.asked[0]}))
    shown = {
        "words": words.spellings,
        "imagined": imagined,
        "tints": [*COLOURS.values()],
        "colours": [*COLOURS],
    }
    return means | shown | {"contrasts": CONTRASTS, "eye_gains": VISION_GAINS}


def _new_words(language: Language, rng: random.Random) -> _NovelWords:
    syllables = ["".join(letters) for letters in product("bdfgklmnptvz", "aeiou")]
    spellings = [first + rng.choice(syllables) + rng.choice("kpx") for first in rng.sample(syllables, KINDS)]
    taught, asked = (
        language_input(language, [f"{start} {word}" for start in starts for word in spellings]).unflatten(
            0, (-1, KINDS)
        )
        for starts in (TRAINING_PHRASES, TEST_PHRASES)
    )
    return _NovelWords(spellings, taught, asked)


def _expected_appearance(hub: Hub, state: HubState) -> Tensor:
    """The appearance that the hub sends down to vision."""
    return appearance_of(hub.expects(state, "vision"))


def _accuracy(appearances: Tensor) -> Tensor:
    """The fraction of rows whose strongest colour is the correct one. Rows cycle through the colours."""
    rows = torch.arange(len(appearances), device=appearances.device)
    return (appearances.argmax(-1) == rows % KINDS).float().mean()


def _sample_view(kind: int, views: Tensor, rng: random.Random) -> Tensor:
    return views[rng.choice((appearance_of(views).argmax(-1) == kind).nonzero()[:, 0].tolist())]


def _learn_names(
    hub: Hub,
    words: _NovelWords,
    views: Tensor,
    trials: int,
    rng: random.Random,
    *,
    both: bool = False,
    distracted: bool = False,
) -> Tensor:
    """Comprehension after 0, 1, ... trials of each word. Only language's link learns, unless `both`.

    A learner who is `distracted` looks at any ball while it hears the word.
    """

    def comprehension() -> Tensor:
        return _accuracy(_expected_appearance(hub, hub.settle({"language": words.asked.flatten(0, 1)})))

    scores = [comprehension()]
    for _ in range(trials):
        for kind in rng.sample(range(KINDS), KINDS):
            seen = _sample_view(rng.randrange(KINDS) if distracted else kind, views, rng)
            heard = words.taught[rng.randrange(len(TRAINING_PHRASES)), kind]
            state = hub.settle({"vision": seen[None], "language": heard[None]})
            for spoke in ("language", "vision") if both else ("language",):
                curvature = hub.spokes[spoke].precision * (1 + float(state.latent.square().sum()))
                hub.unit.learn(state, PLASTICITY / curvature, only=[spoke])
        scores.append(comprehension())
    return torch.stack(scores)


def _learn_text(language: Language, words: _NovelWords, trials: int, rate: float) -> Tensor:
    """Comprehension of a text-only learner, which is trained and tested on "the WORD is COLOUR".

    It picks the colour that this word favours most, against the mean of the new words.
    """
    model = trainable_copy(language)
    windows = encode_sentences(
        model, [f"the {word} is {colour}" for word in words.spellings for colour in COLOURS]
    )
    optimiser = torch.optim.Adam(model.parameters(), rate)

    @torch.no_grad()
    def comprehension() -> Tensor:
        surprisal = word_surprisal(model, windows, 4)[:, -1].view(KINDS, KINDS)
        return _accuracy(surprisal.mean(0) - surprisal)

    scores = [comprehension()]
    for _ in range(trials):
        word_surprisal(model, windows[:: KINDS + 1], 4).mean().backward()
        optimiser.step()
        optimiser.zero_grad()
        scores.append(comprehension())
    return torch.stack(scores)


def _priming(hub: Hub, words: _NovelWords, world: torch.Generator) -> Tensor:
    """Recognition (prime, contrast) of a ball in fog: after its name, in silence, after another's name."""
    names = words.asked.flatten(0, 1).repeat(2, 1)
    balls = random_balls(len(names), 1, world)
    kinds = torch.arange(len(names), device=names.device)[:, None] % KINDS
    scores = []
    for contrast in CONTRASTS:
        frames = render(replace(balls, kind=kinds, contrast=contrast * balls.contrast), world)
        frame_features = extract_features(
            torch.normal(frames, IMAGE_NOISE, generator=world), balls.arena, None
        )
        peaks = saliency(frame_features, torch.zeros_like(frame_features.found)) ** EXPONENT
        seen = {"vision": vision_input(peaks / peaks.sum(-1, keepdim=True), names.new_zeros(len(names), 4))}
        primed = [
            hub.settle({"language": names}),
            hub.begin(len(names)),
            hub.settle({"language": names.roll(1, 0)}),
        ]
        scores.append(
            torch.stack([_accuracy(_expected_appearance(hub, hub.update(state, seen))) for state in primed])
        )
    return torch.stack(scores, 1)


def _imagery(hub: Hub, words: _NovelWords, views: Tensor) -> Tensor:
    """For each gain on vision, which looks at another ball: how often the hub predicts the named ball."""
    names, kinds = words.asked.flatten(0, 1), appearance_of(views).argmax(-1)
    others = torch.stack([views[kinds != row % KINDS][row] for row in range(len(names))])
    states = (hub.settle({"language": names, "vision": others}, {"vision": gain}) for gain in VISION_GAINS)
    return torch.stack([_accuracy(_expected_appearance(hub, state)) for state in states])
