"""The tables of the speech jobs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from predcouncil.analysis.arrays import mean, standard_error
from predcouncil.analysis.best_option import other_subjects, score_of_best
from predcouncil.analysis.significance import wilcoxon_p
from predcouncil.analysis.speech.abx import MODES
from predcouncil.schemas.array import Array
from predcouncil.schemas.speech import MEL, FeatureSource


def by_source(rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> pd.DataFrame:
    """A table whose rows start with a `FeatureSource`."""
    return pd.DataFrame(rows, columns=[*FeatureSource._fields, *columns]).astype({"layer": "Int64"})


def abx_tables(errors: Mapping[FeatureSource, Array], speakers: Sequence[str]) -> dict[str, pd.DataFrame]:
    """From each source's (mode, speaker)."""
    pairs = [
        (source, mode, own) for source, both in errors.items() for mode, own in zip(MODES, both, strict=True)
    ]
    summary = [(*source, mode, float(mean(own)), float(standard_error(own))) for source, mode, own in pairs]
    each = [(*source, mode, *cell) for source, mode, own in pairs for cell in zip(speakers, own, strict=True)]
    return {
        "abx": by_source(summary, ["mode", "error", "sem"]).dropna(subset="error"),
        "abx_speakers": by_source(each, ["mode", "speaker", "error"]).dropna(subset="error"),
        "abx_best": _best(errors).dropna(subset="error"),
    }


def _best(errors: Mapping[FeatureSource, Array]) -> pd.DataFrame:
    """Each speaker is scored on the layer that the others chose, and the tests are of those scores."""
    kinds, rows = {source[:2]: [each for each in errors if each[:2] == source[:2]] for source in errors}, []
    for place, mode in enumerate(MODES):
        stacks = {kind: np.array([errors[each][place] for each in own]) for kind, own in kinds.items()}
        held_out = {
            kind: score_of_best(-other_subjects(own[..., None])[..., 0], own) for kind, own in stacks.items()
        }
        for (model, weights), own in held_out.items():
            best = kinds[model, weights][np.nan_to_num(mean(stacks[model, weights], 1), nan=1).argmin()]
            rivals = [held_out.get(rival, np.nan) for rival in ((model, "untrained"), MEL[:2])]
            p = (
                wilcoxon_p(np.column_stack([own - rival for rival in rivals]))
                if weights == "trained"
                else [np.nan] * 2
            )
            rows.append((*best, mode, float(mean(own)), float(standard_error(own)), *p))
    return by_source(rows, ["mode", "error", "sem", "p_untrained", "p_log_mel"])
