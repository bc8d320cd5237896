"""Papers to cells: retrieve for each factor, then have each member score."""

from collections.abc import Sequence
from functools import partial

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.work import Batch, Role
from predcouncil.agents.scorer import deliberate, rate, retrieval
from predcouncil.agents.scorer.member import Dossier, Scorer
from predcouncil.pipelines.shared.roles import model_role
from predcouncil.schemas.answer import Shortlist
from predcouncil.schemas.council import Council, Member
from predcouncil.schemas.glossary import Factor, Glossary
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import digest
from predcouncil.store import studies
from predcouncil.store.database import Fault
from predcouncil.store.studies import RETRIEVE, SCORE, WHOLE_PAPER

_METHODS = {
    "rate": (rate.PROMPTS, retrieval.RULES + rate.RULES),
    "deliberate": (deliberate.PROMPTS, deliberate.RULES),
}


def methods(council: Council) -> tuple[dict[str, str], tuple[str, ...]]:
    """The prompts and rules of the protocols that a council uses."""
    used = dict.fromkeys(member.protocol for member in council.members)
    prompts = {f"{name}: {part}": text for name in used for part, text in _METHODS[name][0].items()}
    return prompts, tuple(f"Under {name}: {rule}" for name in used for rule in _METHODS[name][1])


def member_key(member: Member) -> str:
    return digest(member.identity, _METHODS[member.protocol])


def scorer_role(member: Member, after: Sequence[Role] = ()) -> Role:
    return model_role(member.name, Scorer, member, after)


class ScoreFlow:
    """Works out what each member owes for a paper, and submits what is missing."""

    def __init__(
        self, coordinator: Coordinator, glossary: Glossary, council: Council, after: Sequence[Role]
    ) -> None:
        self.coordinator, self.store = coordinator, coordinator.store
        self.glossary = glossary
        self.raters = [member for member in council.members if member.protocol == "rate"]
        self.retriever = model_role("retrieval", retrieval.Retriever, council.retriever, after)
        self.scorers = {
            member: scorer_role(member, [*after, self.retriever] if member in self.raters else after)
            for member in council.members
        }
        self.roles = [*([self.retriever] if self.raters else []), *self.scorers.values()]
        self._members = {member: member_key(member) for member in council.members}
        self._glossary = digest(glossary.model_dump(exclude={"name", "title"}))
        # Under `rate`, nothing but these parts of a factor reaches a model.
        asked = {"number", "claim", "opposite", "evidence"}
        self._factors = {
            factor: digest(
                factor.model_dump(include=asked),
                glossary.scope(factor),
                glossary.contexts,
                council.retriever.identity,
                retrieval.RULES,
            )
            for factor in glossary.factors
        }

    def reserve(
        self, study: str, paper: Paper
    ) -> tuple[dict[Factor, str], dict[Member, dict[str, Factor | None]]]:
        """Point the study's slots at the keys that it now needs. Returns retrieval's and each member's."""
        text = digest(paper.passages, paper.type)
        whole = digest(text, paper.title, [figure.description for figure in paper.figures])
        searches = {
            factor: digest(RETRIEVE, text, key) for factor, key in self._factors.items() if self.raters
        }
        units: dict[Member, dict[str, Factor | None]] = {
            member: {digest(SCORE, whole, key, part): factor for factor, part in self._factors.items()}
            if member.protocol == "rate"
            else {digest(SCORE, whole, key, self._glossary): None}
            for member, key in self._members.items()
        }
        slots = {
            (member.name, factor.code if factor else WHOLE_PAPER): key
            for member, owed in units.items()
            for key, factor in owed.items()
        }
        self.store.set_slots(study, RETRIEVE, {("", factor.code): key for factor, key in searches.items()})
        self.store.set_slots(study, SCORE, slots)
        return searches, units

    def submit(self, study: str, paper: Paper) -> None:
        searches, units = self.reserve(study, paper)

        def score(members: Sequence[Member]) -> None:
            lost = {factor: fault for factor, key in searches.items() if (fault := self.store.fault(key))}
            for member in members:
                owed = dict(units[member])
                for key, factor in units[member].items() if lost else ():
                    if factor in lost:
                        self.store.save(key, Fault(f"retrieval failed: {lost[factor].cause}", lasting=False))
                        del owed[key]
                shared = partial(self._dossier, study, searches if member in self.raters else {})
                self.coordinator.submit(Batch(self.scorers[member], owed, shared))

        score([member for member in units if member not in self.raters])
        self.coordinator.submit(
            Batch(
                self.retriever,
                {key: factor for factor, key in searches.items()},
                shared=lambda: (self._paper(study), self.glossary),
                then=partial(score, self.raters),
            )
        )

    def _paper(self, study: str) -> Paper:
        paper = studies.load_paper(self.store, study)
        assert paper, "a paper is stored before it is scored"
        return paper

    def _dossier(self, study: str, searches: dict[Factor, str]) -> Dossier:
        found = {factor.number: self.store.result(key, Shortlist) for factor, key in searches.items()}
        return Dossier(self._paper(study), self.glossary, {n: each for n, each in found.items() if each})
