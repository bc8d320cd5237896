"""Listeners' ABX answers, in a table like that of the Perceptimatic benchmark (Millet and Dunbar, 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files.speech.clips import Clip
from predcouncil.files.tables import number_in, numbers, read_table

_REQUIRED = ["individual|listener|subject_id|subject", "binarized_answer|bin_user_ans|right", "tgt", "oth"]
ITEMS = ["tgt_item", "oth_item", "x_item"]
_OPTIONAL = ["language", "stimulus_language", "filename", "tgt_first", "nb_stimuli", *ITEMS]
# The benchmark's other columns that hold numbers and are no model's.
_NO_MODEL = ["correct_answer", "tgt_first_code", "language_code", "speaker_tgt_oth", "speaker_x"]
_TRUTH = {"1": 1.0, "1.0": 1.0, "true": 1.0, "0": 0.0, "0.0": 0.0, "-1": 0.0, "-1.0": 0.0, "false": 0.0}


@dataclass(frozen=True, eq=False)
class Answers:
    # listener, right, contrast, spoken (the triplet's language), native, first, trial, and any ITEMS.
    trials: pd.DataFrame
    # The columns that hold a model's δ.
    deltas: pd.DataFrame


def read_answers(path: Path) -> Answers:
    table = read_table(path, _REQUIRED, _OPTIONAL)
    if table.empty:
        raise InputError(f"{path} holds no answers.")
    blank = pd.Series("", index=table.index)
    # The benchmark tells a triplet's language by its name alone, as in FR1785.
    named = table.get("filename", blank).str.extract(r"^([A-Z]{2})\d")[0].fillna("")
    spoken = table.get("stimulus_language", named).str.casefold()
    own = table.get("language", blank).str.casefold()
    native = [
        float(a.startswith(b) or b.startswith(a)) if a and b else np.nan
        for a, b in zip(own, spoken, strict=True)
    ]
    trials = pd.DataFrame(
        {
            "listener": own + " " + table["individual"],
            "right": _truth(table, "binarized_answer", path),
            "contrast": [
                " ".join([language, *sorted(pair)])
                for language, *pair in zip(spoken, table["tgt"], table["oth"], strict=True)
            ],
            "spoken": spoken,
            "native": native,
            "first": _truth(table, "tgt_first", path) if "tgt_first" in table else 0.0,
            "trial": _whole(table, "nb_stimuli", path) if "nb_stimuli" in table else 0.0,
        }
    ).join(table.filter(ITEMS))
    known = {*(entry.split("|")[0] for entry in _REQUIRED), *_OPTIONAL, *_NO_MODEL}
    models = [name for name in table if name not in known and _is_delta(table[name])]
    return Answers(trials, pd.DataFrame({name: _whole(table, name, path) for name in models}, table.index))


def _is_delta(column: pd.Series) -> bool:
    """Mostly numbers, and not all whole ones, which would be a count or an id."""
    values = [number_in(cell) for cell in column.unique() if cell]
    found = [value for value in values if value is not None and not np.isnan(value)]
    return 2 * len(found) > len(values) and not all(map(float.is_integer, found))


def _truth(table: pd.DataFrame, column: str, path: Path) -> pd.Series:
    values = table[column].str.casefold().str.replace("−", "-").str.replace(",", ".").map(_TRUTH)
    if values.isna().any():
        row = values.isna().idxmax()
        raise InputError(f"{path}, row {row}, {column}: {table[column][row]!r} should be 1, or else 0 or -1.")
    return values


def _whole(table: pd.DataFrame, column: str, path: Path) -> pd.Series:
    """Models can be compared only on the same trials."""
    values = numbers(table, column, path)
    if not (finite := np.isfinite(values)).all():
        raise InputError(f"{path}, row {finite.idxmin()}, {column}: every trial needs a number here.")
    return values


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
