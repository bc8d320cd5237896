"""How well judges did on labelled cases."""

from typing import Any

from pydantic import Field, model_validator

from predcouncil.schemas.answer import Cell
from predcouncil.schemas.record import Record


class LabelScaling(Record):
    """A member's calibration: its log-probabilities are divided by `temperature`, and `biases` added."""

    temperature: float = Field(default=1, gt=0)
    biases: tuple[float, ...] = Field(default=(0, 0, 0, 0), description="Yes, no, mentioned, unrelated.")


class Skill(Record):
    """One judge's figures. A figure that the cases leave undefined is null."""

    cases: int
    macro_f1: float | None
    auc_sign: float | None = Field(description="Supports against refutes.")
    auc_addressed: float | None = Field(description="Supports or refutes, against neutral.")
    calibration_error: float | None = Field(description="Expected calibration error of the top label.")
    order_sensitivity: float | None = Field(description="Mean change in score when the labels are reversed.")
    intervals: dict[str, tuple[float, float]] = Field(description="95% intervals, by the figure's name.")
    pass_mark: float = Field(default=0, description="The macro F1 that the cases asked of it.")

    @model_validator(mode="before")
    @classmethod
    def _drop_advice(cls, fields: Any) -> Any:
        """Maps of the first method also hold advice on a bias to type in."""
        return (
            {name: fields[name] for name in fields if name != "shift"} if isinstance(fields, dict) else fields
        )

    @property
    def passed(self) -> bool:
        """Whether it tells support from refutation better than chance, and reaches the pass mark."""
        beats_chance = "auc_sign" in self.intervals and self.intervals["auc_sign"][0] > 0.5
        return beats_chance and (self.macro_f1 or 0) >= self.pass_mark


class Calibration(Record):
    labels: str = Field(description="Where the cases came from.")
    members: dict[str, Skill]
    council: Skill


class MemberTrial(Record):
    """A member's answers to a few cases, and what they took."""

    cells: tuple[Cell, ...]
    start_seconds: float = Field(description="Loading, calibration and warming up.")
    case_seconds: float
    memory_gb: float
    device: str
    gpu_gb: float | None = Field(description="In use on its GPUs. On CUDA, other programs count too.")
