"""A fictional paper and a glossary of two factors."""

from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.paper import Figure, Paper, Passage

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
