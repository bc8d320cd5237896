"""Ask a model whether one passage supports a claim or its opposite."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from predcouncil.agents.scorer.prompts import LABELS, NEGATION, in_context, question
from predcouncil.engines.base import Engine
from predcouncil.schemas.calibration import LabelScaling
from predcouncil.schemas.glossary import Context, Factor

# If a passage is less likely than this to take a side on the first statement, the second is skipped.
_ASK_OPPOSITE_ABOVE = 0.15
TAKES_SIDE = 0.5


class LabelProbabilities(NamedTuple):
    """The probabilities that a passage supports a statement, contradicts it, or only mentions it."""

    yes: float
    no: float
    mentioned: float

    @property
    def takes_side(self) -> float:
        return self.yes + self.no

    @property
    def counts(self) -> bool:
        return self.takes_side > TAKES_SIDE

    @property
    def balance(self) -> float:
        """The balance from -1 to 1.

        Squaring keeps a clear verdict from being diluted by the model's doubt.
        """
        return (self.yes**2 - self.no**2) / (self.yes**2 + self.no**2)


class StatementPair(NamedTuple):
    """A claim and its opposite, in an order that ignores which is which, so that neither is favoured."""

    first: str
    # None if the second statement is only the literal negation of the first.
    second: str | None

    @classmethod
    def of(cls, factor: Factor) -> Self:
        first, second = sorted((factor.claim, factor.opposite), key=lambda text: (len(text), text))
        return cls(first, None if second == NEGATION.format(claim=first) else second)

    def within(self, context: Context) -> "StatementPair":
        return StatementPair(
            in_context(self.first, context), self.second and in_context(self.second, context)
        )


@dataclass(frozen=True)
class Judge:
    engine: Engine
    scaling: LabelScaling = field(default_factory=LabelScaling)

    def ask(self, prefix: str, statements: Sequence[str]) -> list[LabelProbabilities]:
        if not statements:
            return []
        logits = self.log_probabilities(prefix, statements) / self.scaling.temperature + self.scaling.biases
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return [LabelProbabilities(*row[:3]) for row in (odds / odds.sum(axis=1, keepdims=True)).tolist()]

    def log_probabilities(self, prefix: str, statements: Sequence[str]) -> np.ndarray:
        """The model's uncalibrated log-probabilities, as (statement, label)."""
        rows = self.engine.rate(prefix, [question(each) for each in statements], LABELS)
        return np.asarray(np.log(np.maximum(rows, 1e-9)))

    def weigh(self, prefix: str, pairs: Sequence[StatementPair]) -> list[LabelProbabilities]:
        """The probabilities for each pair's first statement.

        A yes to the second counts as a no to the first.
        """
        judgements = self.ask(prefix, [pair.first for pair in pairs])
        seconds = {
            place: pair.second
            for place, pair in enumerate(pairs)
            if pair.second and judgements[place].takes_side > _ASK_OPPOSITE_ABOVE
        }
        for place, opposing in zip(seconds, self.ask(prefix, list(seconds.values())), strict=True):
            own = judgements[place]
            judgements[place] = LabelProbabilities(
                (own.yes + opposing.no) / 2,
                (own.no + opposing.yes) / 2,
                (own.mentioned + opposing.mentioned) / 2,
            )
        return judgements
