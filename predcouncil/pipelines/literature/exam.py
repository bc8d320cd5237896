"""Members answering labelled cases: their calibration, the exam that a map sets them, and `calibrate`."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from more_itertools import chunked
from platformdirs import user_cache_path
from pydantic import TypeAdapter, ValidationError

from predcouncil.actors.graph import AnyTask, Task
from predcouncil.actors.roles import Scorer
from predcouncil.agents.scorer.member import ExamConfig
from predcouncil.engines.registry import engine_of
from predcouncil.files.atomic import write_file
from predcouncil.ontology.exam import exam_for, is_shipped
from predcouncil.pipelines.literature.method import member_key
from predcouncil.schemas.answer import Cell
from predcouncil.schemas.calibration import LabelScaling
from predcouncil.schemas.cases import Exam
from predcouncil.schemas.council import Member
from predcouncil.schemas.record import digest
from predcouncil.store.database import Store
from predcouncil.store.studies import EXAM

_CASES_AT_ONCE = 16
_RESULTS = TypeAdapter(dict[str, Cell | LabelScaling])


def stored_exam(store: Store) -> Exam:
    """The map's own exam. A shipped one is always today's, since it is made for today's method."""
    exam = store.record("exam cases", Exam)
    return exam if exam and not is_shipped(exam) else exam_for()


def scaling_key(member: Member) -> str:
    return digest("calibration", member_key(member))


def calibration_tasks(scorer: Scorer) -> list[AnyTask]:
    """What a member does once, before it answers anything."""
    return [Task(scorer, scaling_key(scorer.model), "calibrate")] if scorer.model.needs_calibration else []


class Examination:
    """One exam for some members. A finished one is also kept for the user, so that other maps can use it."""

    def __init__(self, store: Store, exam: Exam, scorers: Sequence[Scorer], *, reverse: bool = False) -> None:
        self.store, self.exam, self.scorers = store, exam, scorers
        self.config = ExamConfig(exam.contexts, reverse)
        questions = [digest(case.model_dump(exclude={"label"})) for case in exam.cases]
        self.keys = {
            scorer.model: [digest(EXAM, config_key, question) for question in questions]
            for scorer in scorers
            for config_key in [digest(member_key(scorer.model), self.config)]
        }

    def tasks(self) -> list[AnyTask]:
        tasks = []
        for scorer in self.scorers:
            member = scorer.model
            if not all(map(self.store.has, self.keys[member])):
                self._recall(member)
            tasks += (calibration := calibration_tasks(scorer))
            for cases in chunked(zip(self.keys[member], self.exam.cases, strict=True), _CASES_AT_ONCE):
                config = partial(self._config, member)
                tasks += [Task(scorer, key, case, config, calibration) for key, case in cases]
        return tasks

    def reserve(self) -> None:
        """Record the exam as work that the map owes, so that `status` and the report name its failures."""
        slots = {
            (member.name, str(n)): key for member, keys in self.keys.items() for n, key in enumerate(keys)
        }
        self.store.set_slots("", EXAM, slots)

    def answers(self) -> dict[str, list[Cell | None]]:
        """Each member's cells, None where a case failed. A member with no answer at all is left out."""
        answers = {member.name: self._cells(member) for member in self.keys}
        return {name: cells for name, cells in answers.items() if any(cells)}

    def cache_finished(self) -> None:
        for member, keys in self.keys.items():
            if not self._file(member).exists() and all(cells := self._cells(member)):
                self._cache(member, {key: cell for key, cell in zip(keys, cells, strict=True) if cell})

    def scalings(self) -> dict[str, LabelScaling]:
        found = {member.name: self.store.result(scaling_key(member), LabelScaling) for member in self.keys}
        return {name: scaling for name, scaling in found.items() if scaling}

    def _cells(self, member: Member) -> list[Cell | None]:
        return [self.store.result(key, Cell) for key in self.keys[member]]

    def _config(self, member: Member, _cases: object = None) -> ExamConfig:
        return self.config._replace(scaling=self.store.result(scaling_key(member), LabelScaling))

    def _file(self, member: Member) -> Path:
        return user_cache_path("predcouncil") / "exams" / f"{digest(self.keys[member])}.json"

    def _cache(self, member: Member, cells: dict[str, Cell]) -> None:
        # A server may put other weights behind the same name, so its answers stay with the one map.
        if not engine_of(member).is_server:
            with suppress(OSError):
                scaling = self._config(member).scaling
                calibrated = {scaling_key(member): scaling} if scaling else {}
                write_file(self._file(member), _RESULTS.dump_json({**cells, **calibrated}))

    def _recall(self, member: Member) -> None:
        with suppress(OSError, ValidationError), self.store.transaction():
            for key, result in _RESULTS.validate_json(self._file(member).read_bytes()).items():
                self.store.save(key, result)
