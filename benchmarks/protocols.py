"""`rate` against `deliberate`, the paper's protocol, with one model and one engine.

Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/protocols.py speed [PRECISION [MODEL]] | agreement [MODEL]
"""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import pandas as pd
import torch

from predcouncil.agents.reader.read import read_paper
from predcouncil.agents.scorer.deliberate import deliberate
from predcouncil.agents.scorer.member import Dossier, Scorer, Sitting
from predcouncil.agents.scorer.paper_text import paper_text
from predcouncil.agents.scorer.retrieval import Retriever
from predcouncil.analysis.literature.expert import concord, paired, verdicts
from predcouncil.analysis.literature.skill import calibration
from predcouncil.cli import judges
from predcouncil.engines import hub
from predcouncil.ontology import load_glossary
from predcouncil.ontology.exam import exam_for
from predcouncil.pipelines.literature.councils import load_council
from predcouncil.schemas.answer import Answer
from predcouncil.schemas.council import Correction, Member, Model

TOKENS = 6000


def with_longer_context(model: str, folder: Path) -> str:
    """The glossary, the paper and a JSON answer outgrow a small model's 8,192 tokens."""
    shutil.copytree(hub.files(Model(model=model)), folder)
    config = json.loads((folder / "config.json").read_text())
    config["max_position_embeddings"] = max(config["max_position_embeddings"], 16384)
    (folder / "config.json").write_text(json.dumps(config))
    return str(folder)


def timed(what: str, work: Callable[[], list[Answer]]) -> float:
    start = time.process_time()
    answers = work()
    seconds = time.process_time() - start
    scores = pd.Series(
        {(cell.factor, cell.context): cell.score for each in answers for cell in each.cells}, dtype=float
    )
    prompts = sum(len(each.prompts) for each in answers)
    print(
        f"{what}: {seconds:.1f} s, {len(scores)} valid cells, {scores.count()} scored, {prompts} prompts",
        flush=True,
    )
    return seconds


def speed(precision: str = "auto", model: str = "HuggingFaceTB/SmolLM2-135M-Instruct") -> None:
    """On one 6,000-token paper."""
    scratch = tempfile.TemporaryDirectory()
    longer = with_longer_context(model, Path(scratch.name, "model"))
    member = Member(name="member", model=longer, precision=precision, reasoning_tokens=0)
    scorer, retriever, glossary = Scorer(member), Retriever(load_council("light").retriever), load_glossary()
    file = Path(os.environ["PREDCOUNCIL_TEST_DATA"], "papers/pdf/Adams2013.pdf")
    paper = read_paper(file.name, file.read_bytes(), render=False).paper
    lengths = accumulate(scorer.engine.count_tokens(passage.text) + 6 for passage in paper.passages)
    paper = paper.model_copy(
        update={"passages": paper.passages[: sum(length <= TOKENS for length in lengths)]}
    )
    print(f"{model}, {scorer.engine.count_tokens(paper_text(paper)):,} tokens, CPU seconds on one thread")

    def rate() -> list[Answer]:
        found = retriever((paper, glossary), glossary.factors)
        shortlists = {factor.number: each for factor, each in zip(glossary.factors, found, strict=True)}
        return scorer.score(Dossier(paper, glossary, shortlists), glossary.factors)

    prefill = timed("prefill", lambda: scorer.engine.rate(paper_text(paper), [""], ["Yes", "No"])[:0])
    ours = timed("rate, with retrieval and citations", rate)
    # A model at chance abstains and cites nothing. With this bias it seeks a citation for every factor.
    scorer.member = member.model_copy(update={"correction": Correction(bias=20)})
    worst = timed("rate, citing for every factor", rate)
    theirs = timed("deliberate", lambda: [deliberate(scorer.engine, member, paper, glossary)])
    for seconds in (ours, worst):
        print(f"rate gives {theirs / seconds:.1f}× the cells a second, in {seconds / prefill:.2f}× a prefill")


def agreement(model: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct") -> None:
    """On the exam's short cases, which the smallest model that is not at chance can sit on a CPU."""
    exam, member = exam_for(), Member(name="member", model=model, precision="bfloat16", reasoning_tokens=0)
    scorer, cells = Scorer(member), {}
    for protocol in ("rate", "deliberate"):
        scorer.member = member.model_copy(update={"protocol": protocol})
        cells[protocol] = scorer(Sitting(exam.contexts), exam.cases)
    judges.calibration(calibration(exam, cells, {}))
    scores = [pd.Series([cell.score for cell in each], dtype=float) for each in cells.values()]
    print(pd.crosstab(*map(verdicts, scores), rownames=["rate"], colnames=["deliberate"]))
    print(concord(paired(*scores)))


if __name__ == "__main__":
    torch.set_num_threads(1)
    {"speed": speed, "agreement": agreement}[sys.argv[1]](*sys.argv[2:])
