"""A training run's curves and report."""

from collections.abc import Sequence

from predcouncil.report.sheet import render_sheet
from predcouncil.report.training import curves_of, training_sheet
from predcouncil.results.jobs import TrainingResult
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.schemas.training import TrainingRun
from predcouncil.store.checkpoints import Checkpoints

RECORD = "training"


def publish(title: str, checkpoints: Checkpoints, failures: Sequence[Failure] = ()) -> TrainingResult:
    store, settings, progress = checkpoints.artifacts.store, checkpoints.settings, checkpoints.progress()
    run = store.record(RECORD, TrainingRun)
    assert run
    sheet, curves = training_sheet(title, settings, run, progress, failures), curves_of(progress)
    model = checkpoints.model(settings.steps)
    result = TrainingResult(
        store.folder, model, curves, tuple(sheet.findings), tuple(sheet.cautions), tuple(failures)
    )
    store.files.write_table("curves.csv", curves)
    store.files.write(REPORT_FILE, render_sheet(sheet))
    return result
