"""`calibrate`: measure each member, and the council, against labelled cases."""

from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.work import Observer
from predcouncil.analysis.literature.skill import calibration
from predcouncil.errors import InputError
from predcouncil.ontology.exam import exam_for, load_cases
from predcouncil.pipelines.literature.councils import load_council, pinned
from predcouncil.pipelines.literature.examining import Examination, stored_exam
from predcouncil.pipelines.literature.method import current_council
from predcouncil.pipelines.literature.scoring import scorer_role
from predcouncil.pipelines.literature.settings_files import SettingsTracker
from predcouncil.pipelines.shared.places import output_folder
from predcouncil.schemas.calibration import Calibration
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.literature import MapSettings
from predcouncil.store.database import open_store

# How many cases are asked again with the options in reverse order.
_REVERSED_CASES = 60


def calibrate(
    out: str | Path,
    *,
    council: str | Path | None = None,
    labels: str | Path | None = None,
    observer: Observer | None = None,
) -> tuple[Calibration, list[Failure]]:
    """Write calibration.json. In a map's folder, the council and the exam default to the map's own."""
    given = load_cases(Path(labels).expanduser()) if labels else None
    chosen = load_council(council) if council else None
    with open_store(output_folder(out), create=True) as store:
        settings = store.record("settings", MapSettings)
        before = current_council(settings) if settings else None
        coordinator = Coordinator(store, observer or Observer())
        followed = SettingsTracker(store, coordinator.observer.notice)
        if not chosen and (edited := followed.choose("council", None)):
            chosen = load_council(edited)
        if not given and (edited := followed.choose("glossary", None)):
            given = exam_for(edited)
        members = pinned(chosen or before or load_council(), before, vision=False).members
        exam = given or stored_exam(store)
        roles = {member: scorer_role(member) for member in members}
        forward = Examination(coordinator, exam, roles)
        backward = Examination(
            coordinator,
            exam.model_copy(update={"cases": exam.cases[:_REVERSED_CASES]}),
            {member: role for member, role in roles.items() if member.protocol == "rate"},
            reverse=True,
        )
        forward.submit()
        backward.submit()
        coordinator.run(list(roles.values()))
        forward.keep_finished()
        backward.keep_finished()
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
