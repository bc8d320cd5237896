"""`train`: from data and settings to a model that a sweep takes, going on from the last checkpoint."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from predcouncil.actors.downloads import download
from predcouncil.actors.work import Observer
from predcouncil.errors import InputError
from predcouncil.pipelines.shared.places import Paths, given_paths, output_folder
from predcouncil.pipelines.shared.shelf import Shelf
from predcouncil.pipelines.training.checkpoints import KEPT, MODEL, PACKED, PROGRESS, Checkpoints
from predcouncil.pipelines.training.settings import load_settings, pinned
from predcouncil.pipelines.training.sources import DataFiles, find_sources
from predcouncil.report.sheet import render_sheet
from predcouncil.report.training import curves_of, training_sheet
from predcouncil.results.jobs import TrainingResult
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.schemas.training import Progress, Training, TrainingRun
from predcouncil.store.database import open_store

_RECORD = "training"


def train(
    settings: str | Path,
    out: str | Path,
    *,
    data: Paths = (),
    held_out: Paths = (),
    observer: Observer | None = None,
) -> TrainingResult:
    """Train as a preset or a YAML file says. `data` and `held_out` take the place of its own."""
    given = {key: given_paths(paths) for key, paths in (("data", data), ("held_out", held_out)) if paths}
    asked = load_settings(settings, given)
    with open_store(output_folder(out), create=True, holds="training") as store:
        shelf = Shelf(store)
        before = store.record(_RECORD, TrainingRun) if store.record(PROGRESS, Progress) else None
        sources, plan = find_sources(asked, shelf), pinned(asked, before, shelf)
        _protect(store.folder, before, plan, sources)
        checkpoints, title = Checkpoints(shelf, plan, sources.key), Path(settings).stem
        failures = []
        if not checkpoints.model(plan.steps):
            failures = _go_on(title, checkpoints, sources, observer or Observer())
        if not failures:
            store.files.discard(PACKED)
        return _publish(title, checkpoints, failures)


def _protect(folder: Path, before: TrainingRun | None, settings: Training, sources: DataFiles) -> None:
    """A trained model is too dear to be replaced because a key was edited."""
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


def _go_on(title: str, checkpoints: Checkpoints, sources: DataFiles, observer: Observer) -> list[Failure]:
    # These bring torch, which a finished run does without.
    from predcouncil.agents.training.model_spec import model_spec_of
    from predcouncil.pipelines.training.packing import amount, pack
    from predcouncil.pipelines.training.stretches import Stretches

    settings, store = checkpoints.settings, checkpoints.shelf.store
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
    store.set_record(_RECORD, run)
    for caution in run.cautions:
        observer.notice(caution)
    if step := checkpoints.progress().step:
        observer.notice(f"Going on from step {step}.")
    return Stretches(checkpoints, spec, packed, observer, partial(_publish, title, checkpoints)).run()


def _publish(title: str, checkpoints: Checkpoints, failures: Sequence[Failure] = ()) -> TrainingResult:
    store, settings, progress = checkpoints.shelf.store, checkpoints.settings, checkpoints.progress()
    run = store.record(_RECORD, TrainingRun)
    assert run
    sheet, curves = training_sheet(title, settings, run, progress, failures), curves_of(progress)
    model = checkpoints.model(settings.steps)
    trained = TrainingResult(
        store.folder, model, curves, tuple(sheet.findings), tuple(sheet.cautions), tuple(failures)
    )
    store.files.write_table("curves.csv", curves)
    store.files.write(REPORT_FILE, render_sheet(sheet))
    return trained
