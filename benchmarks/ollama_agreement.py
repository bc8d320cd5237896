"""One real paper, scored by the same model through Ollama and through the transformers engine with no head.

Both read the same retrieved passages. The model must be in a running Ollama, at OLLAMA_HOST.
Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/ollama_agreement.py smollm3 [--factors N] [--cases N]
"""

import argparse
import time
from collections.abc import Sequence

import numpy as np
from agreement.corpus import paper

from predcouncil.agents.scorer.member import ExamConfig, MemberScorer, ScoringInputs
from predcouncil.agents.scorer.retrieval import PassageRetriever
from predcouncil.engines.ollama import ollama_council
from predcouncil.ontology import load_glossary
from predcouncil.ontology.exam import exam_for
from predcouncil.schemas.answer import Cell
from predcouncil.schemas.calibration import LabelScaling
from predcouncil.schemas.council import Member


def compare(what: str, theirs: Sequence[Cell], ours: Sequence[Cell]) -> None:
    """Cells that neither engine addresses agree for free, so the others are also counted alone."""
    if not ours:
        return
    pairs = [(a.score, b.score) for a, b in zip(theirs, ours, strict=True)]
    print(f"{what}, as (Ollama, transformers): {pairs}")
    signs = np.sign([[cell.score or 0 for cell in cells] for cells in (theirs, ours)])
    same, addressed = signs[0] == signs[1], signs.any(axis=0)
    print(
        f"{same.sum()} of {len(same)} cells agree in sign ({same.mean():.0%}), and "
        f"{same[addressed].sum()} of the {addressed.sum()} that either engine scores. "
        f"{(signs[0] * signs[1] < 0).sum()} have opposite signs."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the model's name in Ollama")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B", help="the same model for transformers")
    parser.add_argument("--paper", default="Friston2009")
    parser.add_argument("--factors", type=int, help="only the first N")
    parser.add_argument("--cases", type=int, default=0, help="also N exam cases, spread over the exam")
    parser.add_argument("--uncalibrated", action="store_true", help="skip the 160 questions of calibration")
    options = parser.parse_args()

    council, glossary, source = ollama_council(options.name), load_glossary(), paper(options.paper)
    factors = glossary.factors[: options.factors]
    found = PassageRetriever(council.retriever)(source, factors) if factors else []
    shortlists = {factor.number: each for factor, each in zip(factors, found, strict=True)}
    exam, scaling = exam_for(), LabelScaling() if options.uncalibrated else None
    cases = [exam.cases[n] for n in np.linspace(0, len(exam.cases) - 1, options.cases, dtype=int)]
    examined, mapped = [], []
    for member in (council.members[0], Member(name="transformers", model=options.model)):
        start, scorer = time.perf_counter(), MemberScorer(member)
        examined.append([scorer.examine(case, ExamConfig(exam.contexts, scaling=scaling)) for case in cases])
        answers = scorer.score(ScoringInputs(source, glossary, shortlists, scaling), factors)
        mapped.append([cell for answer in answers for cell in answer.cells])
        print(f"{member.name}: {time.perf_counter() - start:.0f} s", flush=True)
    compare(f"Exam cases labelled {', '.join(case.label for case in cases)}", *examined)
    compare(f"{options.paper} on {len(factors)} factors", *mapped)


if __name__ == "__main__":
    main()
