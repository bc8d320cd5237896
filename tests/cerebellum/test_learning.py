import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from predcouncil.agents.cerebellum.checkpoint import checkpoint_of
from predcouncil.agents.cerebellum.circuit import initial_weights
from predcouncil.agents.cerebellum.learning import NEAR, CircuitTrainer, choose_modules
from predcouncil.agents.cerebellum.measures import hits
from predcouncil.agents.cerebellum.prediction import Circuit
from predcouncil.agents.cerebellum.text import encode_sentences, is_target
from predcouncil.agents.cerebellum.training import train_epoch
from predcouncil.errors import UnitError
from predcouncil.schemas.cerebellum import VARIANTS, CircuitDesign
from tests.cerebellum.reference import plain_loss, plain_outputs, plain_training
from tests.jobs.commands import ROOT

WORDS = 12
SOFTMAX = [name for name in VARIANTS if name != "modular"]
batches = st.lists(st.lists(st.integers(0, WORDS - 1), min_size=2, max_size=7), min_size=1, max_size=6).map(
    lambda rows: encode_sentences([list(map(str, row)) for row in [*rows, [1, 2]]], map(str, range(WORDS)))
)


def small(variant, cells=8, **learning):
    design = VARIANTS[variant].model_dump()
    design["anatomy"] |= {
        "purkinje_cells": cells,
        "relay_cells": design["anatomy"]["relay_cells"] and cells // 4,
    }
    design["learning"] |= learning
    return CircuitDesign(**design)


def jittered(design):
    """With biases that are not zero, so that a misplaced one shows."""
    generator = torch.Generator().manual_seed(1)
    return {
        name: value.double() + 0.1 * torch.randn(value.shape, generator=generator)
        for name, value in initial_weights(design.anatomy, WORDS, 0).items()
    }


def random_codes(words):
    return torch.nn.functional.normalize(torch.randn(words, 16, generator=torch.Generator().manual_seed(0)))


def assert_gradients(learner, loss_of):
    leaves = {name: value.clone().requires_grad_() for name, value in learner.weights.items()}
    expected = torch.autograd.grad(loss_of(leaves), leaves, materialize_grads=True)
    torch.testing.assert_close(learner.gradients, dict(expected))


def trained(design, corpus):
    state = {"codes": random_codes(len(corpus.vocabulary)).numpy()} if design.anatomy.code_size else {}
    for done in range(design.learning.epochs):
        state = train_epoch(design, 0, done, corpus, state)
    return checkpoint_of(state)


@pytest.mark.parametrize("variant", SOFTMAX)
@settings(max_examples=12)
@given(batch=batches)
def test_gradients_are_those_of_autograd_on_the_plain_recipe(variant, batch):
    design = small(variant)
    learner = CircuitTrainer(design, jittered(design), dtype=torch.float64)
    learner.find_gradients(batch, np.random.default_rng(0))
    assert_gradients(learner, lambda leaves: plain_loss(design, leaves, batch))


@settings(max_examples=6)
@given(batch=batches)
def test_a_words_error_reaches_only_its_nearest_module(batch):
    design, codes = small("modular", exploration=0), random_codes(WORDS).double()
    learner = CircuitTrainer(design, jittered(design), codes, torch.float64)
    learner.find_gradients(batch, np.random.default_rng(0))

    def loss(leaves):
        outputs = torch.stack([plain_outputs(design, leaves, batch, module) for module in range(10)])
        squares = (outputs - codes[batch[:, 1:].astype(int)]).square().sum(3).amin(0)
        return (NEAR**2 + squares[is_target(batch)]).log().sum() / 2

    assert_gradients(learner, loss)


def test_only_the_chosen_module_learns_even_once_the_others_have_momentum(corpus):
    design, words = small("modular"), len(corpus.vocabulary)
    learner = CircuitTrainer(design, initial_weights(design.anatomy, words, 0), random_codes(words))
    learner.epoch(corpus.training, 0, 0)
    rng, ever = np.random.default_rng(0), set()
    for sentence in corpus.training[:30]:
        before = {name: value.clone() for name, value in learner.weights.items()}
        [chosen] = learner.find_gradients(sentence[None, :2], rng)
        learner.update(0.01, [chosen])
        moved = sum((value != before[name]).flatten(1).any(1) for name, value in learner.weights.items())
        assert moved.nonzero().flatten().tolist() == [chosen]
        ever.add(chosen)
    assert len(ever) > 2


