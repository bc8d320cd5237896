"""A glossary: hypotheses, the factors that make them up, and the contexts in which they are judged."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from predcouncil.schemas.record import Record

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

# The one context of a glossary that defines none.
ALL = "all"


class _Entry(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Context(_Entry):
    """A setting in which a factor may hold or fail. `terms` are other names for it, which judges are told."""

    id: Text
    name: Text
    definition: str = ""
    terms: tuple[Text, ...] = ()


class Hypothesis(_Entry):
    """A group of factors, and one axis of a map: `Hypothesis(id="H1", name="Suppression")`."""

    id: Text
    name: Text
    definition: str = ""


class Factor(_Entry):
    """One testable statement. Support for `claim` scores toward +1, support for `opposite` toward -1."""

    number: int = Field(ge=1)
    name: Text
    hypothesis: Text
    definition: str = ""
    claim: Text
    opposite: Text
    contexts: tuple[Text, ...] = Field(default=(), description="Where it applies. Empty means everywhere.")
    evidence: Literal["quantitative", "qualitative", "methodological"] = "qualitative"

    @property
    def code(self) -> str:
        return f"F{self.number:02}"

    @model_validator(mode="after")
    def _poles_differ(self) -> Self:
        if self.claim.casefold() == self.opposite.casefold():
            raise ValueError("opposite: it repeats the claim")
        return self


class Glossary(_Entry):
    """The factors that papers are scored on, with their hypotheses and the contexts in which they apply."""

    name: Text
    title: str = ""
    contexts: tuple[Context, ...] = ()
    hypotheses: tuple[Hypothesis, ...] = Field(min_length=1)
    factors: tuple[Factor, ...] = Field(min_length=1)

    @property
    def context_ids(self) -> tuple[str, ...]:
        return tuple(context.id for context in self.contexts) or (ALL,)

    @property
    def hypothesis_ids(self) -> tuple[str, ...]:
        return tuple(hypothesis.id for hypothesis in self.hypotheses)

    def scope(self, factor: Factor) -> tuple[str, ...]:
        """The contexts in which a factor is asked, in the glossary's order."""
        return tuple(id_ for id_ in self.context_ids if not factor.contexts or id_ in factor.contexts)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        _require_unique("context id", self.context_ids)
        _require_unique("hypothesis id", self.hypothesis_ids)
        _require_unique("factor number", (factor.number for factor in self.factors))
        _require_unique("factor name", (factor.name.casefold() for factor in self.factors))
        for factor in self.factors:
            where = f"factor {factor.number} ({factor.name})"
            _require_known(f"{where}, hypothesis", [factor.hypothesis], self.hypothesis_ids)
            _require_known(f"{where}, contexts", factor.contexts, self.context_ids)
        if empty := set(self.hypothesis_ids) - {factor.hypothesis for factor in self.factors}:
            raise ValueError(f"hypothesis {min(empty)!r} has no factor")
        return self


def _require_unique(what: str, values: Iterable[object]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"{what} {value!r} is used {count} times")


def _require_known(where: str, values: Iterable[str], known: tuple[str, ...]) -> None:
    for value in values:
        if value not in known:
            raise ValueError(f"{where}: {value!r} is not one of {', '.join(known)}")
