"""The worker that fits encoding models. Subjects who heard the same runs share every decomposition."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from predcouncil.analysis.folds import Fold
from predcouncil.files.brain.timeline import forecast_window
from predcouncil.schemas.array import Array
from predcouncil.schemas.sweep import Block, Condition

if TYPE_CHECKING:
    from torch import Tensor

    from predcouncil.agents.encoder.scoring import Encoding

_REDUCED_BYTES = 2**27
_POSITION_WAVES = 8
# With few targets, several shifts are scored in one call, up to this many values.
_SHIFTED_VALUES = 2**20


@dataclass(frozen=True)
class FitDesign:
    """The runs that some subjects share, and how they are fitted."""

    # For each run: the volume of each word, and the number of volumes.
    runs: Sequence[tuple[Array, int]]
    delays: int
    components: int | None
    folds: Sequence[Fold]
    # (shift, volume): the order of the responses under each shift.
    shifts: Array

    @property
    def run_of_volume(self) -> Array:
        return np.repeat(np.arange(len(self.runs)), [volumes for _, volumes in self.runs])


@dataclass(frozen=True)
class FitInputs:
    """The inputs that a batch of fits shares."""

    design: FitDesign
    # A hash of each block under this design, and each run's (word, feature) for it.
    keys: Mapping[Block, str]
    features: Mapping[Block, Sequence[Array]]
    # The responses (volume, target) of each chunk of a subject's targets.
    responses: Mapping[int, Array]

    def key(self, condition: Condition) -> str:
        return " ".join(self.keys[block] for block in condition.blocks)


@dataclass(frozen=True, eq=False)
class Fit:
    condition: Condition
    chunk: int
    # Keep each fold's scores, with which a lone subject's best layer is chosen.
    by_fold: bool = False
    # The indices, within the chunk, of the targets that are also scored under each shift.
    shifted: Array | None = None


def control_features(variant: str, words: int) -> Array:
    """Features (word, feature) for a control that ignores word identity: word rate or position."""
    if variant == "word_rate":
        return np.ones((words, 1), np.float32)
    index = np.arange(words)[:, None]
    waves = np.cos(np.pi * np.arange(1, _POSITION_WAVES + 1) * (index + 0.5) / words)
    return np.hstack([np.log1p(index), waves]).astype(np.float32)


class RidgeFitter:
    """Returns `r` (target) for each fit, and on request `fold_r`, `fold_fit` and `null` (shift, target)."""

    def __init__(self) -> None:
        from predcouncil.agents.encoder import scoring

        self.scoring = scoring
        self.reduced: dict[str, list[Tensor]] = {}
        # Cached from the last batch, since the next usually has the same designs with other targets.
        self.encodings: dict[str, Encoding] = {}

    def __call__(self, inputs: FitInputs, fits: Sequence[Fit]) -> list[dict[str, Array]]:
        design = inputs.design
        keys = {fit.condition: inputs.key(fit.condition) for fit in fits}
        self.encodings = {key: self.encodings[key] for key in keys.values() if key in self.encodings}
        for condition, key in keys.items():
            if key not in self.encodings:
                blocks = [self._reduce(inputs, block) for block in condition.blocks]
                self.encodings[key] = self.scoring.prepare_encoding(
                    blocks, design.run_of_volume, design.delays, design.folds
                )
        return [
            self._score(self.encodings[keys[fit.condition]], design, inputs.responses[fit.chunk], fit)
            for fit in fits
        ]

    def _score(self, encoding: Encoding, design: FitDesign, responses: Array, fit: Fit) -> dict[str, Array]:
        r, explained = encoding.score(responses)
        result = {"r": self.scoring.mean_over_folds(r)}
        if fit.by_fold:
            result |= {"fold_r": r, "fold_fit": explained}
        if fit.shifted is not None:
            result["null"] = self._null(encoding, design.shifts, responses[:, fit.shifted])
        return result

    def _null(self, encoding: Encoding, shifts: Array, responses: Array) -> Array:
        """Refit under each shift.

        Folds train on each other's test rows, so only a full refit gives the true spread of the null
        distribution.
        """
        step, scores = max(1, _SHIFTED_VALUES // max(1, responses.size)), []
        for start in range(0, len(shifts), step):
            beside = responses[shifts[start : start + step].T].reshape(len(responses), -1)
            scores.append(self.scoring.mean_over_folds(encoding.score(beside)[0]))
        return np.concatenate(scores).reshape(len(shifts), responses.shape[1])

    def _reduce(self, inputs: FitInputs, block: Block) -> list[Tensor]:
        key, design = inputs.keys[block], inputs.design
        if key not in self.reduced:
            if sum(fold.nbytes for folds in self.reduced.values() for fold in folds) > _REDUCED_BYTES:
                self.reduced.clear()
            rows = [
                forecast_window(values, volume, volumes, block.distance or 0, block.width)
                for values, (volume, volumes) in zip(inputs.features[block], design.runs, strict=True)
            ]
            self.reduced[key] = self.scoring.reduce(np.vstack(rows), design.components, design.folds)
        return self.reduced[key]
