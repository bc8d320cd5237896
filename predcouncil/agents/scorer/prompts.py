"""The prompts of the `rate` protocol. The shipped heads must be retrained if these change."""

from predcouncil.agents.scorer.abbreviations import Abbreviations
from predcouncil.agents.scorer.paper_text import GENERATED
from predcouncil.schemas.glossary import Context
from predcouncil.schemas.paper import Paper, Passage

_MEANINGS = {
    "Yes": "the authors' own findings or arguments support the statement.",
    "No": "their own findings or arguments contradict it. "
    "A reported null result contradicts a claimed effect.",
    "Mentioned": "it comes up only as earlier work, a common belief, a hypothesis or an aim, "
    "with no verdict.",
    "Unrelated": "the passage does not bear on it.",
}
LABELS = tuple(_MEANINGS)
_OPTIONS = [f"{label}: {meaning}" for label, meaning in _MEANINGS.items()]

PROMPTS = {
    "options": "\n".join(_OPTIONS),
    "passage": """\
Read a passage from a scientific paper, then judge whether it supports a statement. Go by the passage, not \
by what you know. Answer with one word:
{options}

Paper: {title}
Section: {section}
Passage: {text}{notes}

Statement:""",
    "question": " {statement}\nSupported?",
    "statement in a context": "For {name}: {statement}",
    "context": "These findings are about {name}{definition}.",
}
# The opposite of a claim that was given none.
NEGATION = "It is false that {claim}"


class PassagePrompts:
    """Formats a paper's passages as prompts."""

    def __init__(self, paper: Paper, *, reverse: bool = False) -> None:
        self.options = "\n".join(_OPTIONS[::-1] if reverse else _OPTIONS)
        self.title, self.abbreviations = paper.title, Abbreviations(paper)
        self.descriptions = {figure.label: figure.description for figure in paper.figures}

    def prefix(self, passage: Passage, quote: str | None = None) -> str:
        """The prompt up to the statement. A `quote` replaces the passage's text."""
        text = quote or passage.text
        meanings = "; ".join(f"{short} = {long}" for short, long in self.abbreviations.used_in(text).items())
        notes = f"\n({meanings})" if meanings else ""
        if passage.figure and (description := self.descriptions.get(passage.figure)):
            notes += f"\n({GENERATED} {' '.join(description.split())})"
        return PROMPTS["passage"].format(
            options=self.options, title=self.title, section=passage.section, text=text, notes=notes
        )


def question(statement: str) -> str:
    return PROMPTS["question"].format(statement=statement)


def in_context(statement: str, context: Context) -> str:
    return PROMPTS["statement in a context"].format(name=context.name, statement=statement)


def about(context: Context) -> str:
    """The statement that a passage is about a context."""
    terms = context.terms and f"also called {', '.join(context.terms)}"
    explained = "; ".join(part for part in (context.definition.removesuffix("."), terms) if part)
    definition = f" ({explained})" if explained else ""
    return PROMPTS["context"].format(name=context.name, definition=definition)
