"""Labelled cases, on which judges are measured."""

from typing import Literal

from pydantic import Field

from predcouncil.schemas.glossary import Context, Text
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import Record

Label = Literal["supports", "refutes", "neutral"]


class LabelledCase(Record):
    claim: Text
    opposite: Text | None = Field(default=None, description="The claim's plain negation if unset.")
    evidence: Text
    context: str | None = Field(default=None, description="The cell that the label is for, if it matters.")
    label: Label


class LabelledPassage(Record):
    """A paper of one passage, and a judge's right answer to each of some statements."""

    paper: Paper
    labels: dict[str, str]


class Exam(Record):
    source: str
    contexts: tuple[Context, ...] = ()
    pass_mark: float = Field(default=0, description="The macro F1 that a member must reach.")
    cases: tuple[LabelledCase, ...] = Field(min_length=1)
