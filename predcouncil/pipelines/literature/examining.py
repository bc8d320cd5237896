"""Members answering labelled cases: the exam that a map sets them, and `calibrate`."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from more_itertools import chunked
from platformdirs import user_cache_path
from pydantic import TypeAdapter, ValidationError

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.work import Batch, Role
from predcouncil.agents.scorer.member import Sitting
from predcouncil.files.atomic import write_file
from predcouncil.pipelines.literature.scoring import member_key
from predcouncil.schemas.answer import Cell
from predcouncil.schemas.cases import Exam
from predcouncil.schemas.council import Member
from predcouncil.schemas.record import digest
from predcouncil.store.studies import EXAM

_CASES_AT_ONCE = 16
_CELLS = TypeAdapter(dict[str, Cell])


class Examination:
    """One exam for some members. A finished one is also kept for the user, so that other maps can use it."""

    def __init__(
        self, coordinator: Coordinator, exam: Exam, roles: Mapping[Member, Role], *, reverse: bool = False
    ) -> None:
        self.coordinator, self.store = coordinator, coordinator.store
        self.exam, self.roles = exam, roles
        self.sitting = Sitting(exam.contexts, reverse)
        questions = [digest(case.model_dump(exclude={"label"})) for case in exam.cases]
        self.keys = {
            member: [digest(EXAM, sat, question) for question in questions]
            for member in roles
            for sat in [digest(member_key(member), self.sitting)]
        }

    def submit(self) -> None:
        for member, keys in self.keys.items():
            if not all(map(self.store.has, keys)):
                self._recall(member)
            cases = dict(zip(keys, self.exam.cases, strict=True))
            for units in chunked(cases.items(), _CASES_AT_ONCE):
                self.coordinator.submit(Batch(self.roles[member], dict(units), shared=lambda: self.sitting))

    def reserve(self) -> None:
        """Record the exam as work that the map owes, so that `status` and the report name its failures."""
        slots = {
            (member.name, str(n)): key for member, keys in self.keys.items() for n, key in enumerate(keys)
        }
        self.store.set_slots("", EXAM, slots)

    def answers(self) -> dict[str, list[Cell | None]]:
        """Each member's cells, None where a case failed. A member with no answer at all is left out."""
        answers = {}
        for member, keys in self.keys.items():
            cells = [self.store.result(key, Cell) for key in keys]
            if any(cells):
                answers[member.name] = cells
            if all(cells) and not self._file(member).exists():
                self._keep(member, {key: cell for key, cell in zip(keys, cells, strict=True) if cell})
        return answers

    def _file(self, member: Member) -> Path:
        return user_cache_path("predcouncil") / "exams" / f"{digest(self.keys[member])}.json"

    def _keep(self, member: Member, cells: dict[str, Cell]) -> None:
        # A server may put other weights behind the same name, so its answers stay with the one map.
        if member.engine != "server":
            with suppress(OSError):
                write_file(self._file(member), _CELLS.dump_json(cells))

    def _recall(self, member: Member) -> None:
        with suppress(OSError, ValidationError), self.store.transaction():
            for key, cell in _CELLS.validate_json(self._file(member).read_bytes()).items():
                self.store.save(key, cell)