@pytest.mark.parametrize(("done", "exploring"), [(0, 0.32), (1, 0.16), (2, 0.08)])
def test_exploration_has_the_papers_shares_and_halves_each_epoch(done, exploring, monkeypatch):
    used = []
    monkeypatch.setattr(
        "predcouncil.agents.cerebellum.learning.choose_modules",
        lambda *arguments: used.append(arguments[1]) or choose_modules(*arguments),
    )
    design = small("modular", epochs=3)
    CircuitTrainer(design, initial_weights(design.anatomy, WORDS, 0), random_codes(WORDS)).epoch(
        np.array([[1, 2]]), 0, done
    )
    chosen = choose_modules(torch.arange(10.0)[:, None].expand(10, 50_000), used[0], np.random.default_rng(0))
    expected = np.array([1 - exploring, exploring / 2, *[0] * 8]) + exploring / 20
    assert np.bincount(chosen) / len(chosen) == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize(
    ("variant", "excitatory", "inhibitory"),
    [
        ("inhibitory", [], ["output"]),
        ("sign-restricted", ["input", "feedback"], ["input_interneurons", "feedback_interneurons"]),
    ],
)
def test_signs_hold_after_every_update(variant, excitatory, inhibitory, corpus):
    design = small(variant)
    weights = initial_weights(design.anatomy, len(corpus.vocabulary), 0)
    learner, rng = CircuitTrainer(design, weights), np.random.default_rng(0)
    for batch in np.array_split(corpus.training, 40):
        learner.update(0.03, learner.find_gradients(batch, rng))
        assert all(weights[name].min() >= 0 for name in excitatory)
        assert all(weights[name].max() <= 0 for name in inhibitory)
    # Learning pressed each kind against its bound, and did not silence it.
    assert all(0 < (weights[name] == 0).float().mean() < 0.9 for name in excitatory + inhibitory)


@pytest.mark.parametrize("clip_norm", [8, 0.5])
def test_training_follows_the_plain_recipe_step_for_step(clip_norm, corpus):
    design, grid = small("base", epochs=2, clip_norm=clip_norm), corpus.training[:400]
    ours, plain = (
        {
            name: value.double()
            for name, value in initial_weights(design.anatomy, len(corpus.vocabulary), 0).items()
        }
        for _ in range(2)
    )
    learner = CircuitTrainer(design, ours, dtype=torch.float64)
    for done in range(2):
        learner.epoch(grid, 3, done)
    plain_training(design, plain, grid, 3)
    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=0)


@pytest.mark.parametrize("variant", ["base", "sign-restricted"])
def test_training_from_stored_states_is_training_without_a_stop(variant, corpus):
    design = small(variant, epochs=2)
    weights = initial_weights(design.anatomy, len(corpus.vocabulary), 0)
    learner = CircuitTrainer(design, weights)
    for done in range(2):
        learner.epoch(corpus.training, 0, done)
    assert all(
        np.array_equal(weights[name], value) for name, value in trained(design, corpus).weights.items()
    )


@pytest.mark.parametrize("variant", VARIANTS)
def test_feedback_carries_a_verb_past_the_article(variant, corpus):
    # With no error sent back in time, the verb lasts only as a chance trace, which takes more cells.
    cells = 96 if variant == "no-bptt" else 32
    checkpoint, held = (
        trained(small(variant, cells, epochs=4, rate=0.02, batch=32), corpus),
        corpus.held_sentences,
    )
    written = corpus.vocabulary[held]
    is_object = np.zeros_like(is_target(held))
    is_object[:, 1:] = np.isin(written[:, :-2], ["opened", "took", "heard", "followed", "brought"])
    count = checkpoint.design.anatomy.modules if variant == "modular" else 5
    intact, blocked = (
        hits(Circuit(checkpoint, blocked=cut).candidates(held, count), held)[
            is_object[is_target(held)]
        ].mean()
        for cut in (False, True)
    )
    assert blocked < 0.5
    assert intact == blocked if variant == "no-feedback" else intact > 0.8


@pytest.mark.parametrize("blocked", [False, True])
def test_candidates_are_the_plain_recipes_top_five(blocked, corpus):
    checkpoint, held = trained(small("base", epochs=1), corpus), corpus.held_sentences
    weights = {name: torch.tensor(value) for name, value in checkpoint.weights.items()}
    outputs = plain_outputs(small("no-feedback" if blocked else "base"), weights, held)[is_target(held)]
    found = Circuit(checkpoint, blocked=blocked, dtype=torch.float32).candidates(held)
    assert (found == outputs[:, 1:].topk(5).indices.numpy() + 1).mean() > 0.999


def test_a_circuit_that_diverges_says_so(corpus):
    design = small("base")
    weights = initial_weights(design.anatomy, len(corpus.vocabulary), 0)
    weights["feedback"] *= 1e20
    with pytest.raises(UnitError, match="lower --rate"):
        CircuitTrainer(design, weights).epoch(corpus.training, 0, 0)


def assert_same_on_one_thread_and_two(corpus):
    design, weights = small("base", cells=192, epochs=1, clip_norm=0.1), []
    for count in (1, 2):
        torch.set_num_threads(count)
        weights.append(trained(design, corpus).weights)
    np.testing.assert_equal(*weights)


def test_a_seed_gives_the_same_circuit_on_any_number_of_threads(corpus):
    """A worker's threads depend on what else is running. It starts in a new process, as this does."""
    code = (
        "from predcouncil.agents.cerebellum.simulator import CircuitSimulator; CircuitSimulator();"
        "from tests.cerebellum.test_learning import *;"
        "assert_same_on_one_thread_and_two(pickle.load(sys.stdin.buffer))"
    )
    subprocess.run([sys.executable, "-c", code], input=pickle.dumps(corpus), cwd=ROOT, check=True)
