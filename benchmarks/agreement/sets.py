"""The four labelled sets, each as maps to make and the answers to expect."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from agreement.corpus import abstract_markdown, data_folder, paper_file, scifact
from agreement.trials import effect_statements, trial_prompts

from predcouncil.agents.scorer.prompts import NEGATION
from predcouncil.ontology import load_glossary
from predcouncil.schemas.glossary import Factor, Glossary, Hypothesis

FIELDS = Path(__file__).parent / "fields"
DEVELOPMENT_STUDIES = (
    "Garret2020", "Hertag2020", "Kiebel2008", "Mikulasch2023", "Nejad2025", "Westerberg&Xiong2025",
)  # fmt: skip
UNRELATED = ("Jordan2025", "Lu2024", "SanchezVallet2013")


class Job(NamedTuple):
    """One map. `papers` holds each file's content by its name."""

    name: str
    glossary: Glossary
    papers: dict[str, bytes]


class LabelledSet(NamedTuple):
    jobs: list[Job]
    # A row for each study and factor, with its `label`.
    answers: pd.DataFrame


def expert() -> LabelledSet:
    """The label is the expert's score, and is missing where they gave none."""
    job = Job("hpc-36", load_glossary("hpc-36"), dict(map(paper_file, DEVELOPMENT_STUDIES + UNRELATED)))
    rows = published_scores("expert-scored/experts.csv").query("model == 'hexp02'")
    pairs = pd.MultiIndex.from_product([DEVELOPMENT_STUDIES, range(1, 37)], names=["study", "factor"])
    scores = rows.groupby(["study", "factor"]).score.mean().reindex(pairs)
    return LabelledSet([job], scores.rename("label").reset_index())


def published_scores(file: str) -> pd.DataFrame:
    """A table in the layout of Nejat et al., as a row for each score in scope."""
    table = pd.read_csv(data_folder() / file).rename(columns={"study_name": "study", "agent_": "model"})
    cells = table.filter(regex=r"^[LG]O-F\d+$").columns.difference(["GO-F04", "GO-F05"])
    rows = table.melt(["study", "model"], cells, "cell", "score").dropna()
    return rows.assign(factor=rows.cell.str[-2:].astype(int))


def fields(half: str) -> LabelledSet:
    answers = pd.read_csv(FIELDS / "answers.csv").rename(columns={"paper": "study"})
    answers = answers[answers.half == half]
    jobs = [
        Job(name, load_glossary(FIELDS / f"{name}.csv"), dict(map(paper_file, rows.study.unique())))
        for name, rows in answers.groupby("glossary")
    ]
    return LabelledSet(jobs, answers[["study", "factor", "label"]])


def abstracts(half: str, count: int) -> LabelledSet:
    """Each SciFact abstract is a paper, and its claims are its glossary."""
    jobs, rows = [], []
    for place, (title, claims) in enumerate(list(scifact(half).groupby("title", sort=False))[:count]):
        study, claims = f"abstract-{place}", claims.drop_duplicates("claim")
        text = abstract_markdown(title, claims.evidence.iloc[0])
        statements = [(claim, claim, NEGATION.format(claim=claim)) for claim in claims.claim]
        jobs.append(Job(study, _glossary(study, statements), {f"{study}.md": text.encode()}))
        rows += [(study, number, label) for number, label in enumerate(claims.label, start=1)]
    return LabelledSet(jobs, pd.DataFrame(rows, columns=["study", "factor", "label"]))


def trials(split: str, count: int) -> LabelledSet:
    """A prompt gives two factors: that the treatment increases the outcome, then that it decreases it."""
    prompts, jobs, rows = trial_prompts(data_folder(), split), [], []
    for study in prompts.paper.drop_duplicates().sample(count, random_state=0):
        own = list(prompts[prompts.paper == study].itertuples())
        jobs.append(Job(study, _glossary(study, list(_effects(own))), dict([paper_file(study)])))
        rows += [(study, 2 * place + 1, prompt.direction) for place, prompt in enumerate(own)]
    return LabelledSet(jobs, pd.DataFrame(rows, columns=["study", "factor", "label"]))


def _effects(prompts: list) -> Iterator[tuple[str, str, str]]:
    for prompt in prompts:
        for direction in (1, -1):
            yield prompt.Outcome.strip(), *effect_statements(prompt, direction)


def _glossary(name: str, statements: list[tuple[str, str, str]]) -> Glossary:
    factors = [
        Factor(number=number, name=f"{topic} ({number})", hypothesis="H", claim=claim, opposite=opposite)
        for number, (topic, claim, opposite) in enumerate(statements, start=1)
    ]
    return Glossary(name=name, hypotheses=[Hypothesis(id="H", name="Claims")], factors=factors)
