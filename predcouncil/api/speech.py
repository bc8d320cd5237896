"""The speech jobs that need no scans: ABX, probes, and the link to listeners' answers."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from more_itertools import always_iterable

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.graph import AnyTask
from predcouncil.actors.work import Observer
from predcouncil.analysis.arrays import defined, mean, standard_error
from predcouncil.analysis.significance import above_zero_p
from predcouncil.analysis.speech.abx import abx_errors
from predcouncil.analysis.speech.human import accuracies, fit_human_answers, native_advantage
from predcouncil.analysis.speech.tables import abx_tables, by_source
from predcouncil.errors import InputError
from predcouncil.files.speech.answers import items_of, read_answers, triplets_of
from predcouncil.files.speech.clips import read_clips
from predcouncil.pipelines.speech.abx import ClipDistances, check_sizes, deltas_of, sampled_clips
from predcouncil.pipelines.speech.activations import failures_of
from predcouncil.pipelines.speech.probes import ProbePlan
from predcouncil.pipelines.speech.publish import publish
from predcouncil.pipelines.speech.settings import ModelLike, asked_settings, resolved, speech_folder
from predcouncil.pipelines.speech.sounds import Sounds
from predcouncil.report.speech import abx_sheet, link_sheet, probe_sheet
from predcouncil.results.jobs import SpeechResult
from predcouncil.schemas.array import Array
from predcouncil.schemas.speech import (
    DEFAULT_EMBEDDER,
    DEFAULT_MODEL,
    LISTENERS,
    FeatureSource,
    SpeechSettings,
)


def speech_abx(
    clips: str | Path,
    out: str | Path,
    *,
    models: Iterable[ModelLike] | ModelLike = DEFAULT_MODEL,
    layers: Sequence[int] | None = None,
    names: str | None = None,
    controls: bool = True,
    most: int = 10,
    seed: int = 0,
    observer: Observer | None = None,
) -> SpeechResult:
    """Measure how well each layer tells words or phones apart, within and across speakers.

    Parameters
    ----------
    clips
        A table of clips, or a folder of sound files.
    out
        The job's folder.
    models
        One or more speech models: each a Hugging Face id, a folder, or a dictionary with the keys of a
        sweep's model.
    layers
        The layers to measure. The default is all of them.
    names
        A pattern that reads fields from file names, such as "{label}_{speaker}_{take}".
    controls
        Whether to measure the untrained model and a log-mel spectrogram too.
    most
        The most clips to use of each label, speaker and context.
    seed
        Seeds all random draws.
    observer
        Receives the job's progress.

    Returns
    -------
    SpeechResult
        `.tables`, `.findings`, `.report` and `.failures`.

    Examples
    --------
    >>> speech_abx("clips.csv", "out", layers=[4, 8]).tables["abx_best"]
    """
    path, asked = (
        Path(clips).expanduser(),
        asked_settings(models, layers, controls=controls, most=most, seed=seed),
    )
    listed, failures = read_clips(path, names)
    if listed and not any(clip.label for clip in listed):
        raise InputError(
            f"ABX needs to know what each clip says: a label column, or --names '{{label}}_…', for {path}."
        )
    with speech_folder(out) as artifacts:
        sounds = Sounds(artifacts, observer or Observer(), failures)
        sounds.read(sampled_clips(listed, asked, sounds))
        sounds.announce_skipped()
        items = list(sounds.of)
        labels, _ = pd.factorize(np.array([clip.label for clip in items]))
        speakers, voices = pd.factorize(np.array([clip.speaker for clip in items]), sort=True)
        groups = list(pd.Series(labels).groupby([clip.context for clip in items]).indices.values())
        check_sizes(sounds, items, groups)
        if not defined(
            abx_errors([np.zeros((len(each),) * 2) for each in groups], groups, labels, speakers)
        ).any():
            raise InputError(
                "The clips hold no triplet: two labels from one speaker, and one of them said again."
            )
        settings = resolved(asked, artifacts)
        distances = _distances(sounds, settings, groups)
        errors = {
            source: abx_errors(distances.of(source), groups, labels, speakers)
            for source in distances.finished()
        }
        tables = abx_tables(errors, voices)
        counts = len(items), labels.max() + 1, len(voices)
        return publish(artifacts, abx_sheet(path.name, counts, tables, settings), tables, sounds.failures)


def speech_probe(
    clips: str | Path,
    out: str | Path,
    *,
    models: Iterable[ModelLike] | ModelLike = DEFAULT_MODEL,
    layers: Sequence[int] | None = None,
    names: str | None = None,
    controls: bool = True,
    most: int = 3000,
    components: int = 128,
    embedder: str = DEFAULT_EMBEDDER,
    parser: str = "en_core_web_sm",
    seed: int = 0,
    observer: Observer | None = None,
) -> SpeechResult:
    """Measure how well each layer predicts sound, phones, words and sentences, for held-out speakers.

    Parameters
    ----------
    clips
        A table of clips, or a folder of sound files.
    out
        The job's folder.
    models
        One or more speech models: each a Hugging Face id, a folder, or a dictionary with the keys of a
        sweep's model.
    layers
        The layers to measure. The default is all of them.
    names
        A pattern that reads fields from file names, such as "{label}_{speaker}_{take}".
    controls
        Whether to measure the untrained model and a log-mel spectrogram too.
    most
        The most rows that each probe is fitted on.
    components
        How many principal components of a layer to keep. 0 keeps the layer as it is.
    embedder
        The model whose embeddings stand for words and sentences.
    parser
        The spaCy pipeline that gives parts of speech.
    seed
        Seeds all random draws.
    observer
        Receives the job's progress.

    Returns
    -------
    SpeechResult
        `.tables`, `.findings`, `.report` and `.failures`.

    Examples
    --------
    >>> speech_probe("clips.csv", "out").tables["probes"]
    """
    options = {"controls": controls, "most": most, "components": components, "parser": parser, "seed": seed}
    asked = asked_settings(models, layers, embedder=embedder, **options)
    listed, failures = read_clips(path := Path(clips).expanduser(), names)
    with speech_folder(out) as artifacts:
        sounds = Sounds(artifacts, observer or Observer(), failures)
        sounds.read(listed)
        plan = ProbePlan(sounds, asked)
        for caution in plan.cautions:
            sounds.observer.notice(caution)
        if not plan.tokens:
            asked = asked.model_copy(update={"embedder": None})
        settings = resolved(asked, artifacts)
        tasks = plan.tasks(settings)
        _run(sounds, tasks)
        rows = [
            (*source, task.item.name, float(mean(r)), float(standard_error(r)), above_zero_p(r))
            for source, task in tasks
            if (r := artifacts.load(task.key, "r")) is not None
        ]
        table = by_source(rows, ["probe", "r", "sem", "p"])
        counts = len(sounds.of), len({clip.speaker for clip in sounds.of})
        sheet = probe_sheet(path.name, counts, table, plan.cautions, settings)
        return publish(artifacts, sheet, {"probes": table}, sounds.failures)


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
    """Measure how well each model's ABX distances account for listeners' answers.

    Parameters
    ----------
    answers
        A table of listeners' trials. It may have a column of distances for each model.
    out
        The job's folder.
    clips
        The trials' recordings, as a table or a folder. `models` and `layers` need them.
    models
        One or more speech models: each a Hugging Face id, a folder, or a dictionary with the keys of a
        sweep's model.
    layers
        The layers to measure. The default is all of them.
    names
        A pattern that reads fields from file names, such as "{label}_{speaker}_{take}".
    controls
        Whether to measure the untrained model and a log-mel spectrogram too.
    seed
        Seeds all random draws.
    observer
        Receives the job's progress.

    Returns
    -------
    SpeechResult
        `.tables`, `.findings`, `.report` and `.failures`.

    Examples
    --------
    >>> speech_link("answers.csv", "out", clips="clips.csv").tables["link"]
    """
    path = Path(answers).expanduser()
    given = read_answers(path)
    trials, cautions, settings = given.trials, [], None
    deltas = {FeatureSource(name, "given", None): column for name, column in given.deltas.items()}
    if not clips and (models or list(always_iterable(layers)) or not deltas):
        reason = "A model must hear the triplets" if deltas else f"{path} has no column of a model's δ"
        raise InputError(f"{reason}: name their recordings with --clips.")
    with speech_folder(out) as artifacts:
        sounds = Sounds(artifacts, observer or Observer(), [])
        if clips:
            asked = asked_settings(
                models or DEFAULT_MODEL, layers, controls=controls, most=len(trials), seed=seed
            )
            listed, sounds.failures = read_clips(Path(clips).expanduser(), names)
            items = items_of(trials, path)
            if not (wanted := [clip for clip in listed if clip.item in items]):
                raise InputError(f"No clip of {clips} has an `item` that {path} names.")
            sounds.read(wanted)
            sounds.announce_skipped()
            triplets = triplets_of(trials, list(sounds.of))
            if len(triplets) < len(trials):
                cautions.append(
                    f"{len(trials) - len(triplets):,} of {len(trials):,} trials lack a clip: left out."
                )
                sounds.observer.notice(cautions[-1])
            trials, settings = trials.loc[triplets.index], resolved(asked, artifacts)
            distinct, which = np.unique(triplets.to_numpy(), axis=0, return_inverse=True)
            deltas |= deltas_of(
                _distances(sounds, settings, list(distinct)), pd.Series(which, triplets.index)
            )
        people = {"model": LISTENERS, **accuracies(trials, trials.right.to_numpy())}
        table = pd.DataFrame([people])
        if deltas:
            scores = fit_human_answers(
                trials, pd.concat(deltas.values(), axis="columns", ignore_index=True).loc[trials.index]
            )
            models_table = by_source(list(deltas), []).join(scores)
            table = pd.concat([table, models_table], ignore_index=True)[models_table.columns]
        counts = len(trials), trials.listener.nunique(), trials.contrast.nunique()
        sheet = link_sheet(path.name, counts, table, native_advantage(trials), cautions, settings)
        return publish(artifacts, sheet, {"link": table}, sounds.failures)


def _distances(sounds: Sounds, settings: SpeechSettings, groups: Sequence[Array]) -> ClipDistances:
    distances = ClipDistances(sounds, settings, list(sounds.of), groups)
    _run(sounds, list(distances.tasks.items()))
    return distances


def _run(sounds: Sounds, tasks: Sequence[tuple[FeatureSource, AnyTask]]) -> None:
    store = sounds.artifacts.store
    Coordinator(store, sounds.observer).run([task for _, task in tasks])
    sounds.failures += failures_of(store, tasks)
