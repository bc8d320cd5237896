"""The plan of a map.

for each member:   sit the exam
for each paper:    read it, retrieve passages for each factor, describe the figures among them,
                   and have each member score it
"""

from collections.abc import Iterator

from predcouncil.actors.graph import Plan, Work
from predcouncil.pipelines.literature.exam import Examination
from predcouncil.pipelines.literature.figures import FigureTasks
from predcouncil.pipelines.literature.papers import Papers
from predcouncil.pipelines.literature.scoring import ScoringTasks
from predcouncil.schemas.paper import Paper
from predcouncil.store.studies import SCORE


def map_plan(papers: Papers, figures: FigureTasks, scoring: ScoringTasks, exam: Examination) -> Work:
    def map_study(study: str, reading: Work) -> Plan:
        yield reading
        if not (paper := papers.admit(study)):
            return
        scoring.reserve(study, figures.save(study, paper))
        yield scoring.retrieval(study, paper)
        yield figures.tasks(study, paper, scoring.figures_shown(paper))
        scores = scoring.tasks(study, figures.save(study, paper))
        # Scoring takes longest, and its queue should hold no papers in memory.
        del paper
        yield scores

    return [exam.tasks(), [map_study(*each) for each in _readings(papers)]]


def read_plan(papers: Papers, figures: FigureTasks, scoring: ScoringTasks | None, *, outdated: bool) -> Work:
    """Nothing is scored. In a map's folder, `scoring` records what the next `map` will owe."""

    def save(study: str, paper: Paper) -> None:
        described = figures.save(study, paper)
        # The scores of an earlier method stay on show until `map` replaces them all.
        if scoring and not (outdated and papers.store.slots(study, SCORE)):
            scoring.reserve(study, described)

    def read_study(study: str, reading: Work) -> Plan:
        yield reading
        if paper := papers.admit(study):
            save(study, paper)
            yield figures.tasks(study, paper, [figure.label for figure in paper.figures])
            save(study, paper)

    return [read_study(*each) for each in _readings(papers)]


def _readings(papers: Papers) -> Iterator[tuple[str, Work]]:
    """What each study waits for.

    Files are read side by side, but a new one also waits for those before it. So the first of two files with
    the same text names the study, whichever reader is faster.
    """

    def wait_for(*work: Work) -> Plan:
        yield work

    earlier: Work = ()
    for study in papers.studies:
        if task := papers.read_tasks.get(study):
            yield study, (earlier := wait_for(task, earlier))
        else:
            yield study, ()
