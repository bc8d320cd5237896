"""A fictional paper, a glossary of two factors, and ways to rate others like them."""

from predcouncil.agents.scorer.judge import Judge
from predcouncil.agents.scorer.rate import rate
from predcouncil.agents.scorer.validation import Validator
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.paper import Figure, Paper, Passage
from tests.scripted import all_of

GLOSSARY = Glossary(
    name="small",
    contexts=[{"id": "LO", "name": "local oddball"}, {"id": "GO", "name": "global oddball"}],
    hypotheses=[{"id": "H1", "name": "Suppression"}],
    factors=[
        {"number": 1, "name": "Gain", "hypothesis": "H1", "claim": "Gain falls.", "opposite": "Gain holds."},
        {
            "number": 2,
            "name": "Habituation",
            "hypothesis": "H1",
            "claim": "Responses habituate.",
            "opposite": "Responses persist.",
            "contexts": ["LO"],
        },
    ],
)
CAPTION = "Figure 1. Responses to the local oddball by trial."
PAPER = Paper(
    source="tones.pdf",
    title="Tones in a fictional mouse",
    figures=[Figure(label="Figure 1", caption=CAPTION, page=3, image=None, description="A falling line.")],
    passages=[
        Passage(id=1, section="Results", page=2, text="Gain fell for {expected} tones."),
        Passage(id=2, section="Results", page=3, text=CAPTION, kind="figure", figure="Figure 1"),
        Passage(id=3, section="Discussion", page=4, text="The global oddball left gain as it was."),
    ],
)


def paper_of(*texts, section="Results", **facts):
    passages = [Passage(id=n, section=section, page=n, text=text) for n, text in enumerate(texts, 1)]
    return Paper(source="p", title="P", passages=passages, **facts)


def rated(engine, paper, factor, relevance=None):
    """A factor's validated cells, with every passage read."""
    shortlist = all_of(paper).model_copy(update={"relevance": relevance})
    [answer] = rate(Judge(engine), paper, GLOSSARY, {factor: shortlist})
    return Validator(GLOSSARY).check(answer, [factor], paper).cells


def swapped(factor):
    return factor.model_copy(update={"claim": factor.opposite, "opposite": factor.claim})


def assert_mirrored(cells, mirrored):
    """Scores are negated exactly, and all else is the same."""
    for cell, other in zip(cells, mirrored, strict=True):
        probabilities = cell.distribution
        turned = probabilities.model_copy(
            update={"supports": probabilities.opposes, "opposes": probabilities.supports}
        )
        assert other == cell.model_copy(update={"score": cell.score and -cell.score, "distribution": turned})
