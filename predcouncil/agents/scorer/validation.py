"""Validate every answer before it is stored."""

from collections.abc import Sequence
from typing import Any

from predcouncil.errors import UnitError
from predcouncil.schemas.answer import Answer
from predcouncil.schemas.glossary import Factor, Glossary
from predcouncil.schemas.paper import Paper


def answer_schema(glossary: Glossary) -> dict[str, Any]:
    """The JSON Schema of an answer, narrowed to the glossary's factors and their scopes."""
    schema = Answer.model_json_schema()
    schema["$defs"]["Cell"]["anyOf"] = [
        {
            "properties": {
                "context": {"const": context},
                "factor": {
                    "enum": [each.number for each in glossary.factors if context in glossary.scope(each)]
                },
            }
        }
        for context in glossary.context_ids
    ]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


class Validator:
    def __init__(self, glossary: Glossary) -> None:
        from jsonschema import Draft202012Validator

        self.glossary = glossary
        self.schema = Draft202012Validator(answer_schema(glossary))

    def check(self, answer: Answer, factors: Sequence[Factor], paper: Paper) -> Answer:
        """The answer, if it has each cell of `factors` once and every quote is in its passage."""
        for error in self.schema.iter_errors(answer.model_dump(mode="json")):
            raise UnitError(f"the answer breaks the glossary's schema: {error.message}")
        owed = [(factor.number, context) for factor in factors for context in self.glossary.scope(factor)]
        if sorted((cell.factor, cell.context) for cell in answer.cells) != sorted(owed):
            raise UnitError("the answer does not have each of its cells once")
        texts = {passage.id: passage.text for passage in paper.passages}
        for cell in answer.cells:
            for found in filter(None, [cell.evidence, *(each.evidence for each in cell.other)]):
                if found.quote not in texts.get(found.passage, ""):
                    raise UnitError(f"the quote for factor {cell.factor} is not in passage {found.passage}")
        return answer
