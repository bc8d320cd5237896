"""Regress human responses to each word on the model's measures, and test what those measures add."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from predcouncil.analysis.imlepp.increments import Increment, increment, interval_over
from predcouncil.analysis.seeds import over_seeds
from predcouncil.report.imlepp.outcome import exceeds
from predcouncil.report.tables import Format
from predcouncil.schemas.imlepp import Prediction

GAIN = "the gain in held-out R² (points)"
GAIN_COLUMNS: dict[str, Format] = dict.fromkeys(
    ("Gain", "From (seeds)", "To (seeds)", "From (sentences)", "To (sentences)", "Slope"), "small"
)
GAIN_NOTE = (
    "Gain is in points of held-out R². The first interval is over seeds, the second from a bootstrap over"
    " sentences. Slope is in the response's units for one unit of the measure."
)


def with_interval_over(units: str, by_seed: Prediction, low: float, high: float) -> Prediction:
    """Also require an interval over `units` above 0.

    Seeds share one text, so they cannot rule out a fluke of it.
    """
    return by_seed.model_copy(
        update={
            "held": by_seed.held and low > 0,
            "rule": f"{by_seed.rule} The same must hold for the interval over {units}.",
            "evidence": f"{by_seed.evidence} Over {units} the interval is {low:.3f} to {high:.3f}.",
        }
    )


@dataclass(frozen=True)
class Gains:
    """An increment for each seed, with the sentence of each row."""

    increments: Sequence[Increment]
    sentences: NDArray[Any]

    @property
    def points(self) -> NDArray[np.float64]:
        return np.array([100 * each.gain for each in self.increments])

    @property
    def slopes(self) -> NDArray[np.float64]:
        return np.array([each.slope for each in self.increments])

    @property
    def over_sentences(self) -> tuple[float, float]:
        return interval_over(self.sentences, [100 * each.saved for each in self.increments])

    @property
    def cells(self) -> list[float]:
        return [*over_seeds(self.points)[:3], *self.over_sentences, float(self.slopes.mean())]

    def less(self, control: "Gains") -> "Gains":
        """Subtract the gains of a control that has no seeds. The slopes are unchanged."""
        (other,) = control.increments
        return Gains(
            [Increment(each.saved - other.saved, each.slope) for each in self.increments], self.sentences
        )


@dataclass(frozen=True)
class HumanResponse:
    """A human response in a column of `words`.

    `sign` is its direction under difficulty, and `spills` adds the previous word's measure as a predictor.
    """

    words: Mapping[str, NDArray[Any]]
    column: str
    spills: bool = True
    sign: int = 1

    @property
    def rows(self) -> NDArray[np.bool_]:
        return np.asarray(self.words["usable"] & np.isfinite(self.words[self.column]))

    def gains(self, measure: NDArray[Any], beyond: NDArray[Any] | None = None) -> Gains:
        """`measure` is (seed, word). `beyond` joins the baseline, and is (seed, word) or (1, word)."""
        rows, increments = self.rows, []
        for seed, values in enumerate(measure):
            extra = [] if beyond is None else [self._columns(beyond[seed % len(beyond)])]
            baseline = np.column_stack([self.words["baseline"][rows], *extra])
            outcome = self.words[self.column][rows]
            increments.append(increment(outcome, baseline, self._columns(values), self.words["fold"][rows]))
        return Gains(increments, self.words["sentence"][rows])

    def explained(self, claim: str, control: str, gains: Gains, measure: str = GAIN) -> Prediction:
        found = with_interval_over(
            "sentences", exceeds(claim, control, measure, gains.points), *gains.over_sentences
        )
        rightly = bool((self.sign * gains.slopes > 0).all())
        return found.model_copy(
            update={
                "held": found.held and rightly,
                "rule": f"{found.rule} The slope is {'positive' if self.sign > 0 else 'negative'}.",
                "evidence": found.evidence + ("" if rightly else " The slope has the wrong sign."),
            }
        )

    def _columns(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.column_stack([values, np.roll(values, 1)] if self.spills else [values])[self.rows]
