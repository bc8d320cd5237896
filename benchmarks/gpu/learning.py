"""Checks of what learns by gradients: the three training objectives, and the cerebellar circuit."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from more_itertools import chunked
from safetensors.numpy import load

from benchmarks.gpu import models
from benchmarks.gpu.checking import Check, Work
from benchmarks.gpu.features import text_of
from predcouncil.agents.cerebellum.checkpoint import checkpoint_of
from predcouncil.agents.cerebellum.features import CircuitModel
from predcouncil.agents.cerebellum.measures import hits
from predcouncil.agents.cerebellum.prediction import Circuit, predict_next_words
from predcouncil.agents.cerebellum.text import Corpus, split_corpus
from predcouncil.agents.cerebellum.training import train_epoch
from predcouncil.agents.cerebellum.vectors import word_codes
from predcouncil.agents.training.examples import Example
from predcouncil.agents.training.model_spec import model_spec_of
from predcouncil.agents.training.trainer import ModelTrainer, TrainingSegment, TrainingState
from predcouncil.engines.templates import load_tokenizer
from predcouncil.schemas.array import Array
from predcouncil.schemas.cerebellum import VARIANTS
from predcouncil.schemas.training import Contrastive, Ctc, LongRange, Progress, Training
from tests.cerebellum.conftest import write_sentences
from tests.speech.reference import babble

# A large epsilon keeps Adam from blowing up the rounding in gradients that should be zero.
_RUN = {"steps": 12, "batch_size": 4, "accumulate": 2, "evaluate_every": 3, "epsilon": 1e-4}
# The GPU draws other random numbers than the CPU.
_NO_DROPOUT = dict.fromkeys(
    ("hidden_dropout", "activation_dropout", "attention_dropout", "final_dropout"), 0.0
)


def _training(settings: Training, examples: list[Example], loss: str, labels: str = "") -> Work:
    """Two stretches with a checkpoint between them, and the saved model. The loss is that on `examples`."""
    spec = model_spec_of(settings, labels)

    def work() -> dict[str, Any]:
        trainer, checkpoint = ModelTrainer(spec), TrainingState(Progress(), {})
        for _ in range(2):
            [checkpoint] = trainer(
                checkpoint, [TrainingSegment([examples] * (settings.steps // 2), examples)]
            )
        [files] = trainer(checkpoint, [None])
        saved = load(files["model.safetensors"])
        curve = np.array([point.held_out[loss] for point in checkpoint.progress.points])
        weights = np.concatenate([saved[name].ravel() for name in sorted(saved)])
        return {"first loss": curve[0], "fall in loss": curve[0] - curve[-1], "saved weights": weights}

    return work


def long_range(folder: Path, precision: str) -> Work:
    own = {"layer": 2, "first_trained_layer": 2, "context": 48, "distance": 2, "negatives": 100}
    model = models.gpt2(folder)
    settings = LongRange(
        objective="long_range",
        model=model,
        precision=precision,
        learning_rate=3e-3,
        dropout=False,
        **_RUN | own,
    )
    ids = load_tokenizer(Path(model)).encode(" ".join(models.PASSAGES))[: 8 * 47]
    return _training(settings, [Example(np.array(each)) for each in chunked(ids, 47)], "high_level")


def _speech(folder: Path, precision: str) -> tuple[dict[str, Any], list[Example]]:
    own = {"model": models.wav2vec2(folder, "group"), "architecture": _NO_DROPOUT, "precision": precision}
    sounds = [Example(babble(1.5 + seed / 10, seed), (2 + seed % 3, 3, 2 + seed % 2)) for seed in range(8)]
    return _RUN | own | {"learning_rate": 3e-3}, sounds


def ctc(folder: Path, precision: str) -> Work:
    options, sounds = _speech(folder, precision)
    return _training(Ctc(objective="ctc", **options), sounds, "ctc", "abc")


def contrastive(folder: Path, precision: str) -> Work:
    """Its choice of codes is drawn on the device, so the two runs are alike and not the same."""
    options, sounds = _speech(folder, precision)
    return _training(Contrastive(objective="contrastive", negatives=10, **options), sounds, "contrastive")


def _corpus() -> Corpus:
    return split_corpus(
        {"book": [each.lower()[:-1].split() for each in write_sentences(3000, 0)]}, 3000, None
    )


def _trained(variant: str, corpus: Corpus) -> dict[str, Array]:
    design, state = VARIANTS[variant], {}
    design = design.model_copy(update={"learning": design.learning.model_copy(update={"epochs": 2})})
    if size := design.anatomy.code_size:
        vectors = np.random.default_rng(0).standard_normal((len(corpus.vocabulary), size))
        known = dict(zip(corpus.vocabulary, vectors, strict=True))
        state = {"codes": word_codes(known, corpus.vocabulary, size, "")}
    for done in range(design.learning.epochs):
        state = train_epoch(design, 0, done, corpus, state)
    return state


def train_circuit(variant: str, *_: object) -> Work:
    corpus = _corpus()

    def work() -> dict[str, Any]:
        circuit, held = Circuit(checkpoint_of(_trained(variant, corpus))), corpus.held_sentences
        return {"top-5 accuracy": hits(circuit.candidates(held), held).mean()}

    return work


def use_circuit(folder: Path, _: str) -> Work:
    """Both processes read the circuit that the first of them trained."""
    if not (file := folder / "circuit.npz").exists():
        np.savez(file, **_trained("base", _corpus()))
    checkpoint, model = checkpoint_of(np.load(file)), CircuitModel(file)
    story, held = text_of(list(write_sentences(300, 1))), _corpus().held_sentences

    def work() -> dict[str, Any]:
        words, odds = zip(
            *predict_next_words(checkpoint, ["he", "took", "the"], 5, blocked=False), strict=True
        )
        layers = {f"layer {n}": each for n, each in enumerate(model.activations(story, range(3)))}
        return layers | {"next words": words, "their odds": odds, "output": model.circuit.activity(held)[1]}

    return work


CHECKS = [
    Check("train, long_range", long_range, 1e-3),
    Check("train, long_range, auto", long_range, 0.05, "auto"),
    Check("train, ctc", ctc, 1e-3),
    Check("train, ctc, auto", ctc, 0.05, "auto"),
    Check("train, contrastive", contrastive, 0.2),
    Check("train, contrastive, auto", contrastive, 0.2, "auto"),
    *(Check(f"cerebellum, {variant}", partial(train_circuit, variant), 0.03) for variant in VARIANTS),
    Check("cerebellum, features and next words", use_circuit, 1e-4),
]
