"""What a member says about a paper."""

from typing import Literal, Self

from pydantic import Field, model_validator

from predcouncil.schemas.record import Record

Status = Literal["scored", "not_addressed", "failed"]


class Evidence(Record):
    """Words looked up in the paper by passage number, never written by a model."""

    passage: int
    section: str
    page: int | None
    quote: str = Field(min_length=1)
    figure: str | None = None


class Excerpt(Record):
    """A sentence that retrieval found for a factor: `text[start:end]` of a passage."""

    passage: int
    start: int
    end: int
    relevance: float = Field(default=1, description="How much of the factor's wording it covers, up to 1.")
    nearer_opposite: bool = Field(default=False, description="It covers the opposite better than the claim.")
    contexts: tuple[str, ...] = Field(default=(), description="Those that it is about. None: it is general.")


class Shortlist(Record):
    raised: bool = Field(description="Whether any sentence covers the factor. If not, these are the nearest.")
    excerpts: tuple[Excerpt, ...]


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
    general: bool = Field(default=False, description="The evidence names no context, so it counts for all.")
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
    prompts: tuple[str, ...] = Field(default=(), description="As sent, with {paper} for the paper's text.")
    reasoning: str = ""
