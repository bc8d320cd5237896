"""The light council: accuracy on held-out claims, retrieval, and speed against a plain loop.

Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/judging.py healthver DIR | retrieval | loop
"""

import gzip
import json
import os
import re
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from transformers import AutoModelForSeq2SeqLM, AutoModelForSequenceClassification, AutoTokenizer

import predcouncil
from predcouncil.agents.reader.read import read_paper
from predcouncil.agents.scorer.evidence import look_up
from predcouncil.agents.scorer.member import Dossier, Scorer
from predcouncil.agents.scorer.retrieval import Retriever
from predcouncil.cli import judges
from predcouncil.engines import hub
from predcouncil.ontology import load_glossary
from predcouncil.pipelines.literature.councils import load_council
from predcouncil.schemas.council import Member
from predcouncil.schemas.glossary import Factor, Glossary, Hypothesis

DATA = Path(os.environ["PREDCOUNCIL_TEST_DATA"])
LIGHT = load_council("light")


def healthver(out: str) -> None:
    """The council was tuned on the claims whose checksum is even. These are all the others."""
    cases = pd.read_csv(DATA / "healthver/healthver_dev.csv")
    held_out = cases[[zlib.crc32(claim.strip().encode()) % 2 == 1 for claim in cases["claim"]]]
    Path(out).mkdir(parents=True, exist_ok=True)
    held_out[["claim", "evidence", "label"]].to_csv(Path(out, "held-out.csv"), index=False)
    result, failures = predcouncil.calibrate(out, council="light", labels=Path(out, "held-out.csv"))
    judges.calibration(result)
    print(f"{len(failures)} cases failed")


def retrieval() -> None:
    """Evidence Inference's test split. Retrieval was tuned on articles of the validation split."""
    notes = pd.read_csv(DATA / "evidence-inference/annotations.csv")
    notes = notes[notes["Valid Label"] & notes["Valid Reasoning"] & (notes["Split"] == "test")]
    with gzip.open(DATA / "evidence-inference/articles.jsonl.gz") as lines:
        texts = {str(each["pmcid"]).removeprefix("PMC"): each["text"] for each in map(json.loads, lines)}
    retriever, results = Retriever(LIGHT.retriever), []
    for article, rows in notes.groupby("PMCID"):
        paper = read_paper("article.txt", texts[str(article)].encode()).paper
        prompts = [prompt for _, prompt in rows.groupby("PromptID")]
        factors = [as_factor(number, prompt.iloc[0]) for number, prompt in enumerate(prompts, start=1)]
        glossary = Glossary(name="trials", hypotheses=[Hypothesis(id="H", name="Effects")], factors=factors)
        for prompt, found in zip(prompts, retriever((paper, glossary), factors), strict=True):
            shown = [look_up(paper, excerpt).quote for excerpt in found.excerpts if found.raised]
            held = any(
                overlaps(sentence, mark) for sentence in shown for mark in prompt["Annotations"].dropna()
            )
            results.append((held, len(shown)))
    held, shown = np.mean(results, axis=0)
    print(f"{len(results)} prompts: {held:.1%} have the doctors' evidence among {shown:.1f} sentences shown")


def as_factor(number: int, prompt: pd.Series) -> Factor:
    claim, opposite = (
        f"{prompt['Intervention']} {verb} {prompt['Outcome']} compared with {prompt['Comparator']}."
        for verb in ("increased", "decreased")
    )
    return Factor(
        number=number,
        name=str(number),
        hypothesis="H",
        claim=claim,
        opposite=opposite,
        evidence="quantitative",
    )


def overlaps(sentence: str, marked: str) -> bool:
    """One holds the other, or the sentence holds the marked span's first or last 50 letters."""
    sentence, marked = (re.sub(r"[\W_]", "", text).lower() for text in (sentence, marked))
    return sentence in marked or marked[:50] in sentence or marked[-50:] in sentence


@torch.inference_mode()
def loop() -> None:
    """Each member on one paper, then the same questions one at a time."""
    torch.set_num_threads(1)
    glossary, file = load_glossary(), DATA / "papers/pdf/Friston2017b.pdf"
    paper = read_paper(file.name, file.read_bytes(), render=False).paper
    found = Retriever(LIGHT.retriever)((paper, glossary), glossary.factors)
    dossier = Dossier(
        paper, glossary, {factor.number: each for factor, each in zip(glossary.factors, found, strict=True)}
    )
    for member in LIGHT.members:
        scorer = Scorer(member)
        start = time.process_time()
        answers = scorer.score(dossier, glossary.factors)
        ours = time.process_time() - start
        scorer.engine = plain = OneAtATime(member, scorer.engine)
        expected = scorer.score(dossier, glossary.factors)
        pairs = [
            (cell.score, other.score)
            for answer, reference in zip(answers, expected, strict=True)
            for cell, other in zip(answer.cells, reference.cells, strict=True)
        ]
        scores = np.array(pairs, dtype=float)
        print(
            f"{member.name}: {plain.questions} questions, ours {ours:.1f} s, loop {plain.seconds:.1f} s, "
            f"{plain.seconds / ours:.1f}×. {np.isnan(scores).sum(axis=1).tolist().count(1)} of "
            f"{len(scores)} cells "
            f"differ in status, and scores by at most {np.nanmax(np.abs(np.diff(scores))):.3f}",
            flush=True,
        )


class OneAtATime:
    """The peer: plain transformers in float32, a forward pass for each question."""

    def __init__(self, member: Member, engine) -> None:
        self.kind, self.context, self.count_tokens = engine.kind, engine.context, engine.count_tokens
        loader = AutoModelForSeq2SeqLM if self.kind == "seq2seq" else AutoModelForSequenceClassification
        self.network = loader.from_pretrained(hub.files(member), dtype=torch.float32)
        self.tokenizer = AutoTokenizer.from_pretrained(hub.files(member))
        self.seconds = self.questions = 0

    def rate(self, prefix: str, questions: list[str], labels: list[str]) -> list[list[float]]:
        start, rows = time.process_time(), []
        for question in questions:
            inputs = self.tokenizer(*(prefix + question).split("\t"), return_tensors="pt")
            if self.kind == "seq2seq":
                logits = self.network(**inputs, decoder_input_ids=torch.tensor([[0]])).logits[0, 0]
                columns = [self.tokenizer.encode(label)[0] for label in labels]
            else:
                logits = self.network(**inputs).logits[0]
                columns = [self.network.config.label2id[label] for label in labels]
            rows.append(logits[columns].softmax(0).tolist())
        self.seconds += time.process_time() - start
        self.questions += len(questions)
        return rows


if __name__ == "__main__":
    {"healthver": healthver, "retrieval": retrieval, "loop": loop}[sys.argv[1]](*sys.argv[2:])
