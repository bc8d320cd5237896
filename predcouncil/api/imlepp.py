"""`imlepp`: from an experiment's name to its report, doing only what is missing."""

import difflib
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.output import output_folder
from predcouncil.actors.work import Observer
from predcouncil.agents.imlepp import experiments
from predcouncil.agents.imlepp.data import DataSets
from predcouncil.errors import InputError
from predcouncil.files.documents import validated
from predcouncil.pipelines.imlepp.publish import gather, publish
from predcouncil.results.jobs import ExperimentResult
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.imlepp import ExperimentPlan
from predcouncil.schemas.record import digest
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.store.database import open_store
from predcouncil.version import __version__

MOST_SEEDS = 1000
_LAST_SEED = 2**31 - 1


@dataclass(frozen=True)
class _Request:
    experiment: str
    settings: dict[str, Any]
    seed: int
    seeds: int | None
    data: Path | None


def imlepp(
    experiment: str,
    out: str | Path,
    *,
    data: str | Path | None = None,
    seed: int = 0,
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    observer: Observer | None = None,
) -> ExperimentResult:
    """Run one of IM-LEPP's experiments, and test its predictions. Finished trials are reused.

    Parameters
    ----------
    experiment
        Its name, such as "necker".
    out
        The job's folder. Experiments in one folder share the models that they train.
    data
        A folder with the books or human data that the experiment needs.
    seed, seeds
        The first seed, and how many to run. Each experiment has its own default number.
    settings
        Values that replace some of the experiment's defaults.
    observer
        Receives the job's progress.

    Returns
    -------
    ExperimentResult
        `.predictions`, `.results`, `.report` and `.failures`.

    Examples
    --------
    >>> imlepp("necker", "out", seeds=3).predictions
    """
    root = None if data is None else Path(data).expanduser().resolve()
    request = _checked(_Request(experiment, dict(settings or {}), seed, seeds, root))
    with open_store(output_folder(out), create=True, holds="imlepp") as store:
        artifacts, failures = ArtifactStore(store), list[Failure]()
        key = digest("plan", request, __version__, _source_stamp())
        planned = store.result(key, ExperimentPlan)
        if not (planned and _is_finished(planned, request, artifacts)):
            planned, failures = _perform(request, artifacts, observer or Observer())
            store.save(key, planned)
        if not (results := gather(planned, artifacts)):
            return ExperimentResult(store.folder, (), {}, tuple(failures))
        outcome = _module("report.imlepp", request.experiment).report(results)
        written = publish(request.experiment, planned, results, outcome, artifacts)
        return ExperimentResult(store.folder, tuple(outcome.predictions), written, tuple(failures))


def experiment_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(experiments.__path__)]


def _checked(request: _Request) -> _Request:
    if request.experiment not in (names := experiment_names()):
        close = difflib.get_close_matches(request.experiment.lower(), names, n=1)
        hint = f" (did you mean {close[0]!r}?)" if close else ""
        raise InputError(f"No experiment {request.experiment!r}{hint}. There are: {', '.join(names)}.")
    if request.seeds is not None and not 1 <= request.seeds <= MOST_SEEDS:
        raise InputError(f"seeds must be from 1 to {MOST_SEEDS}, not {request.seeds}.")
    if not 0 <= request.seed <= _LAST_SEED:
        raise InputError(f"seed must be from 0 to {_LAST_SEED}, not {request.seed}.")
    if request.data and not request.data.exists():
        raise InputError(f"The data folder {request.data} does not exist.")
    return request


def _module(package: str, experiment: str) -> ModuleType:
    return import_module(f"predcouncil.{package}.{experiment.replace('-', '_')}")


def _source_stamp() -> str:
    """Other code may plan other tasks. Those that it leaves as they were keep their results."""
    model = Path(experiments.__file__).parents[1]
    return digest([file.read_text(encoding="utf-8") for file in sorted(model.rglob("*.py"))])


def _is_finished(planned: ExperimentPlan, request: _Request, artifacts: ArtifactStore) -> bool:
    same_data = DataSets(request.data, set(planned.data_sets)).stamp() == planned.data_stamp
    return same_data and all(artifacts.find(key) for keys in planned.trials.values() for key in keys)


def _perform(
    request: _Request, artifacts: ArtifactStore, observer: Observer
) -> tuple[ExperimentPlan, list[Failure]]:
    from predcouncil.agents.imlepp.tasks import ExperimentRequest, settings_class
    from predcouncil.pipelines.imlepp.plan import failures_of, graph_tasks, record_of

    module = _module("agents.imlepp.experiments", request.experiment)
    settings = validated(settings_class(module), request.settings, f"The settings of {request.experiment}")
    seeds = tuple(range(request.seed, request.seed + (request.seeds or module.SEEDS)))
    run = ExperimentRequest(settings, seeds, DataSets(request.data))
    plan = module.plan(run)
    trials = [task for tasks in plan.values() for task in tasks]
    record = record_of(plan, run)
    Coordinator(artifacts.store, observer).run(graph_tasks(trials, artifacts))
    return record, list(dict.fromkeys(failures_of(trials, artifacts)))
