"""One council member at work: on a paper, or on labelled cases that take the same path."""

from collections.abc import Sequence
from typing import NamedTuple

from predcouncil.agents.scorer.contexts import ContextFinder
from predcouncil.agents.scorer.deliberate import deliberate
from predcouncil.agents.scorer.judge import NEGATION, Judge
from predcouncil.agents.scorer.rate import Task, rate
from predcouncil.agents.scorer.validation import Validator
from predcouncil.engines import load_engine
from predcouncil.schemas.answer import Answer, Cell, Excerpt, Shortlist
from predcouncil.schemas.cases import LabelledCase
from predcouncil.schemas.council import Member
from predcouncil.schemas.glossary import Context, Factor, Glossary, Hypothesis
from predcouncil.schemas.paper import Paper, Passage


class Dossier(NamedTuple):
    """What a paper's units share. Each unit is a factor, or None for the whole glossary."""

    paper: Paper
    glossary: Glossary
    shortlists: dict[int, Shortlist]


class Sitting(NamedTuple):
    """What labelled cases share."""

    contexts: tuple[Context, ...]
    reverse: bool = False


class Scorer:
    def __init__(self, member: Member) -> None:
        self.member = member
        self.engine = load_engine(member)

    def __call__(
        self, shared: Dossier | Sitting, units: Sequence[Factor | LabelledCase | None]
    ) -> list[Answer] | list[Cell]:
        if isinstance(shared, Sitting):
            return [self.examine(case, shared) for case in units if isinstance(case, LabelledCase)]
        return self.score(shared, [factor for factor in units if isinstance(factor, Factor)])

    def score(self, dossier: Dossier, factors: Sequence[Factor], *, reverse: bool = False) -> list[Answer]:
        paper, glossary, shortlists = dossier
        validator = Validator(glossary)
        if self.member.protocol == "deliberate":
            return [
                validator.check(
                    deliberate(self.engine, self.member, paper, glossary), glossary.factors, paper
                )
            ]
        judge = Judge(self.engine, self.member.correction, reverse)
        answers = rate(
            judge, paper, glossary, [Task(factor, shortlists[factor.number]) for factor in factors]
        )
        return [
            validator.check(answer, [factor], paper) for answer, factor in zip(answers, factors, strict=True)
        ]

    def examine(self, case: LabelledCase, sitting: Sitting) -> Cell:
        """Score the evidence as a paper of one passage, which retrieval is taken to have found."""
        contexts = sitting.contexts if case.context else ()
        factor = Factor(
            number=1,
            name="Claim",
            hypothesis="H1",
            claim=case.claim,
            opposite=case.opposite or NEGATION.format(claim=case.claim),
        )
        glossary = Glossary(
            name="case",
            contexts=contexts,
            hypotheses=(Hypothesis(id="H1", name="Claims"),),
            factors=(factor,),
        )
        paper = Paper(
            source="", title="Evidence", passages=(Passage(id=1, section="", page=None, text=case.evidence),)
        )
        about = ContextFinder(contexts, case.evidence).named_in(case.evidence)
        found = Shortlist(
            raised=True, excerpts=(Excerpt(passage=1, start=0, end=len(case.evidence), contexts=about),)
        )
        [answer] = self.score(Dossier(paper, glossary, {1: found}), [factor], reverse=sitting.reverse)
        return next(cell for cell in answer.cells if case.context in (None, cell.context))
