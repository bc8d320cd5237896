"""Everything that a map holds, as analysis and the report take it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import Field

from predcouncil.schemas.calibration import Calibration
from predcouncil.schemas.council import Council
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import Record

if TYPE_CHECKING:
    import pandas as pd

# `score` is NaN unless `status` is "scored". `general` is boolean. The columns from `passage` on are missing
# where there is no evidence, as in imported tables that carry none.
CELL_COLUMNS = (
    "study", "model", "context", "factor", "hypothesis", "status", "score", "general",
    "passage", "section", "page", "quote", "figure",
)  # fmt: skip


class Study(Record):
    id: str
    title: str = ""
    year: int | None = None
    type: str | None = None
    doi: str | None = None
    same_as: str | None = Field(default=None, description="The study of which this is another version.")


class Settings(Record):
    """How a map is made. `add` and `report` take these from the store."""

    glossary: Glossary
    council: Council | None = Field(default=None, description="With revisions pinned. Null if imported.")
    figures: bool = Field(default=True, description="Whether a vision model describes the figures.")
    versions: dict[str, str] = Field(default={}, description="Of the packages that did the scoring.")
    prompts: dict[str, str] = Field(default={}, description="The prompt templates, by name.")
    rules: tuple[str, ...] = Field(default=(), description="The scoring rules in words, for the methods.")


@dataclass(frozen=True)
class Literature:
    settings: Settings
    studies: tuple[Study, ...]
    cells: pd.DataFrame
    # Without their passages.
    papers: Mapping[str, Paper] = field(default_factory=dict)
    # A member's reasoning log, by (study, model).
    reasoning: Mapping[tuple[str, str], str] = field(default_factory=dict)
    failures: tuple[Failure, ...] = ()
    # Units that an interrupted job has yet to do. Their cells are absent.
    pending: int = 0
    # The built-in exam. Members that did not pass stay out of the council's figures.
    exam: Calibration | None = None
