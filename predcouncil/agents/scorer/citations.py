"""Check that the passage which a `deliberate` member cites supports its score."""

import json
from collections.abc import Sequence

from predcouncil.agents.scorer.prompts import LABELS, PassagePrompts, in_context, question
from predcouncil.engines.base import Engine, Request
from predcouncil.errors import UnitError
from predcouncil.schemas.answer import Cell, OtherEvidence
from predcouncil.schemas.council import Sampling
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.paper import Paper

# The answer is generated, since a server that gives no probabilities can still deliberate.
_SCHEMA = {
    "type": "object",
    "properties": {"answer": {"enum": list(LABELS)}},
    "required": ["answer"],
    "additionalProperties": False,
}
_AS_JSON = ' Answer in JSON: {"answer": WORD}'
_MAX_TOKENS = 32


def confirmed(engine: Engine, cells: Sequence[Cell], paper: Paper, glossary: Glossary) -> tuple[Cell, ...]:
    """Ask the member about each cited passage alone, and withdraw the scores that it does not confirm."""
    prompts, passages = PassagePrompts(paper), {passage.id: passage for passage in paper.passages}
    factors = {factor.number: factor for factor in glossary.factors}
    contexts = {context.id: context for context in glossary.contexts}
    asked = {}
    for cell in cells:
        if cell.score and cell.evidence:
            statement = factors[cell.factor].claim if cell.score > 0 else factors[cell.factor].opposite
            if not cell.general and contexts:
                statement = in_context(statement, contexts[cell.context])
            asked[cell] = prompts.prefix(passages[cell.evidence.passage]) + question(statement) + _AS_JSON
    distinct = list(dict.fromkeys(asked.values()))
    requests = [Request(prompt, _MAX_TOKENS, Sampling(temperature=0), _SCHEMA) for prompt in distinct]
    replies = dict(zip(distinct, engine.generate(requests) if requests else [], strict=True))
    return tuple(
        cell if cell not in asked or _says_yes(replies[asked[cell]].text) else _withdrawn(cell)
        for cell in cells
    )


def _says_yes(text: str) -> bool:
    try:
        return LABELS.index(json.loads(text)["answer"]) == 0
    except (ValueError, KeyError, TypeError) as error:
        raise UnitError(f"the check of a cited passage gave no valid answer: {text[:80]!r}") from error


def _withdrawn(cell: Cell) -> Cell:
    assert cell.evidence, "a score comes with evidence"
    cited = OtherEvidence(role="unconfirmed", evidence=cell.evidence)
    return Cell(context=cell.context, factor=cell.factor, other=(cited,))
