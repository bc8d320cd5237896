"""What a member says about a paper."""

from typing import Literal, Self

from pydantic import Field, model_validator

from predcouncil.schemas.record import Record

Status = Literal["scored", "not_addressed", "failed"]
# Where a quote starts and ends in its passage's text.
Span = tuple[int, int]


class Evidence(Record):
    """Words looked up in the paper by passage number, never written by a model."""

    passage: int
    section: str
    page: int | None
    quote: str = Field(min_length=1)
    figure: str | None = None


class OtherEvidence(Record):
    """A passage that a reviewer will want to see, though the score does not rest on it.

    It is `conflicting` if it takes the other side, `mentioned` if the paper only cites or hypothesises the
    matter there, and `unconfirmed` if a score rested on it and the member then found that it proves nothing.
    """

    role: Literal["conflicting", "mentioned", "unconfirmed"]
    evidence: Evidence


class Retrieved(Record):
    passage: int
    relevance: float
    sentences: tuple[Span, ...] = Field(description="The passage's sentences, the most relevant first.")


class Shortlist(Record):
    """The passages that the members read for a factor. There are none if the paper is not about it."""

    relevance: float | None = Field(default=None, description="The paper's. Null if nothing was searched.")
    passages: tuple[Retrieved, ...] = ()


class Distribution(Record):
    """A `rate` member's belief about a cell. The four parts sum to 1."""

    supports: float = Field(ge=0, le=1)
    opposes: float = Field(ge=0, le=1)
    mixed: float = Field(ge=0, le=1)
    silent: float = Field(ge=0, le=1)


class Cell(Record):
    """One factor in one context. A score of 0 means addressed and neutral; no score means not addressed."""

    context: str
    factor: int
    score: float | None = Field(default=None, ge=-1, le=1)
    evidence: Evidence | None = None
    other: tuple[OtherEvidence, ...] = ()
    general: bool = Field(
        default=False, description="The evidence is about no context, so it counts for all."
    )
    distribution: Distribution | None = None
    shown: tuple[int, ...] | Literal["paper"] = Field(default="paper", description="Passages that it read.")

    @model_validator(mode="after")
    def _score_has_evidence(self) -> Self:
        if (self.score is None) != (self.evidence is None):
            raise ValueError("a score and its evidence come together")
        return self


class Answer(Record):
    """The result of one unit: a factor under `rate`, a whole paper under `deliberate`."""

    cells: tuple[Cell, ...]
    prompts: tuple[str, ...] = Field(
        default=(), description="deliberate: as sent, with {paper} for the paper's text."
    )
    reasoning: str = ""
