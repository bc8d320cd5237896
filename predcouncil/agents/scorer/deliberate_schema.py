"""The answer format of `deliberate`: its JSON Schema, its validation, and its conversion to cells."""

import json
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from pydantic import Field, TypeAdapter

from predcouncil.agents.scorer.evidence import quote_passage
from predcouncil.schemas.answer import Cell
from predcouncil.schemas.glossary import Factor, Glossary
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import Record

# The key for evidence that is tied to no context.
GENERAL = "in general"
# An enum, because some servers do not enforce bounds on numbers.
SCORES = tuple(step / 10 for step in range(-10, 11))

_MOST_FAULTS = 8


class CitedScore(Record):
    passage: int
    score: float = Field(ge=-1, le=1)


_FINDINGS = TypeAdapter(dict[str, dict[str, CitedScore | None]])


def factor_key(factor: Factor) -> str:
    return f"{factor.code} {factor.name}"


def slots(glossary: Glossary, factor: Factor) -> tuple[str, ...]:
    """The keys under which a factor's findings go."""
    return glossary.scope(factor) + ((GENERAL,) if glossary.contexts else ())


def answer_schema(glossary: Glossary, paper: Paper) -> dict[str, Any]:
    """Every factor by name, with a finding or null in each slot. A passage comes before its score."""
    finding = _object(
        {"passage": {"enum": [passage.id for passage in paper.passages]}, "score": {"enum": list(SCORES)}}
    )
    factors = {
        factor_key(factor): _object({slot: {"$ref": "#/$defs/finding"} for slot in slots(glossary, factor)})
        for factor in glossary.factors
    }
    return _object(factors) | {"$defs": {"finding": {"anyOf": [finding, {"type": "null"}]}}}


def longest_answer(glossary: Glossary, paper: Paper) -> str:
    """The longest valid answer: every slot filled, and indented as servers may write it."""
    finding = {"passage": max(passage.id for passage in paper.passages), "score": -0.5}
    answer = {
        factor_key(factor): dict.fromkeys(slots(glossary, factor), finding) for factor in glossary.factors
    }
    return json.dumps(answer, indent=1, ensure_ascii=False)


def schema_errors(text: str, schema: dict[str, Any]) -> list[str]:
    """What is wrong with an answer, in words that a model can act on."""
    try:
        answer = json.loads(text)
    except json.JSONDecodeError as error:
        return [f"it is not one complete JSON object ({error.msg})"]
    found = [fault for error in Draft202012Validator(schema).iter_errors(answer) for fault in _explain(error)]
    more = len(found) - _MOST_FAULTS
    return found[:_MOST_FAULTS] + ([f"and {more} more"] if more > 0 else [])


def cells(text: str, glossary: Glossary, paper: Paper) -> tuple[Cell, ...]:
    """Every in-scope cell of a faultless answer. General evidence counts where a context has none."""
    answer, passages = _FINDINGS.validate_json(text), {passage.id: passage for passage in paper.passages}
    found = []
    for factor in glossary.factors:
        findings = answer[factor_key(factor)]
        for context in glossary.scope(factor):
            finding = findings[context] or findings.get(GENERAL)
            found.append(
                Cell(
                    context=context,
                    factor=factor.number,
                    score=finding.score if finding else None,
                    evidence=quote_passage(passages[finding.passage]) if finding else None,
                    general=finding is not None and findings[context] is None,
                )
            )
    return tuple(found)


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _explain(error: ValidationError) -> list[str]:
    if error.context:
        # The schema is "a finding or null". Report only why it is not a valid finding.
        return [fault for inner in error.context if inner.schema_path[0] == 0 for fault in _explain(inner)]
    *parents, last = [str(step) for step in error.absolute_path] or ["the answer"]
    if error.validator != "enum":
        return [f"{', '.join([*parents, last])}: {error.message[-160:]}"]
    cause = "is not a passage of the paper" if last == "passage" else "is not from -1 to 1 in steps of 0.1"
    return [f"{', '.join(parents)}: {last} {json.dumps(error.instance)[:40]} {cause}"]
