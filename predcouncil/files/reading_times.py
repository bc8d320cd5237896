"""Read human reading times and ERPs: Natural Stories, the UCL corpus and the SAP garden-path benchmark."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files import corpus
from predcouncil.files.tables import numbers, read_table

CONSTRUCTIONS = {"MVRR": "MV/RR", "NPS": "NP/S", "NPZ": "NP/Z"}
# The disambiguating word and the two after it.
REGIONS = 3

_FEWEST_SENTENCES = 10


def natural_stories(folder: Path) -> pd.DataFrame:
    """A row for each word in reading order: `word`, `story`, `sentence`, `fold` and `reading_time`."""
    path = folder / "processed_wordinfo.tsv"
    table = _read(path, ["word"], {"item": "story", "zone": "zone"}, {"meanitemrt": "reading_time"})
    table = _in_order(table, ["story", "zone"], path)
    opens = np.concatenate([_opens_sentence(list(story.word)) for _, story in table.groupby("story")])
    table["sentence"] = opens.cumsum() - 1
    # Whole stories are held out, if there are enough of them.
    table["fold"] = table.story if table.story.nunique() >= 5 else table.sentence % 10
    return _enough(table, path)


def ucl_sentences(folder: Path) -> pd.DataFrame:
    """As `natural_stories`, with more outcomes. They are NaN for first words, which were not measured."""
    path = folder / "all_measures.csv"
    outcomes = {"self_paced_reading_time": "reading_time", "rtfirstpass": "first_pass", "n400": "n400"}
    outcomes |= {"p600": "p600", "subtlex_log10": "subtlex"}
    table = _read(path, ["sentence"], {"sent_id": "id", "context_length": "place"}, outcomes)
    table = _in_order(table, ["id", "place"], path)
    words = table.groupby("id").sentence.first().str.split().explode().rename("word").reset_index()
    words["place"] = words.groupby("id").cumcount()
    joined = words.merge(table.drop(columns="sentence"), how="outer", on=["id", "place"])
    if joined.word.isna().any():
        stray = joined[joined.word.isna()].iloc[0]
        raise InputError(f"{path}: sentence {stray.id} has no word at context_length {stray.place}.")
    joined["sentence"] = pd.factorize(joined.id)[0]
    return _enough(joined.assign(fold=joined.sentence % 10), path)


def garden_paths(folder: Path) -> pd.DataFrame:
    """A row for each pair of sentences, with the human effect in ms at each region as `human_0` and so on.

    `ambiguous` and `control` are the sentences. With `_turn` they give the place of the disambiguating word,
    and with `_verb` that of the ambiguous verb, from 0.
    """
    path = folder / "items_ClassicGP.csv"
    places = {"item": "item", "disambpositionamb": "ambiguous_turn", "disambpositionunamb": "control_turn"}
    pairs = _read(path, ["condition", "ambiguous", "unambiguous"], places, {})
    pairs = pairs.rename(columns={"unambiguous": "control"})
    pairs["construction"] = pairs.pop("condition").str.upper().str.partition("_")[0].map(CONSTRUCTIONS)
    if set(pairs.construction) != set(CONSTRUCTIONS.values()):
        raise InputError(f"{path}: the conditions must be {', '.join(CONSTRUCTIONS)}, and all of them.")
    pairs[["ambiguous_turn", "control_turn"]] -= 1
    pairs[["ambiguous_verb", "control_verb"]] = [_verbs(pair, path) for _, pair in pairs.iterrows()]
    pairs = _in_order(pairs, ["construction", "item"], path)
    return pairs.join(_human_effects(folder / "effects_by_item.csv"), on=["construction", "item"])


def _human_effects(path: Path) -> pd.DataFrame:
    effects = _read(path, ["coef"], {"item": "item", "roi": "region"}, {"mean": "effect"})
    effects["construction"] = effects.coef.str.upper().str.rpartition("_")[2].map(CONSTRUCTIONS)
    effects = _in_order(effects.dropna(subset="construction"), ["construction", "item", "region"], path)
    wide = effects.pivot(index=["construction", "item"], columns="region", values="effect")
    return wide.reindex(columns=range(REGIONS)).add_prefix("human_")


def _verbs(pair: pd.Series, path: Path) -> tuple[int, int]:
    """The position of the ambiguous verb in each sentence of a pair.

    A control puts "who was" before the verb of MV/RR, and "that" or a comma after the verb of the others.
    """
    ambiguous, control = pair.ambiguous.split(), pair.control.split()
    parting = next(
        (n for n, words in enumerate(zip(ambiguous, control, strict=False)) if len(set(words)) > 1), 0
    )
    verb = parting - (pair.construction == "NP/S")
    ours, theirs = ambiguous[pair.ambiguous_turn :], control[pair.control_turn :]
    if not 0 < verb < pair.ambiguous_turn or min(len(ours), len(theirs)) < REGIONS or ours[0] != theirs[0]:
        raise InputError(
            f"{path}, row {pair.name}: the sentences must differ before the disambiguating word, share it,"
            f" and go on for {REGIONS - 1} more words. Positions count from 1."
        )
    return verb, verb + (len(control) - len(ambiguous)) * (pair.construction == "MV/RR")


def _read(path: Path, texts: list[str], counts: Mapping[str, str], values: Mapping[str, str]) -> pd.DataFrame:
    """Read and check a table. `texts` and `counts` may not be blank. `counts` and `values` are renamed."""
    table = read_table(path, [*texts, *counts, *values])
    if table.empty:
        raise InputError(f"{path} has no rows.")
    found = table[texts].assign(
        **{new: numbers(table, old, path) for old, new in {**counts, **values}.items()}
    )
    faults = {name: (found[name] == "", "is blank") for name in texts}
    faults |= {old: (found[new] % 1 != 0, "must be a whole number") for old, new in counts.items()}
    for name, (wrong, cause) in faults.items():
        if wrong.any():
            raise InputError(f"{path}, row {wrong.idxmax()}: {name} {cause}.")
    return found.astype(dict.fromkeys(counts.values(), int))


def _in_order(table: pd.DataFrame, keys: list[str], path: Path) -> pd.DataFrame:
    if (repeated := table.duplicated(keys)).any():
        raise InputError(
            f"{path}, row {repeated.idxmax()}: an earlier row has the same {' and '.join(keys)}."
        )
    return table.sort_values(keys, ignore_index=True)


def _opens_sentence(words: list[str]) -> np.ndarray:
    joined = ["".join(word.split()) for word in words]
    text, starts, reached = " ".join(joined), [0], 0
    for sentence in corpus.sentences(text):
        starts.append(text.index(sentence, reached))
        reached = starts[-1] + len(sentence)
    return np.isin(np.cumsum([0, *(len(word) + 1 for word in joined[:-1])]), starts)


def _enough(words: pd.DataFrame, path: Path) -> pd.DataFrame:
    timed = words.sentence[words.reading_time.notna()].nunique()
    if timed < _FEWEST_SENTENCES:
        raise InputError(
            f"{path} has reading times for {timed} sentences, and {_FEWEST_SENTENCES} are needed."
        )
    return words
