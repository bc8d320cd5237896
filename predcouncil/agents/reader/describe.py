"""Describe each figure of a paper with a vision model."""

from collections.abc import Sequence

from predcouncil.agents.sentences import sentence_spans
from predcouncil.engines.base import Reply, Request
from predcouncil.engines.registry import load_engine
from predcouncil.errors import UnitError
from predcouncil.schemas.council import Model, Sampling
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.record import Record

# The prompt names the hypotheses but no factor, so that editing a factor does not invalidate descriptions.
PROMPT = (
    "This figure is from a scientific paper. Its caption:\n{caption}\n\n"
    "Its readers want to know about these themes, if the figure bears on them: {themes}.\n"
    "Describe what the figure itself shows, in two sentences: "
    "the kind of plot, what is compared, and the trend."
)
MAX_TOKENS = 100


class Description(Record):
    text: str
    prompt: str


def figure_prompt(caption: str, glossary: Glossary) -> str:
    return PROMPT.format(caption=caption, themes="; ".join(each.name for each in glossary.hypotheses))


class FigureDescriber:
    def __init__(self, model: Model) -> None:
        self.engine = load_engine(model, vision=True)

    def __call__(self, crops: dict[str, bytes], figures: Sequence[tuple[str, str]]) -> list[Description]:
        """Describe each (crop's name, prompt)."""
        requests = [
            Request(prompt, MAX_TOKENS, Sampling(temperature=0), image=crops[name])
            for name, prompt in figures
        ]
        replies = self.engine.generate(requests)
        for reply in replies:
            if reply.refusal:
                raise UnitError(reply.refusal)
        return [
            Description(text=_whole_sentences(reply), prompt=request.prompt)
            for request, reply in zip(requests, replies, strict=True)
        ]


def _whole_sentences(reply: Reply) -> str:
    """The reply without a last sentence that the token limit cut, and without repeated sentences."""
    text = " ".join(reply.text.split())
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    return " ".join(dict.fromkeys(sentences if reply.finished else sentences[:-1] or sentences))
