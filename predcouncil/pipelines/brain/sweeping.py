"""`brain`: from scans and what was heard in them to a report, doing only what is missing."""

from collections.abc import Sequence
from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.work import Observer
from predcouncil.pipelines.brain import settings
from predcouncil.pipelines.brain.contrasts import ModelContrast, contrasts_of
from predcouncil.pipelines.brain.fitting import Fitting
from predcouncil.pipelines.brain.gathering import Aggregation
from predcouncil.pipelines.brain.intake import Intake
from predcouncil.pipelines.brain.panels import panels_of
from predcouncil.pipelines.brain.shelf import ScanShelf
from predcouncil.pipelines.shared.places import output_folder
from predcouncil.report.brain.findings import findings
from predcouncil.report.brain.maps import MapWriter
from predcouncil.report.brain.page import pictured, render_sweep
from predcouncil.results.jobs import SweepResult
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.schemas.sweep import Sweep
from predcouncil.schemas.sweep_results import SweepMethods
from predcouncil.store.database import open_store
from predcouncil.version import __version__


def brain_sweep(sweep: str | Path, out: str | Path, *, observer: Observer | None = None) -> SweepResult:
    """Score every model, layer and forecast distance of a sweep's YAML file for every subject."""
    observer = observer or Observer()
    path = Path(sweep).expanduser()
    asked = settings.load_sweep(path)
    with open_store(output_folder(out), create=True, holds="sweep") as store:
        before = store.record(settings.RECORD, Sweep)
        store.set_record(settings.RECORD, before or asked)
        plan = settings.planned(asked, before, shelf := ScanShelf(store))
        intake = Intake(plan, shelf, observer)
        intake.read()
        contrasts = list(contrasts_of(plan, intake.subjects))
        store.set_record(settings.RECORD, plan)
        coordinator = Coordinator(store, observer)
        fitting = Fitting(coordinator, intake)
        fitting.submit()
        if coordinator.has_work:
            _require_parser(plan)
        coordinator.run(fitting.roles)
        return _publish(path.stem, intake, fitting, contrasts)


def _require_parser(sweep: Sweep) -> None:
    if sweep.forecast and sweep.forecast.syntax:
        from predcouncil.agents.encoder.syntax import load_parser

        load_parser(sweep.forecast.parser)


def _publish(title: str, intake: Intake, fitting: Fitting, contrasts: Sequence[ModelContrast]) -> SweepResult:
    store, sweep = intake.shelf.store, fitting.sweep
    runs = [run for subject in intake.subjects for run in subject.runs]
    failures = (*intake.failures, *fitting.failures())
    with MapWriter(store.files, pictured(sweep)) as maps:
        results = Aggregation(fitting, panels_of(intake), contrasts, maps.save).results()
    account = SweepMethods(
        title=title,
        version=__version__,
        sweep=sweep,
        subjects=len(intake.subjects),
        scans=len(runs),
        stories=len({run.stimulus for run in runs}),
        delays=fitting.delays(),
        gaps=sorted({subject.gap for subject in intake.subjects}),
        cautions=intake.cautions,
        remarks=fitting.remarks(),
        failures=failures,
    )
    tables = {name: getattr(results, name) for name in ("summary", "group", "best", "permutations")}
    for name, table in tables.items():
        store.files.write_table(f"{name}.csv", table)
    sentences = tuple(findings(sweep, results))
    swept = SweepResult(
        store.folder, **tables, findings=sentences, cautions=tuple(intake.cautions), failures=failures
    )
    store.files.write(REPORT_FILE, render_sweep(account, results, sentences, maps.kept))
    return swept
