"""The plan of `doctor --run`: each member in turn answers a few exam cases, where a map would run it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.graph import Task
from predcouncil.actors.roles import TrialScorer
from predcouncil.actors.work import Observer
from predcouncil.agents.scorer.member import ExamConfig
from predcouncil.errors import InputError
from predcouncil.ontology.exam import exam_for
from predcouncil.schemas.answer import Cell
from predcouncil.schemas.calibration import MemberTrial
from predcouncil.schemas.cases import LabelledCase
from predcouncil.schemas.council import Member
from predcouncil.store.database import open_store

_LABELS, _CASES_OF_A_LABEL = ("supports", "refutes"), 3


def trial_cases() -> list[LabelledCase]:
    cases = [case for case in exam_for().cases if not case.context]
    by_label = [[case for case in cases if case.label == label][:_CASES_OF_A_LABEL] for label in _LABELS]
    return [case for pair in zip(*by_label, strict=True) for case in pair]


def run_trial(member: Member, observer: Observer | None) -> MemberTrial:
    """Nothing is kept, so a second trial measures again. A fault is raised as an `InputError`."""
    with TemporaryDirectory() as folder, open_store(Path(folder), create=True) as store:
        task = Task(TrialScorer(member), "trial", trial_cases(), lambda _: ExamConfig((), reverse=False))
        Coordinator(store, observer).run(task)
        if trial := store.result(task.key, MemberTrial):
            return trial
        fault = store.fault(task.key)
        raise InputError(fault and fault.cause)


def right_answers(trial: MemberTrial) -> int:
    def is_right(cell: Cell, case: LabelledCase) -> bool:
        return (cell.score or 0) * (1 if case.label == "supports" else -1) > 0

    return sum(map(is_right, trial.cells, trial_cases()))
