"""`train`: from data and settings to a model that a sweep takes, going on from the last checkpoint."""

from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.downloads import download
from predcouncil.actors.output import output_folder
from predcouncil.actors.work import Observer
from predcouncil.errors import InputError
from predcouncil.files.paths import Paths, given_paths
from predcouncil.files.training_data import DataFiles, find_sources
from predcouncil.pipelines.training.publish import RECORD, publish
from predcouncil.pipelines.training.settings import load_settings, pinned
from predcouncil.results.jobs import TrainingResult
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.training import Progress, Training, TrainingRun
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.store.checkpoints import KEPT, MODEL, PACKED, PROGRESS, Checkpoints
from predcouncil.store.database import open_store


def train(
    settings: str | Path,
    out: str | Path,
    *,
    data: Paths = (),
    held_out: Paths = (),
    observer: Observer | None = None,
) -> TrainingResult:
    """Train a model that a sweep can use. A run that was stopped continues from its last checkpoint.

    Parameters
    ----------
    settings
        A preset's name, or a YAML file.
    out
        The run's folder.
    data, held_out
        Files or folders to train and to test on, in place of those in the settings.
    observer
        Receives the job's progress.

    Returns
    -------
    TrainingResult
        The `.model`'s folder, with `.curves`, `.findings`, `.report` and `.failures`.

    Examples
    --------
    >>> train("long-range-small", "out", data="books").model
    """
    given = {key: given_paths(paths) for key, paths in (("data", data), ("held_out", held_out)) if paths}
    asked = load_settings(settings, given)
    with open_store(output_folder(out), create=True, holds="training") as store:
        artifacts = ArtifactStore(store)
        before = store.record(RECORD, TrainingRun) if store.record(PROGRESS, Progress) else None
        with store.transaction():
            sources = find_sources(asked, artifacts.fingerprint)
        plan = pinned(asked, before, artifacts)
        _require_same_run(store.folder, before, plan, sources)
        checkpoints, title = Checkpoints(artifacts, plan, sources.key), Path(settings).stem
        failures = []
        if not checkpoints.model(plan.steps):
            failures = _continue_training(title, checkpoints, sources, observer or Observer())
        if not failures:
            store.files.discard(PACKED)
        return publish(title, checkpoints, failures)


def _require_same_run(
    folder: Path, before: TrainingRun | None, settings: Training, sources: DataFiles
) -> None:
    """Refuse changed settings, so that an edit cannot overwrite a trained model."""
    if not before:
        if taken := [name for name in (MODEL, KEPT) if (folder / name).exists()]:
            raise InputError(f"{folder / taken[0]} is in the way of the run's own. Use another folder.")
        return
    changes = [
        f"`{key}` was {before.settings[key]} and is {value}"
        for key, value in settings.deciding.items()
        if before.settings.get(key, value) != value
    ] + ["the data differ"] * (before.data != sources.key)
    if changes:
        raise InputError(
            f"{folder} holds another run: {'; '.join(changes)}. Undo that, or use another folder."
        )


def _continue_training(
    title: str, checkpoints: Checkpoints, sources: DataFiles, observer: Observer
) -> list[Failure]:
    # These bring torch, which a finished run does without.
    from predcouncil.agents.training.dataset import amount
    from predcouncil.agents.training.model_spec import model_spec_of
    from predcouncil.pipelines.training.packing import pack
    from predcouncil.pipelines.training.plan import training_plan

    settings, store = checkpoints.settings, checkpoints.artifacts.store
    download([settings.weights] if settings.weights else [], observer)
    labels = (label for source in (*sources.data, *sources.held_out) for label in source.labels)
    spec = model_spec_of(settings, labels)
    packed = pack(sources, spec, store, PACKED, observer)
    run = TrainingRun(
        model=settings.model,
        settings=settings.deciding,
        data=checkpoints.data,
        training=amount(packed.training),
        held_out=amount(packed.held_out),
        cautions=packed.cautions,
    )
    store.set_record(RECORD, run)
    for caution in run.cautions:
        observer.notice(caution)
    if step := checkpoints.progress().step:
        observer.notice(f"Going on from step {step}.")
    failures: list[Failure] = []
    Coordinator(store, observer).run(training_plan(title, checkpoints, spec, packed, observer, failures))
    return failures
