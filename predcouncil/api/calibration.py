"""`calibrate`: measure each member, and the council, against labelled cases."""

from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.output import output_folder
from predcouncil.actors.roles import Scorer
from predcouncil.actors.work import Observer
from predcouncil.analysis.literature.skill import calibration
from predcouncil.councils import CouncilLike, load_council, pinned
from predcouncil.errors import InputError
from predcouncil.ontology.exam import exam_for, load_cases
from predcouncil.pipelines.literature.exam import Examination, stored_exam
from predcouncil.pipelines.literature.method import current_council
from predcouncil.pipelines.literature.settings_files import SettingsTracker
from predcouncil.schemas.calibration import Calibration
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.literature import MapSettings
from predcouncil.store.database import open_store

# How many cases are asked again with the options in reverse order.
_REVERSED_CASES = 60


def calibrate(
    out: str | Path,
    *,
    council: CouncilLike | None = None,
    labels: str | Path | None = None,
    observer: Observer | None = None,
) -> tuple[Calibration, list[Failure]]:
    """Measure each member, and the council, against labelled cases, and write calibration.json.

    Parameters
    ----------
    out
        A new folder, or that of a map.
    council
        A preset's name, a YAML file, a `Council` or a dictionary. In a map's folder, the default is the map's
        own.
    labels
        A table with the columns claim, evidence and label. The default is the map's exam, or the shipped one.
    observer
        Receives the job's progress.

    Returns
    -------
    tuple
        The content of calibration.json, and the cases that failed.

    Examples
    --------
    >>> result, failures = calibrate("out", labels="labels.csv")
    >>> result.council.macro_f1
    """
    given = load_cases(Path(labels).expanduser()) if labels else None
    chosen = load_council(council) if council is not None else None
    with open_store(output_folder(out), create=True) as store:
        settings = store.record("settings", MapSettings)
        before = current_council(settings) if settings else None
        coordinator = Coordinator(store, observer)
        tracker = SettingsTracker(store, coordinator.observer.notice)
        if not chosen and (edited := tracker.choose("council", None)):
            chosen = load_council(edited)
        if not given and (edited := tracker.choose("glossary", None)):
            given = exam_for(edited)
        members = pinned(chosen or before or load_council(), before, vision=False).members
        exam = given or stored_exam(store)
        scorers = list(map(Scorer, members))
        forward = Examination(store, exam, scorers)
        backward = Examination(
            store,
            exam.model_copy(update={"cases": exam.cases[:_REVERSED_CASES]}),
            [scorer for scorer in scorers if scorer.model.protocol == "rate"],
            reverse=True,
        )
        coordinator.run([forward.tasks(), backward.tasks()])
        forward.cache_finished()
        backward.cache_finished()
        failures = [
            Failure(item=f"{member.name}, case {number}", cause=fault.cause)
            for member, keys in forward.keys.items()
            for number, key in enumerate(keys, start=1)
            if (fault := store.fault(key))
        ]
        if not (answers := forward.answers()):
            raise InputError(f"No member answered any case. {failures[0]}")
        result = calibration(exam, answers, backward.answers())
        store.files.write("calibration.json", result.model_dump_json(indent=1))
        return result, failures
