"""Checks of IM-LEPP. A GPU draws other random numbers, so what is sampled is compared by its statistics."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.gpu import models
from benchmarks.gpu.checking import Check, Work
from predcouncil.agents.imlepp.data import DataSets
from predcouncil.agents.imlepp.experiments import garden_path, reading, segmentation, trajectory
from predcouncil.agents.imlepp.language.alphabets import CHARACTERS
from predcouncil.agents.imlepp.language.measures import word_costs
from predcouncil.agents.imlepp.language.model import LanguageConfig
from predcouncil.agents.imlepp.language.training import SymbolStream, train, without_gaps
from predcouncil.agents.imlepp.language.writing import train_word_energy
from predcouncil.agents.imlepp.tasks import ExperimentRequest, Task, TaskResult, sampler, settings_class
from predcouncil.report.imlepp.outcome import TrialResults
from predcouncil.schemas.council import Model
from tests.cerebellum.conftest import write_sentences
from tests.imlepp.test_central import SMALL

_VISION = {"training": SMALL["training"]}
# Each experiment that needs no data: its settings, and measures that vary little between seeds.
_EXPERIMENTS = {
    "necker": (
        {"training_steps": 300, "chains": 64, "cycles": 400},
        ["barrier", "cold_mean_dwell", "adapting_gamma_shape", "adapting_coefficient_of_variation"],
    ),
    "bounce": (
        _VISION | {"videos": 80},
        ["learned_clockwise", "learned_clockwise_of_both", "linear_told_between"],
    ),
    "blindness": (
        _VISION | {"videos": 4},
        ["noticed_at_load_0", "error_open_loop", "error_hub_cut", "surprise_unseen_change"],
    ),
    "fusion": (
        SMALL | {"videos": 200, "vision_steps": 200, "language_steps": 40},
        ["rebound_error_full", "visible_words_bits_full", "visible_words_bits_cut"],
    ),
    "fast_mapping": (
        SMALL | {"learners": 1, "trials": 2, "videos": 100},
        ["grounded_at_end", "primed", "unprimed", "imagery_eyes_shut"],
    ),
    "memory": (
        SMALL | {"clips": 150},
        ["surprise_effect_no_valence", "valence_learned", "partial_cue_modern", "word_recalled"],
    ),
}
_SIZES = LanguageConfig(**SMALL["model"])
_SENTENCES = list(write_sentences(600, 0))
_SPELLED = [CHARACTERS.spell(sentence) for sentence in _SENTENCES]
_SHOWN = [sentence.split() for sentence in _SENTENCES[:100]]


def _performer() -> Callable[[Task], TaskResult]:
    """It does a task as a sampler actor would, after those that it is built on."""
    worker, done = sampler(), dict[str, TaskResult]()

    def result_of(task: Task) -> TaskResult:
        if task.key not in done:
            [done[task.key]] = worker(task.call(result_of), [None])
        return done[task.key]

    return result_of


def measures_of(name: str, seed: int) -> dict[str, Any]:
    module = import_module(f"predcouncil.agents.imlepp.experiments.{name}")
    settings, result_of = settings_class(module)(**_EXPERIMENTS[name][0]), _performer()
    plan = module.plan(ExperimentRequest(settings, (seed,), DataSets(None)))
    trials = {condition: list(map(result_of, tasks)) for condition, tasks in plan.items()}
    report = import_module(f"predcouncil.report.imlepp.{name}").report
    measures = report(TrialResults(settings.model_dump(mode="json"), (seed,), trials)).measures
    return {measure: np.mean(values) for measure, values in measures.items()}


def experiment(name: str, *_: object) -> Work:
    def work() -> dict[str, Any]:
        measures = measures_of(name, 0)
        return {each: measures[each] for each in _EXPERIMENTS[name][1]}

    return work


def _reader(gaps: bool) -> Task:
    return Task("language model", train, SymbolStream.of(_SPELLED, gaps=gaps), _SIZES, 0)


def _shared_reader(folder: Path, gaps: bool) -> TaskResult:
    """Both processes read the model that the first of them trained."""
    if not (file := folder / f"reader-{gaps}.npz").exists():
        np.savez(file, **_performer()(_reader(gaps)))
    return dict(np.load(file))


def _segmenting(model: Task | TaskResult) -> Task:
    return Task("segmenting", segmentation.segment, model, list(map(without_gaps, _SPELLED[:100])))


def learn_language(*_: object) -> Work:
    tasks = {
        "with gaps": Task("reading", word_costs, _reader(True), _SHOWN),
        "without": _segmenting(_reader(False)),
    }
    return lambda: {name: _performer()(task)["surprisal"].mean() for name, task in tasks.items()}


def read(folder: Path, _: str) -> Work:
    costs = Task("reading", word_costs, _shared_reader(folder, True), _SHOWN)
    segments = _segmenting(_shared_reader(folder, False))
    return lambda: _performer()(costs) | {"boundary signal": _performer()(segments)["signal"]}


def read_again(folder: Path, _: str) -> Work:
    """The word energy, and the two things that sample from it."""
    model = _shared_reader(folder, True)
    energy = Task("word energy", train_word_energy, model, SymbolStream.of(_SPELLED), 100, 0)
    detours = [garden_path.SplitSentence.of(words, 1, 3) for words in _SHOWN]
    again = Task("re-sampling", garden_path.reanalyse, model, energy, detours, 8, 1.0, 0)
    writing = Task("writing", reading.go_on, model, energy, ("The old", "She took") * 32, 0)

    def work() -> dict[str, Any]:
        result_of = _performer()
        letters = np.mean([len(text) for text in result_of(writing)["text"]])
        return {name: bits.mean() for name, bits in result_of(again).items()} | {"letters written": letters}

    return work


def follow_states(folder: Path, precision: str) -> Work:
    model, stories = (
        Model(model=models.gpt2(folder), precision=precision),
        [each.split() for each in models.PASSAGES],
    )
    states = Task("transformer states", trajectory.transformer_states, model, stories, 2)
    folds, predictor = (
        np.arange(sum(map(len, stories))) % 2,
        trajectory.PredictorConfig(components=8, steps=100),
    )
    residuals = Task("diffusion predictor", trajectory.diffusion_residuals, states, folds, predictor, 0)

    def work() -> dict[str, Any]:
        result_of = _performer()
        return result_of(states) | {name: each.mean() for name, each in result_of(residuals).items()}

    return work


CHECKS = [
    Check("IM-LEPP, learning language", learn_language, 0.05, runs=1),
    Check("IM-LEPP, reading and segmenting", read, 0.01, runs=1),
    Check("IM-LEPP, garden paths and writing", read_again, 0.1, runs=1),
    Check("IM-LEPP, trajectory, auto", follow_states, 0.05, "auto", runs=1),
    *(Check(f"IM-LEPP, {name}", partial(experiment, name), 0.3, runs=1) for name in _EXPERIMENTS),
]
