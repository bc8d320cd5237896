"""`speech link`: which model's ABX distances best account for listeners' answers."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from predcouncil.actors.work import Observer
from predcouncil.analysis.speech.human import accuracies, link, native_advantage
from predcouncil.errors import InputError
from predcouncil.files.speech.answers import ITEMS, read_answers
from predcouncil.files.speech.clips import Clip, read_clips
from predcouncil.pipelines.speech.abx import Distances
from predcouncil.pipelines.speech.jobs import (
    ModelLike,
    asked_settings,
    by_source,
    planned,
    publish,
    speech_folder,
)
from predcouncil.pipelines.speech.sounds import Sounds
from predcouncil.report.speech import link_sheet
from predcouncil.results.jobs import SpeechResult
from predcouncil.schemas.array import Array
from predcouncil.schemas.speech import DEFAULT_MODEL, LISTENERS, FeatureSource, SpeechSettings


def speech_link(
    answers: str | Path,
    out: str | Path,
    *,
    clips: str | Path | None = None,
    models: Iterable[ModelLike] | ModelLike | None = None,
    layers: Sequence[int] | None = None,
    names: str | None = None,
    controls: bool = True,
    seed: int = 0,
    observer: Observer | None = None,
) -> SpeechResult:
    """Score the δ columns of a table of answers and, given its `clips`, every layer of `models`."""
    path = Path(answers).expanduser()
    given = read_answers(path)
    trials, cautions, settings = given.trials, [], None
    deltas = {FeatureSource(name, "given", None): column for name, column in given.deltas.items()}
    if not clips and (models or layers or not deltas):
        reason = "A model must hear the triplets" if deltas else f"{path} has no column of a model's δ"
        raise InputError(f"{reason}: name their recordings with --clips.")
    with speech_folder(out) as shelf:
        sounds = Sounds(shelf, observer or Observer(), [])
        if clips:
            asked = asked_settings(
                models or DEFAULT_MODEL, layers, controls=controls, most=len(trials), seed=seed
            )
            listed, sounds.failures = read_clips(Path(clips).expanduser(), names)
            items = _items(trials, path)
            if not (wanted := [clip for clip in listed if clip.item in items]):
                raise InputError(f"No clip of {clips} has an `item` that {path} names.")
            sounds.read(wanted)
            sounds.settle()
            triplets = _triplets(trials, list(sounds.of))
            if len(triplets) < len(trials):
                cautions.append(
                    f"{len(trials) - len(triplets):,} of {len(trials):,} trials lack a clip: left out."
                )
                sounds.observer.notice(cautions[-1])
            trials, settings = trials.loc[triplets.index], planned(asked, shelf)
            deltas |= _heard(sounds, settings, triplets)
        people = {"model": LISTENERS, **accuracies(trials, trials.right.to_numpy())}
        table = pd.DataFrame([people])
        if deltas:
            scores = link(
                trials, pd.concat(deltas.values(), axis="columns", ignore_index=True).loc[trials.index]
            )
            models_table = by_source(list(deltas), []).join(scores)
            table = pd.concat([table, models_table], ignore_index=True)[models_table.columns]
        counts = len(trials), trials.listener.nunique(), trials.contrast.nunique()
        sheet = link_sheet(path.name, counts, table, native_advantage(trials), cautions, settings)
        return publish(shelf, sheet, {"link": table}, sounds.failures)


def _items(trials: pd.DataFrame, path: Path) -> set[str]:
    if not set(ITEMS) <= set(trials):
        raise InputError(f"To find its clips, {path} needs the columns TGT_item, OTH_item and X_item.")
    return set(trials[ITEMS].to_numpy().flat)


def _triplets(trials: pd.DataFrame, clips: Sequence[Clip]) -> pd.DataFrame:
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


def _heard(
    sounds: Sounds, settings: SpeechSettings, triplets: pd.DataFrame
) -> dict[FeatureSource, pd.Series]:
    """Each source's δ = d(B, X) − d(A, X) for each trial."""
    distinct, which = np.unique(triplets.to_numpy(), axis=0, return_inverse=True)
    distances = Distances(sounds, settings, list(sounds.of), list(distinct))

    def delta(source: FeatureSource) -> Array:
        to_x = np.array(distances.of(source), float)[:, 2]
        return np.asarray(to_x[:, 1] - to_x[:, 0])

    return {source: pd.Series(delta(source)[which], triplets.index) for source in distances.keys}
