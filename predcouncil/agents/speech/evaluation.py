"""The workers that evaluate one layer's activations, by ABX distances and by probes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from predcouncil.analysis.folds import Fold
from predcouncil.errors import UnitError
from predcouncil.schemas.array import Array


class DtwComparer:
    """Takes each sound's frames and groups of sounds.

    Returns `distances`: each group's distance matrix, flattened and concatenated.
    """

    def __init__(self) -> None:
        from predcouncil.agents.speech.dtw import dtw_distances
        from predcouncil.engines.devices import best_device

        self.distances, self.device = dtw_distances, best_device()

    def __call__(
        self, sounds: Sequence[Array], groupings: Sequence[Sequence[Array]]
    ) -> list[dict[str, Array]]:
        return [
            {"distances": np.concatenate([self._within(sounds, each) for each in groups])}
            for groups in groupings
        ]

    def _within(self, sounds: Sequence[Array], group: Array) -> Array:
        return self.distances([sounds[index] for index in group], self.device).ravel()


@dataclass(frozen=True, eq=False)
class ProbeSpec:
    name: str
    # What its rows are, such as phones. Probes of the same rows share their decompositions.
    tier: str
    # The spans that are its rows. `folds` index into these.
    rows: Array
    folds: Sequence[Fold]
    components: int | None


class ProbeFitter:
    """Takes features (span, feature) and each probe's targets (row, target).

    Returns `r` for each fold, averaged over the targets.
    """

    def __init__(self) -> None:
        from predcouncil.agents.encoder import scoring

        self.scoring = scoring

    def __call__(
        self, shared: tuple[Array, Mapping[str, Array]], probes: Sequence[ProbeSpec]
    ) -> list[dict[str, Array]]:
        features, targets = shared
        encodings, results = {}, []
        for probe in probes:
            if probe.tier not in encodings:
                reduced = self.scoring.reduce(features[probe.rows], probe.components, probe.folds)
                encodings[probe.tier] = self.scoring.prepare_encoding(
                    [reduced], np.zeros(len(probe.rows)), delays=1, folds=probe.folds
                )
            r, _ = encodings[probe.tier].score(targets[probe.name])
            if np.isnan(r).all():
                raise UnitError("the activations, or what they should predict, never vary.")
            results.append({"r": self.scoring.mean_over_folds(r.T)})
        return results
