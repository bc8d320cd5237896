"""`trajectory`: does a diffusion predictor's residual on a transformer's states explain reading time?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from predcouncil.agents.imlepp.energy import train_energy
from predcouncil.agents.imlepp.language.measures import BITS, word_covariates
from predcouncil.agents.imlepp.language.novels import CorpusSize, read_novels
from predcouncil.agents.imlepp.sampler import anneal
from predcouncil.agents.imlepp.tasks import ExperimentRequest, Plan, Task, TaskResult, given
from predcouncil.engines import hub
from predcouncil.errors import UnitError
from predcouncil.files.reading_times import natural_stories
from predcouncil.schemas.council import Model
from predcouncil.schemas.record import Record

SEEDS = 5

# The states that every predictor is given, as in Barenholtz's extrapolation.
HISTORY = 3
_RIDGE = 0.1


class PredictorConfig(Record):
    """It works on the first `components` principal components, and is trained afresh for each fold."""

    components: int = Field(default=64, ge=1, le=512)
    folds: int = Field(default=5, ge=2, le=10)
    steps: int = Field(default=200, ge=1)
    samples: int = Field(default=8, ge=1, le=256)


class TrajectorySettings(Record):
    # Only for word frequencies.
    novels: CorpusSize = CorpusSize()
    model: str = Field(default="openai-community/gpt2", min_length=1)
    layer: int = Field(default=6, ge=0)
    context: int = Field(default=512, ge=64)
    predictor: PredictorConfig = PredictorConfig()


def plan(run: ExperimentRequest[TrajectorySettings]) -> Plan:
    settings, words = run.settings, natural_stories(run.data.require("natural-stories"))
    facts = word_covariates(words, read_novels(run.data.require("novels"), settings.novels).counts())
    known = words.groupby("story").cumcount().to_numpy() >= HISTORY
    facts["usable"] &= known & np.roll(known, 1)
    model = hub.pin(Model(model=settings.model, context=settings.context))
    stories = [list(story) for _, story in words.groupby("story").word]
    states = Task("transformer states", transformer_states, model, stories, settings.layer, memory_gb=2.0)
    folds = np.unique(facts["fold"], return_inverse=True)[1] % settings.predictor.folds
    return {
        "words": [given("natural-stories words", **facts)],
        "linear": [Task("linear predictors", linear_residuals, states, folds, settings.predictor.components)],
        "diffusion": [
            Task("diffusion predictor", diffusion_residuals, states, folds, settings.predictor, seed)
            for seed in run.seeds
        ],
    }


@torch.inference_mode()
def transformer_states(model: Model, stories: Sequence[Sequence[str]], layer: int) -> dict[str, Tensor]:
    """For each word of all stories: the hidden state at its last token, and its surprisal in bits."""
    from transformers import AutoModelForCausalLM
    from transformers.utils import logging

    from predcouncil.agents.encoder.language import windows
    from predcouncil.engines.templates import load_tokenizer
    from predcouncil.engines.transformers.runtime import load_small

    logging.disable_progress_bar()
    tokenizer, network = load_tokenizer(hub.files(model)), load_small(AutoModelForCausalLM, model)
    if layer > (layers := network.config.num_hidden_layers):
        raise UnitError(f"layer must be from 0 to {layers} for {model.model}, not {layer}")
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    length = min(model.context or 512, network.config.max_position_embeddings) - 1
    states, surprisals = [], []
    for story in stories:
        spaced = [story[0], *(" " + word for word in story[1:])]
        pieces = tokenizer(spaced, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        ids, by_token, costs = [token for word in pieces for token in word], [], []
        for first, new, end in windows(len(ids), length, length * 3 // 4):
            window = torch.tensor([[start, *ids[first:end]]], device=network.device)
            output = network(window, output_hidden_states=True, use_cache=False, logits_to_keep=end - new + 1)
            by_token.append(output.hidden_states[layer][0, new - end :].float().cpu())
            logits, targets = output.logits[0, :-1].float(), window[0, new - end :]
            costs.append(torch.nn.functional.cross_entropy(logits, targets, reduction="none").cpu())
        counts = [len(word) for word in pieces]
        states.append(torch.cat(by_token)[np.cumsum(counts) - 1])
        surprisals += [word.sum() for word in torch.cat(costs).split(counts)]
    return {"states": torch.cat(states), "surprisal": BITS * torch.stack(surprisals)}


def extrapolation_error(states: Tensor) -> Tensor:
    """The distance of each state from a line fitted to the previous three and extended by one step."""
    oldest, middle, newest = _history(states)
    return _distance(states, (oldest + middle + newest) / 3 + (newest - oldest))


def linear_residuals(text: TaskResult, folds: np.ndarray, components: int) -> dict[str, Any]:
    """The controls: extrapolation on all dimensions, and others in the diffusion predictor's own space."""
    states = torch.tensor(text["states"])
    reduced = _principal_components(states, components)
    history, learned = torch.cat(_history(reduced), 1), torch.empty_like(reduced)
    for fold in np.unique(folds):
        test = torch.tensor(folds == fold)
        learned[test] = history[test] @ _ridge(history[~test], reduced[~test])
    return {
        "surprisal": text["surprisal"],
        "extrapolation": extrapolation_error(states),
        "reduced_extrapolation": extrapolation_error(reduced),
        "learned_linear": _distance(reduced, learned),
        "no_history": _distance(reduced, torch.zeros_like(reduced)),
    }


@torch.no_grad()
def diffusion_residuals(
    text: TaskResult, folds: np.ndarray, predictor: PredictorConfig, seed: int, device: torch.device
) -> dict[str, Tensor]:
    """Each state's mean distance from sampled predictions, by a predictor that never saw its fold."""
    reduced = _principal_components(torch.tensor(text["states"]), predictor.components).to(device)
    history, generator = torch.cat(_history(reduced), 1), torch.Generator(device).manual_seed(seed)
    found = {name: reduced.new_zeros(len(reduced)) for name in ("residual", "energy", "mean_error")}
    for fold in np.unique(folds):
        test = torch.tensor(folds == fold, device=device)
        seen, following = history[~test], reduced[~test]
        # It starts from the learned linear predictor, so what it adds is curvature and several wells.
        trend = _ridge(seen, following)
        energy = train_energy(following - seen @ trend, seen, wells=4, steps=predictor.steps, seed=seed)
        landscape, actual = energy(history[test]), reduced[test] - history[test] @ trend
        samples = [anneal(landscape, generator, levels=6, steps=2) for _ in range(predictor.samples)]
        found["residual"][test] = _distance(actual, torch.stack(samples)).mean(0)
        found["energy"][test] = landscape.energy(actual)
        found["mean_error"][test] = _distance(actual, landscape.moments()[0])
    return found


def _ridge(inputs: Tensor, targets: Tensor) -> Tensor:
    gram = inputs.T @ inputs + _RIDGE * len(inputs) * torch.eye(inputs.shape[1], device=inputs.device)
    weights: Tensor = torch.linalg.solve(gram, inputs.T @ targets)
    return weights


def _history(states: Tensor) -> list[Tensor]:
    """The previous states, oldest first.

    A story's first words get another story's states, and are left out of the regressions.
    """
    return [states.roll(lag, 0) for lag in range(HISTORY, 0, -1)]


def _principal_components(states: Tensor, components: int) -> Tensor:
    """The first principal components, scaled by one factor so that distances keep their proportions."""
    centred = states - states.mean(0)
    scores: Tensor = centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -components:]
    return scores / scores.std()


def _distance(actual: Tensor, predicted: Tensor) -> Tensor:
    return (actual - predicted).square().sum(-1).sqrt()
