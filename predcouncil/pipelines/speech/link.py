"""Matching listeners' trials to clips, and each layer's δ for them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files.speech.answers import ITEMS
from predcouncil.files.speech.clips import Clip
from predcouncil.pipelines.speech.abx import ClipDistances
from predcouncil.schemas.speech import FeatureSource


def items_of(trials: pd.DataFrame, path: Path) -> set[str]:
    if not set(ITEMS) <= set(trials):
        raise InputError(f"To find its clips, {path} needs the columns TGT_item, OTH_item and X_item.")
    return set(trials[ITEMS].to_numpy().flat)


def triplets_of(trials: pd.DataFrame, clips: Sequence[Clip]) -> pd.DataFrame:
    """The places among `clips` of A, B and X, for the trials that have all three."""
    places: dict[tuple[str, str], int] = {}
    for place, clip in enumerate(clips):
        if (first := places.setdefault((clip.language.casefold(), clip.item), place)) != place:
            raise InputError(
                f"{clips[first].place} and {clip.place} are both item {clip.item}. Give each its language."
            )

    def found(language: str, item: str) -> int | None:
        return places.get((language, item), places.get(("", item)))

    columns = {name: list(map(found, trials.spoken, trials[name])) for name in ITEMS}
    triplets = pd.DataFrame(columns, trials.index).dropna().astype(int)
    if triplets.empty:
        raise InputError("No trial has all three of its clips. Check their item and language columns.")
    return triplets


def deltas_of(distances: ClipDistances, triplet_of_trial: pd.Series) -> dict[FeatureSource, pd.Series]:
    """Each source's δ = d(B, X) − d(A, X) for each trial."""

    def delta(source: FeatureSource) -> pd.Series:
        to_x = np.array(distances.of(source), float)[triplet_of_trial.to_numpy(), 2]
        return pd.Series(to_x[:, 1] - to_x[:, 0], triplet_of_trial.index)

    return {source: delta(source) for source in distances.finished()}
