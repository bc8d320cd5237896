"""Papers to cells: retrieve for each factor, then have each member score."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.placement import Needs
from predcouncil.actors.work import Batch, Role
from predcouncil.agents.scorer.member import MemberScorer, ScoringInputs
from predcouncil.agents.scorer.rate import unread
from predcouncil.agents.scorer.retrieval import PassageRetriever
from predcouncil.engines.architectures import require_chat_model
from predcouncil.pipelines.literature.examining import scaling_key
from predcouncil.pipelines.literature.method import member_key
from predcouncil.pipelines.shared.roles import model_role
from predcouncil.schemas.answer import Shortlist
from predcouncil.schemas.calibration import LabelScaling
from predcouncil.schemas.council import Council, Member
from predcouncil.schemas.glossary import Factor, Glossary
from predcouncil.schemas.literature import METHOD
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import digest
from predcouncil.store import studies
from predcouncil.store.database import Fault
from predcouncil.store.studies import RETRIEVE, SCORE, WHOLE_PAPER


def scorer_role(member: Member, after: Sequence[Role] = ()) -> Role:
    role = model_role(member.name, MemberScorer, member, after)

    def needs() -> Needs:
        require_chat_model(member)
        return role.needs()

    return replace(role, needs=needs)


def retriever_role(council: Council, after: Sequence[Role]) -> Role | None:
    """A council that only deliberates reads whole papers, and needs none."""
    return model_role("retrieval", PassageRetriever, council.retriever, after) if council.retrieves else None


class ScoreFlow:
    """Works out what each member owes for a paper, and submits what is missing."""

    def __init__(
        self,
        coordinator: Coordinator,
        glossary: Glossary,
        council: Council,
        retriever: Role | None = None,
        after: Sequence[Role] = (),
    ) -> None:
        self.coordinator, self.store = coordinator, coordinator.store
        self.glossary, self.retriever = glossary, retriever
        self.scorers = {member: scorer_role(member, after) for member in council.members}
        self._members = {member: member_key(member) for member in council.members}
        self._glossary = digest(glossary.model_dump(exclude={"name", "title"}))
        searched = {"name", "definition", "claim", "opposite"}
        self._queries = {
            factor: digest(factor.model_dump(include=searched), council.retriever.identity, METHOD)
            for factor in glossary.factors
            if council.retrieves
        }
        self._factors = {
            factor: digest(factor.number, factor.evidence, glossary.scope(factor), glossary.contexts)
            for factor in self._queries
        }

    def retrieve(self, study: str, paper: Paper, then: Callable[[set[str]], None]) -> None:
        """Find each factor's passages, and call `then` with the labels of the figures that will be shown."""
        searches = self._searches(paper)

        def finish() -> None:
            reads_all = any(member.protocol == "deliberate" for member in self.scorers)
            shown = [self._figures_shown(paper, key) for key in searches.values()]
            then({figure.label for figure in paper.figures} if reads_all else set().union(*shown))

        if self.retriever:
            units = {key: factor for factor, key in searches.items()}
            self.coordinator.submit(Batch(self.retriever, units, partial(self._paper, study), then=finish))
        else:
            finish()

    def reserve(self, study: str, paper: Paper) -> dict[Member, dict[str, Factor | None]]:
        """Point the study's slots at the keys that it now needs. Returns each member's."""
        searches = self._searches(paper)
        descriptions = {figure.label: figure.description for figure in paper.figures if figure.description}
        whole = digest(paper.passages, paper.type, paper.title, descriptions, self._glossary)
        parts = {}
        for factor, key in searches.items():
            shown = self._figures_shown(paper, key) & descriptions.keys() if descriptions else ()
            seen = {label: descriptions[label] for label in shown}
            parts[factor] = digest(key, self._factors[factor], paper.type, seen)
        units: dict[Member, dict[str, Factor | None]] = {
            member: {digest(SCORE, key, part): factor for factor, part in parts.items()}
            if member.protocol == "rate"
            else {digest(SCORE, key, whole): None}
            for member, key in self._members.items()
        }
        slots = {
            (member.name, factor.code if factor else WHOLE_PAPER): key
            for member, owed in units.items()
            for key, factor in owed.items()
        }
        self.store.set_slots(study, RETRIEVE, {("", factor.code): key for factor, key in searches.items()})
        self.store.set_slots(study, SCORE, slots)
        return units

    def submit(self, study: str, paper: Paper) -> None:
        """Have each member score a paper whose passages have been retrieved."""
        searches = self._searches(paper)
        lost = {factor: fault for factor, key in searches.items() if (fault := self.store.fault(key))}
        for member, units in self.reserve(study, paper).items():
            for key, factor in units.items():
                if factor in lost:
                    self.store.save(key, Fault(f"retrieval failed: {lost[factor].cause}", lasting=False))
                elif factor and not self.store.has(key) and not self._passages(searches[factor]):
                    # With nothing to read, no model need be loaded.
                    self.store.save(key, unread(self.glossary, factor))
            owed = {key: factor for key, factor in units.items() if factor not in lost}
            shared = partial(self._inputs, study, member, searches)
            self.coordinator.submit(Batch(self.scorers[member], owed, shared))

    def _searches(self, paper: Paper) -> dict[Factor, str]:
        text = digest(paper.title, paper.passages)
        return {factor: digest(RETRIEVE, text, query) for factor, query in self._queries.items()}

    def _passages(self, search: str) -> set[int]:
        shortlist = self.store.result(search, Shortlist)
        return {each.passage for each in shortlist.passages} if shortlist else set()

    def _figures_shown(self, paper: Paper, search: str) -> set[str]:
        ids = self._passages(search) if paper.figures else ()
        return {passage.figure for passage in paper.passages if passage.figure and passage.id in ids}

    def _paper(self, study: str) -> Paper:
        paper = studies.load_paper(self.store, study)
        assert paper, "a paper is stored before it is scored"
        return paper

    def _inputs(self, study: str, member: Member, searches: dict[Factor, str]) -> ScoringInputs:
        found = {factor.number: self.store.result(key, Shortlist) for factor, key in searches.items()}
        shortlists = {number: each for number, each in found.items() if each}
        scaling = self.store.result(scaling_key(member), LabelScaling)
        return ScoringInputs(self._paper(study), self.glossary, shortlists, scaling)
