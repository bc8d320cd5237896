"""The workers of a cerebellum job, and their inputs. Only a worker imports torch."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from predcouncil.agents.cerebellum.checkpoint import checkpoint_of
from predcouncil.agents.cerebellum.roles import Sentence
from predcouncil.agents.cerebellum.text import Corpus
from predcouncil.agents.cerebellum.vectors import model_embeddings, word_codes
from predcouncil.schemas.array import Array
from predcouncil.schemas.cerebellum import CircuitDesign, Controls, Measures
from predcouncil.schemas.council import Model


@dataclass(frozen=True)
class CircuitInputs:
    corpus: Corpus
    treebank: Sequence[Sentence]
    # The circuit's state after its latest epoch.
    state: Mapping[str, Array]


@dataclass(frozen=True)
class Epoch:
    design: CircuitDesign
    seed: int
    done: int


CircuitStep = Epoch | Literal["measure", "controls"]


class CircuitSimulator:
    def __init__(self) -> None:
        # Without it, MKL's rounding follows the number of threads on some processors.
        os.environ.setdefault("MKL_CBWR", "AUTO,STRICT")
        # Imported before the first task, so that the actor can set torch's thread count.
        import_module("torch")

    def __call__(
        self, inputs: CircuitInputs, tasks: Sequence[CircuitStep]
    ) -> list[dict[str, Array] | Measures | Controls]:
        return [self._do(inputs, task) for task in tasks]

    def _do(self, inputs: CircuitInputs, task: CircuitStep) -> dict[str, Array] | Measures | Controls:
        from predcouncil.agents.cerebellum.measures import CircuitEvaluator
        from predcouncil.agents.cerebellum.training import train_epoch

        if isinstance(task, Epoch):
            return train_epoch(task.design, task.seed, task.done, inputs.corpus, inputs.state)
        evaluator = CircuitEvaluator(inputs.corpus, inputs.treebank)
        return evaluator.controls() if task == "controls" else evaluator.measure(checkpoint_of(inputs.state))


@dataclass(frozen=True)
class WordEncoder:
    """The worker that makes word codes of each requested size from a model's input embeddings."""

    model: Model

    def __call__(self, vocabulary: Sequence[str], sizes: Sequence[int]) -> list[dict[str, Array]]:
        vectors = model_embeddings(self.model, vocabulary)
        return [{"codes": word_codes(vectors, vocabulary, size, self.model.model)} for size in sizes]
