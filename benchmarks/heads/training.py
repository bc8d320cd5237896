"""Training a head: a logistic regression on a middle layer's state, then low-rank adapters beneath it."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from heads.examples import LETTERS, Example
from more_itertools import chunked
from sklearn.linear_model import LogisticRegression
from transformers import AutoModelForCausalLM

from predcouncil.agents.scorer.prompts import LABELS, question
from predcouncil.engines import hub
from predcouncil.engines.transformers.adapter import Adapters
from predcouncil.engines.transformers.chat import ChatEngine
from predcouncil.engines.transformers.head import Head
from predcouncil.engines.transformers.int8 import Int8Linear
from predcouncil.schemas.council import Model
from predcouncil.schemas.record import digest

ADAPTED_LAYERS, RANK, SCALE = 10, 8, 2
LEARNING_RATE, PASSAGES_A_STEP, WARM_UP = 2e-4, 2, 0.06
INVERSE_PENALTY = 0.001


class _FrozenLinear(torch.nn.Module):
    """An int8 layer with a gradient for its input, which is computed in int8 too."""

    def __init__(self, layer: torch.nn.Module, weight: torch.Tensor) -> None:
        super().__init__()
        transposed = torch.nn.Linear(*weight.shape, bias=False, device="meta")
        transposed.weight = torch.nn.Parameter(weight.T, requires_grad=False)
        self.layer, self.transposed = layer, Int8Linear(transposed)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return _Product.apply(states, self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context, states, frozen):
        context.frozen = frozen
        return frozen.layer(states)

    @staticmethod
    def backward(context, gradient):
        return context.frozen.transposed(gradient), None


class Trainer:
    def __init__(self, model: str, layers: int) -> None:
        torch.manual_seed(0)
        self.model, self.layers, self.random = model, layers, random.Random(0)
        self.engine = ChatEngine(Model(model=model), layers=layers)

    def fit_regression(self, cases: list[Example], cache: Path) -> None:
        """On a part of the statements, so that the adapters still have errors to learn from."""
        known, keys, truth = dict(np.load(cache)) if cache.exists() else {}, [], []
        for case in cases[::2]:
            letters = dict(list(case.letters.items())[:4])
            own = {digest(self.model, self.layers, case.prefix, question(each)): each for each in letters}
            if not own.keys() <= known.keys():
                states = self.engine.states(case.prefix, [question(each) for each in letters])
                known.update(zip(own, states.half().numpy(), strict=True))
            keys += own
            truth += map(LETTERS.index, letters.values())
        np.savez(cache, **known)
        states = torch.tensor(np.array([known[key] for key in keys])).float()
        self.mean, self.spread = states.mean(0), states.std(0)
        fitted = LogisticRegression(C=INVERSE_PENALTY, max_iter=200).fit(
            (states - self.mean) / self.spread, truth
        )
        self.weight, self.bias = (
            torch.tensor(each, dtype=torch.float32, requires_grad=True)
            for each in (fitted.coef_, fitted.intercept_)
        )

    def fit_adapters(self, cases: list[Example]) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """One pass. Yields each passage's logits, from before the step that learns from it, and its truth."""
        factors = self._add_adapters()
        # Adam's steps ignore scale, so a larger rate for `up` does what LoRA's multiplier does.
        groups = [
            {"params": [down for down, _ in factors], "lr": LEARNING_RATE},
            {"params": [up for _, up in factors], "lr": LEARNING_RATE * SCALE},
            {"params": [self.weight, self.bias], "lr": LEARNING_RATE / 4},
        ]
        steps = list(chunked(self.random.sample(cases, len(cases)), PASSAGES_A_STEP))
        optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / (WARM_UP * len(steps)), 1 - step / len(steps))
        )
        for step in steps:
            for case in step:
                letters = self._thinned(case)
                states = self.engine.states(case.prefix, [question(each) for each in letters])
                logits = (states - self.mean) / self.spread @ self.weight.T + self.bias
                truth = torch.tensor([LETTERS.index(letter) for letter in letters.values()])
                torch.nn.functional.cross_entropy(
                    logits, truth, reduction="sum", label_smoothing=0.02
                ).backward()
                yield logits.detach(), truth
            torch.nn.utils.clip_grad_norm_([each for group in groups for each in group["params"]], 1)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()

    def head(self) -> Head:
        weight = self.weight.detach() / self.spread
        adapters = {
            name: (one.down.detach(), one.up.detach()) for name, one in self.engine.adapters.layers.items()
        }
        return Head(self.layers, LABELS, weight, self.bias.detach() - weight @ self.mean, adapters)

    def _thinned(self, case: Example) -> dict[str, str]:
        """Unrelated statements are the commonest and the easiest, so a passage keeps at most two."""
        unrelated = [statement for statement, letter in case.letters.items() if letter == "U"]
        dropped = self.random.sample(unrelated, max(0, len(unrelated) - 2))
        return {statement: letter for statement, letter in case.letters.items() if statement not in dropped}

    def _add_adapters(self) -> list[tuple[torch.Tensor, torch.Tensor]]:
        original = AutoModelForCausalLM.from_pretrained(hub.files(Model(model=self.model)), dtype="auto")
        network, factors = self.engine.network, {}
        top = set(network.get_decoder().layers[-ADAPTED_LAYERS:].modules())
        for name, module in list(network.named_modules()):
            if module in top and isinstance(module, Int8Linear):
                weight = original.get_submodule(name).weight.data
                network.set_submodule(name, _FrozenLinear(module, weight))
                down = (2 * torch.rand(weight.shape[1], RANK) - 1) / weight.shape[1] ** 0.5
                factors[name] = down.requires_grad_(), torch.zeros(RANK, len(weight), requires_grad=True)
        self.engine.adapters = Adapters(network, factors)
        return list(factors.values())
