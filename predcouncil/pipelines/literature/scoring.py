"""The tasks that turn a paper into cells: retrieval for each factor, and each member's scoring."""

from collections.abc import Sequence
from functools import partial

from predcouncil.actors.graph import AnyTask, Task
from predcouncil.actors.roles import Retriever, Scorer
from predcouncil.agents.scorer.member import ScoringInputs
from predcouncil.agents.scorer.rate import not_addressed_answer
from predcouncil.pipelines.literature.exam import calibration_tasks, scaling_key
from predcouncil.pipelines.literature.method import member_key
from predcouncil.schemas.answer import Shortlist
from predcouncil.schemas.calibration import LabelScaling
from predcouncil.schemas.council import Council, Member
from predcouncil.schemas.glossary import Factor, Glossary
from predcouncil.schemas.literature import METHOD
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import digest
from predcouncil.store.database import Store
from predcouncil.store.studies import RETRIEVE, SCORE, WHOLE_PAPER, load_paper


class ScoringTasks:
    def __init__(self, store: Store, glossary: Glossary, council: Council) -> None:
        self.store, self.glossary = store, glossary
        self.retriever, self.scorers = Retriever(council.retriever), list(map(Scorer, council.members))
        self._members = {scorer: member_key(scorer.model) for scorer in self.scorers}
        self._calibrations = {scorer: calibration_tasks(scorer) for scorer in self.scorers}
        self._glossary = digest(glossary.model_dump(exclude={"name", "title"}))
        searched = {"name", "definition", "claim", "opposite"}
        # A council that only deliberates reads whole papers, and searches for nothing.
        self._queries = {
            factor: digest(factor.model_dump(include=searched), council.retriever.identity, METHOD)
            for factor in glossary.factors
            if council.retrieves
        }
        self._factors = {
            factor: digest(factor.number, factor.evidence, glossary.scope(factor), glossary.contexts)
            for factor in self._queries
        }

    def retrieval(self, study: str, paper: Paper) -> list[Task[Paper, Factor, Shortlist]]:
        payload = partial(self._paper, study)
        return [Task(self.retriever, key, factor, payload) for factor, key in self._searches(paper).items()]

    def figures_shown(self, paper: Paper) -> set[str]:
        """The labels of the figures that some member will see, once the passages have been retrieved."""
        if any(scorer.model.protocol == "deliberate" for scorer in self.scorers):
            return {figure.label for figure in paper.figures}
        return {label for key in self._searches(paper).values() for label in self._figures_in(paper, key)}

    def reserve(self, study: str, paper: Paper) -> dict[Scorer, dict[str, Factor | None]]:
        """Point the study's slots at the keys that it now needs. Returns each member's."""
        searches = self._searches(paper)
        descriptions = {figure.label: figure.description for figure in paper.figures if figure.description}
        whole = digest(paper.passages, paper.type, paper.title, descriptions, self._glossary)
        parts = {}
        for factor, key in searches.items():
            shown = self._figures_in(paper, key) & descriptions.keys() if descriptions else ()
            seen = {label: descriptions[label] for label in shown}
            parts[factor] = digest(key, self._factors[factor], paper.type, seen)
        owed: dict[Scorer, dict[str, Factor | None]] = {
            scorer: {digest(SCORE, key, part): factor for factor, part in parts.items()}
            if scorer.model.protocol == "rate"
            else {digest(SCORE, key, whole): None}
            for scorer, key in self._members.items()
        }
        slots = {
            (scorer.name, factor.code if factor else WHOLE_PAPER): key
            for scorer, own in owed.items()
            for key, factor in own.items()
        }
        self.store.set_slots(study, RETRIEVE, {("", factor.code): key for factor, key in searches.items()})
        self.store.set_slots(study, SCORE, slots)
        return owed

    def tasks(self, study: str, paper: Paper) -> list[AnyTask]:
        """Those that are missing, for a paper whose passages have been retrieved."""
        searches = {task.item: task for task in self.retrieval(study, paper)}
        keys, tasks = [(factor.number, task.key) for factor, task in searches.items()], []
        for scorer, owed in self.reserve(study, paper).items():
            payload = partial(self._inputs, study, scorer.model, keys)
            for key, factor in owed.items():
                if self.store.has(key):
                    continue
                if factor and self._passages(searches[factor].key) == set():
                    # With nothing to read, no model need be loaded.
                    self.store.save(key, not_addressed_answer(self.glossary, factor))
                else:
                    inputs = [searches[factor], *self._calibrations[scorer]] if factor else ()
                    tasks.append(Task(scorer, key, factor, payload, inputs))
        return tasks

    def _searches(self, paper: Paper) -> dict[Factor, str]:
        text = digest(paper.title, paper.passages)
        return {factor: digest(RETRIEVE, text, query) for factor, query in self._queries.items()}

    def _passages(self, search: str) -> set[int] | None:
        """None if the search has failed, or is still to come."""
        shortlist = self.store.result(search, Shortlist)
        return {each.passage for each in shortlist.passages} if shortlist else None

    def _figures_in(self, paper: Paper, search: str) -> set[str]:
        ids = (paper.figures and self._passages(search)) or ()
        return {passage.figure for passage in paper.passages if passage.figure and passage.id in ids}

    def _paper(self, study: str, _factors: object = None) -> Paper:
        paper = load_paper(self.store, study)
        assert paper, "a paper is stored before it is scored"
        return paper

    def _inputs(
        self, study: str, member: Member, searches: Sequence[tuple[int, str]], _factors: object
    ) -> ScoringInputs:
        shortlists = {
            number: found for number, key in searches if (found := self.store.result(key, Shortlist))
        }
        scaling = self.store.result(scaling_key(member), LabelScaling)
        return ScoringInputs(self._paper(study), self.glossary, shortlists, scaling)
