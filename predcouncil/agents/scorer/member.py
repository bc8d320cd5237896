"""The worker for one council member. It scores papers, and labelled exam cases by the same code."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from predcouncil.agents.scorer.deliberate import deliberate
from predcouncil.agents.scorer.judge import Judge
from predcouncil.agents.scorer.prompts import NEGATION
from predcouncil.agents.scorer.rate import rate
from predcouncil.agents.scorer.scaling import fit_scaling
from predcouncil.agents.scorer.validation import Validator
from predcouncil.engines.registry import load_engine
from predcouncil.ontology.exam import calibration_cases
from predcouncil.schemas.answer import Answer, Cell, Retrieved, Shortlist
from predcouncil.schemas.calibration import LabelScaling
from predcouncil.schemas.cases import LabelledCase
from predcouncil.schemas.council import Member
from predcouncil.schemas.glossary import Context, Factor, Glossary, Hypothesis
from predcouncil.schemas.paper import Paper, Passage
from predcouncil.schemas.record import Record


class ScoringInputs(NamedTuple):
    """The inputs that a paper's units share. Each unit is a factor, or None for the whole glossary."""

    paper: Paper
    glossary: Glossary
    shortlists: dict[int, Shortlist]
    # The member's calibration, if the map has it yet. Otherwise the worker fits it.
    scaling: LabelScaling | None = None


class ExamConfig(NamedTuple):
    """The inputs that a batch of exam cases shares."""

    contexts: tuple[Context, ...]
    reverse: bool = False
    scaling: LabelScaling | None = None


class MemberScorer:
    def __init__(self, member: Member) -> None:
        self.member = member
        self.engine = load_engine(member)

    def __call__(
        self,
        shared: ScoringInputs | ExamConfig | None,
        units: Sequence[Factor | LabelledCase | Literal["calibrate"] | None],
    ) -> Sequence[Record]:
        if shared is None:
            return [self.scaling]
        if isinstance(shared, ExamConfig):
            return [self.examine(case, shared) for case in units if isinstance(case, LabelledCase)]
        return self.score(shared, [factor for factor in units if isinstance(factor, Factor)])

    @cached_property
    def scaling(self) -> LabelScaling:
        if not self.member.needs_calibration:
            return LabelScaling()
        return fit_scaling(Judge(self.engine), calibration_cases())

    def score(
        self, inputs: ScoringInputs, factors: Sequence[Factor], *, reverse: bool = False
    ) -> list[Answer]:
        paper, glossary, shortlists, scaling = inputs
        validator = Validator(glossary)
        if self.member.protocol == "deliberate":
            answer = deliberate(self.engine, self.member, paper, glossary)
            return [validator.check(answer, glossary.factors, paper)]
        tasks = {factor: shortlists[factor.number] for factor in factors}
        answers = rate(Judge(self.engine, scaling or self.scaling), paper, glossary, tasks, reverse=reverse)
        return [
            validator.check(answer, [factor], paper) for answer, factor in zip(answers, factors, strict=True)
        ]

    def examine(self, case: LabelledCase, config: ExamConfig) -> Cell:
        """Score the evidence as a paper of one passage, which retrieval is taken to have found."""
        factor = Factor(
            number=1,
            name="Claim",
            hypothesis="H1",
            claim=case.claim,
            opposite=case.opposite or NEGATION.format(claim=case.claim),
        )
        glossary = Glossary(
            name="case",
            contexts=config.contexts if case.context else (),
            hypotheses=(Hypothesis(id="H1", name="Claims"),),
            factors=(factor,),
        )
        passage = Passage(id=1, section="Main text", page=None, text=case.evidence)
        paper = Paper(source="", title="Untitled", passages=(passage,))
        # As one span, so that no time goes on choosing a quote.
        found = Shortlist(passages=(Retrieved(passage=1, relevance=1, sentences=((0, len(case.evidence)),)),))
        inputs = ScoringInputs(paper, glossary, {1: found}, config.scaling)
        [answer] = self.score(inputs, [factor], reverse=config.reverse)
        return next(cell for cell in answer.cells if case.context in (None, cell.context))
