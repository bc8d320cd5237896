"""Build records of metrics, in which each NaN becomes null with a reason."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from predcouncil.analysis.arrays import Floats, UndefinedError, number
from predcouncil.schemas.metrics import Pairs
from predcouncil.schemas.summary import Explained

T = TypeVar("T")
E = TypeVar("E", bound=Explained)

NO_SHARED_HYPOTHESIS = "It needs two studies with a score on the same hypothesis."
NO_SCORE = "No study has a score on it."


def why_members_cannot_be_compared(means: Floats) -> str:
    if means.shape[1] < 2:
        return f"It needs at least two members, and has {means.shape[1]}."
    return "No two members scored the same hypothesis of the same study."


class Reasons(dict[str, str]):
    """Collects the reason why each null metric of a record is undefined."""

    def unless_nan(self, name: str, value: Any, reason: str) -> float | None:
        if (metric := number(value)) is None:
            self[name] = reason
        return metric

    def attempt(self, name: str, compute: Callable[..., T], *arguments: Any) -> T | None:
        try:
            return compute(*arguments)
        except UndefinedError as error:
            self[name] = str(error)
            return None

    def record(self, kind: type[E], reason: str, **fields: Any) -> E:
        """Build the record.

        Metrics that are NaN or missing are null, for `reason` unless they have their own.
        """
        given = dict.fromkeys(name for name, field in kind.model_fields.items() if field.is_required()) | {
            name: number(value) if isinstance(value, float | np.ndarray) else value
            for name, value in fields.items()
        }
        reasons = {name: reason for name, value in given.items() if value is None} | self
        return kind(**given, reasons=reasons)


def explained(kind: type[E], reason: str, **fields: Any) -> E:
    """Build a record whose null metrics all have the same reason."""
    return Reasons().record(kind, reason, **fields)


def named(names: Iterable[str], values: Floats) -> dict[str, float]:
    """The defined values, by name."""
    return {name: value for name, value in zip(names, values.tolist(), strict=True) if value == value}


def pairs(rows: Iterable[str], columns: Sequence[str], matrix: Floats) -> Pairs:
    return {row: named(columns, values) for row, values in zip(rows, matrix, strict=True)}
