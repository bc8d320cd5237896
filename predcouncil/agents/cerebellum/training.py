"""Train a circuit one epoch at a time, so that an interrupted run loses at most one epoch."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch

from predcouncil.agents.cerebellum.checkpoint import Checkpoint, checkpoint_of
from predcouncil.agents.cerebellum.circuit import initial_weights
from predcouncil.agents.cerebellum.learning import CircuitTrainer
from predcouncil.agents.cerebellum.prediction import Circuit
from predcouncil.agents.cerebellum.text import Corpus, Grid, targets
from predcouncil.engines.devices import best_device
from predcouncil.schemas.array import Array
from predcouncil.schemas.cerebellum import CircuitDesign

_RANKING_SENTENCES = 4000


def train_epoch(
    design: CircuitDesign,
    seed: int,
    done: int,
    corpus: Corpus,
    state: Mapping[str, Array],
    device: torch.device | None = None,
) -> dict[str, Array]:
    """Train one more epoch from the state after `done` epochs. The final state is a checkpoint.

    The first state is empty, or holds the words' `codes`.
    """
    device, codes = device or best_device(), state.get("codes")
    start = (
        checkpoint_of(state).weights
        if done
        else initial_weights(design.anatomy, len(corpus.vocabulary), seed)
    )
    weights = {name: torch.asarray(value, device=device, copy=True) for name, value in start.items()}
    learner = CircuitTrainer(design, weights, None if codes is None else torch.tensor(codes, device=device))
    learner.load_optimiser_state(state)
    learner.epoch(corpus.training, seed, done)
    learned = {name: value.cpu().numpy() for name, value in weights.items()}
    checkpoint = Checkpoint(design, seed, corpus.vocabulary, learned, codes)
    if done + 1 < design.learning.epochs:
        return checkpoint.arrays() | learner.optimiser_state()
    return best_modules_first(checkpoint, corpus.training[:_RANKING_SENTENCES], device).arrays()


def best_modules_first(checkpoint: Checkpoint, training: Grid, device: torch.device) -> Checkpoint:
    """Sort the modules by accuracy on training data. The first five give the top-5 candidates."""
    if checkpoint.codes is None:
        return checkpoint
    spelt = Circuit(checkpoint, device=device).candidates(training, checkpoint.design.anatomy.modules)
    order = np.argsort(-(spelt == targets(training)[:, None]).sum(0), kind="stable")
    return replace(checkpoint, weights={name: value[order] for name, value in checkpoint.weights.items()})
