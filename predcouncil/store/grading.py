"""A map as its figures take it: with the exam graded, and each member's standing."""

from dataclasses import replace

from predcouncil.analysis.literature.selection import failed_exam
from predcouncil.analysis.literature.skill import calibration
from predcouncil.schemas.answer import Cell
from predcouncil.schemas.calibration import Calibration
from predcouncil.schemas.cases import Exam
from predcouncil.schemas.council import Council
from predcouncil.schemas.literature import Literature, Standing
from predcouncil.store.database import Store
from predcouncil.store.literature import load_literature
from predcouncil.store.studies import EXAM


def graded_literature(store: Store) -> Literature:
    """Only a member that has finished the exam and passed it counts."""
    literature = load_literature(store)
    if not (council := literature.settings.council):
        return literature
    names = sorted(member.name for member in council.members)
    exam, unfinished = _grade(store) or (literature.exam, set())
    left_out = sorted({*unfinished, *failed_exam(names, exam)})
    return replace(literature, exam=exam, standing=Standing(left_out=left_out, same_model=_repeats(council)))


def _grade(store: Store) -> tuple[Calibration | None, set[str]] | None:
    """The grades as the answers stand, and the members with cases still to answer."""
    exam, slots = store.record("exam cases", Exam), store.slots("", EXAM)
    if not (exam and slots):
        return None
    unfinished = {name for (name, _), key in slots.items() if not (store.has(key) or store.fault(key))}
    cells = {
        name: [store.result(slots[name, str(case)], Cell) for case in range(len(exam.cases))]
        for name in sorted({name for name, _ in slots} - unfinished)
    }
    return calibration(exam, cells, {}) if cells else None, unfinished


def _repeats(council: Council) -> dict[str, str]:
    """Another seed, precision or engine does not make the same weights a second judge."""
    first: dict[tuple[str | None, ...], str] = {}
    named = {
        one.name: first.setdefault((one.model, one.revision, one.url, one.protocol, one.head), one.name)
        for one in sorted(council.members, key=lambda member: member.name)
    }
    return {name: other for name, other in named.items() if name != other}
