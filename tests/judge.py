"""A quick member for the tests of the job: a real model, with a head that has learned the answers by heart.

python -m tests.judge FOLDER writes papers/, few.yaml and council.yaml there.
"""

import sys
from pathlib import Path

import torch

from predcouncil.agents.reader.read import read_paper
from predcouncil.agents.scorer.member import ExamConfig, MemberScorer, ScoringInputs
from predcouncil.agents.scorer.prompts import LABELS
from predcouncil.engines.transformers.chat import ChatEngine
from predcouncil.engines.transformers.head import Head
from predcouncil.ontology import load_glossary
from predcouncil.ontology.exam import exam_for
from predcouncil.schemas.calibration import LabelScaling
from predcouncil.schemas.cases import LabelledCase
from predcouncil.schemas.council import Member
from tests.engines.tiny import SMOL
from tests.jobs.commands import STUDIES, YEAST, demo_script, few_factors, write_papers, write_yaml
from tests.scripted import Scripted, all_of

LAYERS = 4
CASES = [
    LabelledCase(claim="Cats purr.", evidence="Cats purr loudly.", label="supports"),
    LabelledCase(claim="Cats purr.", evidence="Cats never purr.", label="refutes"),
    LabelledCase(claim="Dogs bark.", evidence="The shop opens at nine.", label="neutral"),
]


def fit_judge(papers, folder):
    """A member whose head is fitted to these very papers and exam: it tests the job, not the judge."""
    engine, asked = ChatEngine(SMOL, layers=LAYERS), _questions(papers, folder)
    states = torch.cat([engine.states(prefix, list(answers)) for prefix, answers in asked.items()]).double()
    # Each passage has a margin of its own, so that rounding never decides which one is quoted.
    margins = [8 + 3 * place / len(asked) for place, answers in enumerate(asked.values()) for _ in answers]
    labels = torch.tensor([LABELS.index(label) for answers in asked.values() for label in answers.values()])
    targets = (torch.nn.functional.one_hot(labels, len(LABELS)) * torch.tensor(margins)[:, None]).double()
    centre, spread, bias = states.mean(0), states.std(0), targets.mean(0)
    weight = (torch.linalg.pinv((states - centre) / spread, rtol=1e-6) @ (targets - bias)).T / spread
    head = Head(LAYERS, LABELS, weight.float(), (bias - weight @ centre).float())
    assert (head.logits(states.float(), LABELS) - targets).abs().max() < 1, "too many answers to learn"
    head.save(path := folder / "judge.safetensors")
    return {"name": "judge", "model": SMOL.model, "precision": "float32", "head": str(path)}


def _questions(papers, folder):
    """All that the job may ask, whatever is retrieved, with the answers: {prefix: {question: label}}."""
    hpc = load_glossary("hpc-36")
    few, edited = few_factors(hpc, folder / "few.yaml"), few_factors(hpc, folder / "yeast.yaml", **YEAST)
    script = demo_script(hpc) | {("purr loudly", "Cats purr."): "Yes", ("never purr", "Cats purr."): "No"}
    scorer = MemberScorer(Member(name="teacher", model=SMOL.model, precision="float32"))
    scorer.engine = teacher = Scripted(script)
    plain = LabelScaling()
    for study, path in [*((study, few) for study in STUDIES), ("off-topic", edited)]:
        paper = read_paper("paper.pdf", (papers / f"{study}.pdf").read_bytes(), render=False).paper
        glossary = load_glossary(path)
        shortlists = {factor.number: all_of(paper) for factor in glossary.factors}
        scorer.score(ScoringInputs(paper, glossary, shortlists, plain), glossary.factors)
    scorer(ExamConfig(hpc.contexts, scaling=plain), [*exam_for(few).cases, *CASES])
    asked = {}
    for prefix, question, label in teacher.asked:
        asked.setdefault(prefix, {})[question] = label
    return asked


if __name__ == "__main__":
    root = Path(sys.argv[1]).resolve()
    write_papers(root / "papers")
    write_yaml(root / "council.yaml", {"members": [fit_judge(root / "papers", root)]})
