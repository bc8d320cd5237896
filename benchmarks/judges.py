"""How well a council agrees with labelled answers, on whole papers.

Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/judges.py DIR [SET ...] [--council NAME] [--figures]
A run that is stopped resumes.
"""

import argparse
import json
import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
import yaml
from agreement import measures, sets
from agreement.sets import Job

import predcouncil
from predcouncil.agents.reader.read import read_paper
from predcouncil.agents.scorer.member import MemberScorer, ScoringInputs
from predcouncil.agents.scorer.retrieval import PassageRetriever
from predcouncil.councils import load_council
from predcouncil.schemas.council import Member

ABSTRACTS, TRIALS = 60, 8


def mapped(jobs: list[Job], options: argparse.Namespace, folder: Path) -> pd.DataFrame:
    """Each job's cells, by `map`."""
    tables = []
    for job in jobs:
        papers, glossary = folder / job.name / "input", folder / job.name / "glossary.yaml"
        papers.mkdir(parents=True, exist_ok=True)
        for name, content in job.papers.items():
            (papers / name).write_bytes(content)
        glossary.write_text(yaml.safe_dump(job.glossary.model_dump(mode="json")))
        out = folder / job.name / "map"
        result = predcouncil.map_papers(
            papers, out, council=options.council, ontology=glossary, figures=options.figures
        )
        assert not result.failures, result.failures
        tables.append(pd.read_csv(out / "scores.csv"))
    return pd.concat(tables)


def scored(jobs: list[Job], options: argparse.Namespace, folder: Path) -> pd.DataFrame:
    """By a map's reader, retriever and scorers, called directly.

    Here each paper has a glossary of its own, and a map for each would load the models anew.
    """
    if not (file := folder / "scores.csv").exists():
        chosen = load_council(options.council)
        retriever, inputs = PassageRetriever(chosen.retriever), {}
        for job in jobs:
            [(name, content)] = job.papers.items()
            paper, factors = read_paper(name, content, render=False).paper, job.glossary.factors
            found = dict(zip([factor.number for factor in factors], retriever(paper, factors), strict=True))
            inputs[job.name] = ScoringInputs(paper, job.glossary, found)
        workers = min(len(chosen.members), os.cpu_count())
        with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
            tables = list(pool.map(partial(_member_cells, inputs, os.cpu_count() // workers), chosen.members))
        folder.mkdir(parents=True, exist_ok=True)
        pd.concat(tables).to_csv(file, index=False)
    return pd.read_csv(file)


def _member_cells(inputs: dict[str, ScoringInputs], threads: int, member: Member) -> pd.DataFrame:
    import torch

    torch.set_num_threads(threads)
    scorer = MemberScorer(member)
    rows = [
        (study, member.name, cell.factor, cell.score)
        for study, each in inputs.items()
        for answer in scorer.score(each, each.glossary.factors)
        for cell in answer.cells
    ]
    return pd.DataFrame(rows, columns=["study", "model", "factor", "score"])


SETS = {
    "expert": (sets.expert, mapped, measures.expert),
    "fields-development": (partial(sets.fields, "development"), mapped, measures.fields),
    "fields-unseen": (partial(sets.fields, "unseen"), mapped, measures.fields),
    "scifact": (partial(sets.abstracts, "unseen", ABSTRACTS), scored, measures.abstracts),
    "evidence-inference": (partial(sets.trials, "test", TRIALS), scored, measures.trials),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=list(SETS), help=f"Any of {', '.join(SETS)}.")
    parser.add_argument("--council", default="light")
    parser.add_argument("--figures", action="store_true", help="Have the vision model describe figures.")
    options = parser.parse_args()
    for name in options.sets:
        load, score, measure = SETS[name]
        (jobs, answers), start = load(), time.perf_counter()
        cells = score(jobs, options, options.folder / name)
        papers = sum(len(job.papers) for job in jobs)
        print(f"\n{name}: {papers} papers in {time.perf_counter() - start:.0f} s")
        print(measure(cells, answers).to_string(float_format="{:.3g}".format), flush=True)
        if name == "expert":
            metrics = json.loads((options.folder / name / jobs[0].name / "map/metrics.json").read_text())
            distances = pd.Series(metrics["distances"]["mean"], dtype=float).sort_values(ascending=False)
            print(measures.landmarks(cells), f"Mean distance to the others:\n{distances.round(3)}", sep="\n")


if __name__ == "__main__":
    main()
