"""What the functions of the literature job return."""

from dataclasses import dataclass, field
from pathlib import Path

from predcouncil.actors.hardware import Node
from predcouncil.schemas.answer import Cell
from predcouncil.schemas.calibration import MemberTrial
from predcouncil.schemas.display import Displayed
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.glossary import Factor
from predcouncil.schemas.literature import MapSettings
from predcouncil.schemas.metrics import Metrics
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.reported import JobResult
from predcouncil.schemas.summary import Summary
from predcouncil.store.database import Tally
from predcouncil.wording import counted, signed


@dataclass(frozen=True, repr=False)
class ReadResult(Displayed):
    """`studies` are those of the files that were given and could be read."""

    folder: Path
    studies: tuple[str, ...]
    failures: tuple[Failure, ...]
    # Those whose file had changed.
    replaced: tuple[str, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True, repr=False)
class MapResult(ReadResult, JobResult):
    metrics: Metrics
    # The map as it stood before `add`.
    before: Summary | None = None

    def _shown(self) -> dict[str, object]:
        # The findings come before the list of studies, which may fill a screen.
        return {"report": self.report, "metrics": self.metrics} | {
            name: getattr(self, name) for name in ("failures", "studies", "replaced")
        }


@dataclass(frozen=True, repr=False)
class ImportResult(Displayed):
    """What a file held. A row is one member's evaluation of one study."""

    rows: int
    empty_rows: int
    scores: int
    out_of_scope: int
    metrics: Metrics

    @property
    def message(self) -> str:
        return (
            f"Imported {counted(self.scores, 'score')} from {counted(self.rows, 'row')} of study and model."
            f" {counted(self.empty_rows, 'row was', 'rows were')} empty, and"
            f" {counted(self.out_of_scope, 'score was', 'scores were')} out of scope and left out."
        )


@dataclass(frozen=True, repr=False)
class Status(Displayed):
    settings: MapSettings | None
    studies: int
    tallies: list[Tally]
    failures: tuple[Failure, ...]

    def _shown(self) -> dict[str, object]:
        council = self.settings and self.settings.council
        return {
            "glossary": self.settings and self.settings.glossary.name,
            "council": council and council.name,
            "studies": self.studies,
            "tallies": [
                f"{each.role} {each.model}: {each.done} done, {each.failed} failed, {each.pending} pending"
                for each in self.tallies
            ],
            "failures": self.failures,
        }


@dataclass(frozen=True, repr=False)
class Opinion(Displayed):
    """One member's cells for a factor. `trouble` says why any are missing."""

    member: str
    cells: tuple[Cell, ...] = ()
    reasoning: str = ""
    trouble: str = ""


@dataclass(frozen=True, repr=False)
class Explanation(Displayed):
    study: str
    paper: Paper | None
    factor: Factor
    opinions: list[Opinion]

    def _shown(self) -> dict[str, object]:
        def line(cell: Cell) -> str:
            score = "not addressed" if cell.score is None else signed(cell.score)
            return f"{cell.context}: {score}" + (f" “{cell.evidence.quote}”" if cell.evidence else "")

        return {
            "study": self.study,
            "factor": f"{self.factor.code} {self.factor.name}",
            "claim": self.factor.claim,
            "opinions": {
                each.member: [*map(line, each.cells), *filter(None, [each.trouble])] for each in self.opinions
            },
        }


@dataclass(repr=False)
class Diagnosis(Displayed):
    nodes: list[Node]
    council: str
    # Role, model, engine, memory, and where its weights are.
    models: list[tuple[str, str, str, str, str]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    # Each says what is wrong and what mends it. With none, the council can run.
    problems: list[str] = field(default_factory=list)
    # The system, Python and the packages that a bug report needs.
    versions: dict[str, str] = field(default_factory=dict)
    # With `run`: each member that answered, and how many of its answers had the right sign.
    trials: dict[str, MemberTrial] = field(default_factory=dict)
    right: dict[str, int] = field(default_factory=dict)
