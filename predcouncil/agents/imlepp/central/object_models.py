"""Semantic memory: a motion model for each kind of object, retrieved by appearance and adapted with use."""

from copy import deepcopy

import torch
from torch import Tensor

from predcouncil.agents.imlepp.central.episodes import hopfield_weights
from predcouncil.agents.imlepp.energy import Energy, Landscape, fit
from predcouncil.agents.imlepp.tasks import TaskResult
from predcouncil.agents.imlepp.vision.early_vision import KINDS
from predcouncil.agents.imlepp.vision.pipelines import Percept, Vision

ADAPTING_STEPS = 100


class ObjectModels:
    """A store of object models. It starts with one general model, keyed by the mean of all appearances."""

    def __init__(self, general: Energy) -> None:
        self.models = [general]
        self.appearances = general.trend.weight.new_full((1, KINDS), 1 / KINDS)

    def nearest(self, appearances: Tensor) -> Tensor:
        return hopfield_weights(appearances, self.appearances).argmax(-1)

    def adapt(self, appearance: Tensor, moves: Tensor, views: Tensor, seed: int) -> None:
        """Recall the likeliest model and learn from these moves. The general model is never overwritten."""
        place = int(self.nearest(appearance[None]))
        model = fit(deepcopy(self.models[place]), moves, views, steps=ADAPTING_STEPS, rate=3e-3, seed=seed)
        if place:
            self.models[place] = model
        else:
            self.models.append(model)
            self.appearances = torch.cat([self.appearances, appearance[None]])


class VisionWithMemory(Vision):
    """Each pipeline predicts with the model that its object's appearance recalls."""

    def __init__(self, stored: TaskResult, generator: torch.Generator, chains: int) -> None:
        super().__init__(stored, generator, chains=chains)
        self.memory = ObjectModels(self.objects)

    def landscape(self, percept: Percept, which: Tensor) -> Landscape:
        views = self.hub.view(percept.hub, percept.chains)[which].flatten(0, 1)
        by_kind = self.memory.nearest(torch.eye(KINDS, device=views.device))
        recalled = by_kind.expand_as(which)[which].repeat_interleave(self.chains)
        each_models = zip(*(vars(model(views)).values() for model in self.memory.models), strict=True)
        rows = torch.arange(len(views), device=views.device)
        return Landscape(*(torch.stack(parts, -1)[..., rows, recalled] for parts in each_models))
