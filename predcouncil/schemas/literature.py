"""Everything that a map holds, as analysis and the report take it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import Field

from predcouncil.schemas.answer import OtherEvidence
from predcouncil.schemas.calibration import Calibration, LabelScaling
from predcouncil.schemas.council import Council
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import Record

if TYPE_CHECKING:
    import pandas as pd

# Part of every score's key. Raise it with any change that can alter a cell: to retrieval, prompts,
# calibration or rules. Rewording a description of the rules needs no new version.
METHOD = 2

# `score` is NaN unless `status` is "scored". `general` is boolean. The columns from `passage` on are missing
# where there is no evidence, as in imported tables that carry none. They and all text are categorical.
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


class Origin(Record):
    """The file that a study was read from."""

    place: str
    content: str = Field(description="The digest of its bytes.")
    replaces: str | None = Field(default=None, description="The study whose file it was, until the job ends.")


class SettingsFile(Record):
    """A user's glossary or council, as the map last read it."""

    place: str
    from_map: str = Field(description="The way to it from the map's folder, for when both are moved.")
    content: str


class SettingsFiles(Record):
    files: dict[str, SettingsFile | None] = Field(default={}, description="By kind. Null for a preset.")


class MapSettings(Record):
    """How a map is made. `add` and `report` take these from the store."""

    glossary: Glossary
    council: Council | None = Field(default=None, description="With revisions pinned. Null if imported.")
    figures: bool = Field(default=True, description="Whether a vision model describes the figures.")
    method: int = Field(default=1, description="The version of the scoring method that made its cells.")
    scalings: dict[str, LabelScaling] = Field(default={}, description="Each calibrated member's.")
    versions: dict[str, str] = Field(default={}, description="Of the packages that did the scoring.")
    prompts: dict[str, str] = Field(default={}, description="The prompt templates, by name.")
    rules: tuple[str, ...] = Field(default=(), description="The scoring rules in words, for the methods.")

    @property
    def scored_by_earlier_method(self) -> bool:
        return self.council is not None and self.method < METHOD


class Standing(Record):
    """What is known of the members that their scores cannot show."""

    left_out: tuple[str, ...] = Field(default=(), description="Those that have not passed the exam.")
    same_model: dict[str, str] = Field(default={}, description="Each further name of a model, and its first.")


@dataclass(frozen=True)
class Literature:
    settings: MapSettings
    studies: tuple[Study, ...]
    cells: pd.DataFrame
    # Without their passages.
    papers: Mapping[str, Paper] = field(default_factory=dict)
    # The evidence that a score does not rest on, by (study, model, context, factor).
    other: Mapping[tuple[str, str, str, int], tuple[OtherEvidence, ...]] = field(default_factory=dict)
    # The text of each passage that a cell cites, by (study, passage). Imported maps have none.
    passages: Mapping[tuple[str, int], str] = field(default_factory=dict)
    # A member's reasoning log, by (study, model).
    reasoning: Mapping[tuple[str, str], str] = field(default_factory=dict)
    failures: tuple[Failure, ...] = ()
    # Units that an interrupted job has yet to do. Their cells are absent.
    pending: int = 0
    # The grades of the members that have finished the exam.
    exam: Calibration | None = None
    standing: Standing = field(default_factory=Standing)
    # The file of the glossary or the council, by kind, if it was edited after these cells were scored.
    edited: Mapping[str, str] = field(default_factory=dict)
