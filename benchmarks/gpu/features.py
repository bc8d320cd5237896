"""Checks of what brain sweeps and speech jobs compute: activations, ridge fits and warped distances."""

from functools import partial
from pathlib import Path

import numpy as np
from transformers import AutoConfig

from benchmarks.gpu import models
from benchmarks.gpu.checking import Check, Work
from predcouncil.agents.encoder.language import LanguageModel
from predcouncil.agents.encoder.scoring import brain_score
from predcouncil.agents.speech.evaluation import DtwComparer
from predcouncil.agents.speech.framing import Excerpt, framing_of, statistics_of
from predcouncil.agents.speech.response import ResponseExtractor, Stimulus
from predcouncil.agents.speech.spans import SpanExtractor, SpanInputs, unpack_spans
from predcouncil.files.brain.transcripts import Text
from predcouncil.schemas.array import Array
from predcouncil.schemas.sweep import Architecture, SweepModel
from tests.brain.reference import problem
from tests.speech.reference import babble


def text_of(passages: list[str]) -> Text:
    words = tuple(" ".join(passages).split())
    return Text(("", *[" "] * (len(words) - 1)), words)


def read_story(untrained: bool, folder: Path, precision: str) -> Work:
    model = SweepModel(name=models.gpt2(folder), precision=precision)
    reader, story = LanguageModel(model, model.weights, 0 if untrained else None), text_of(models.PASSAGES)
    return lambda: {f"layer {n}": each for n, each in enumerate(reader.activations(story, range(4)))}


def speech_features(norm: str, untrained: bool, folder: Path, precision: str) -> Work:
    """Every layer of 45 s of sound, through both workers that hear."""
    config = AutoConfig.from_pretrained(name := models.wav2vec2(folder, norm))
    convolutions = tuple(zip(config.conv_kernel, config.conv_stride, strict=True))
    architecture = Architecture(layers=config.num_hidden_layers, convolutions=convolutions)
    model, wave = SweepModel(name=name, architecture=architecture, precision=precision), babble(45)
    framing, layers = framing_of(model), range(-len(convolutions), architecture.layers + 1)
    excerpt = Excerpt(wave, tuple(framing.windows(len(wave))), statistics_of([wave], framing))
    sampler, convolver = SpanExtractor(model, 0, model.weights), ResponseExtractor(model, 0, model.weights)

    def work() -> dict[str, Array]:
        frames = sampler(SpanInputs([excerpt], [[(0, 45)]], pooled=False, untrained=untrained), layers)
        [volumes] = convolver(Stimulus(excerpt, np.hanning(100), untrained), [architecture.layers])
        found = {
            f"layer {layer}": unpack_spans([each])[0] for layer, each in zip(layers, frames, strict=True)
        }
        return found | {"response": volumes["values"] + np.outer(volumes["unit"], volumes["origin"])}

    return work


def fit_ridge(volumes: int, components: int | None, *_: object) -> Work:
    x, y = problem(np.random.default_rng(0), volumes, 100, 40_000, 5)
    return lambda: {"r": brain_score(x, y, delays=5, components=components)}


def warp(*_: object) -> Work:
    random, warper = np.random.default_rng(0), DtwComparer()
    sounds = [random.standard_normal((frames, 64), np.float32) for frames in random.integers(5, 40, 600)]
    return lambda: warper(sounds, [[np.arange(len(sounds))]])[0]


CHECKS = [
    Check("GPT-2 features", partial(read_story, False), 1e-4),
    Check("GPT-2 features, auto", partial(read_story, False), 0.05, "auto"),
    Check("GPT-2 features, untrained, auto", partial(read_story, True), 0.05, "auto"),
    Check("wav2vec 2.0 features, group norm", partial(speech_features, "group", False), 1e-4),
    Check("wav2vec 2.0 features, layer norm", partial(speech_features, "layer", False), 1e-4),
    Check("wav2vec 2.0 features, auto", partial(speech_features, "group", False), 0.1, "auto"),
    Check("wav2vec 2.0 features, untrained, auto", partial(speech_features, "group", True), 0.1, "auto"),
    Check("ridge, more volumes than features", partial(fit_ridge, 1000, 20), 1e-3),
    Check("ridge, more features than volumes", partial(fit_ridge, 300, None), 1e-3),
    Check("time warping", warp, 1e-3),
]
