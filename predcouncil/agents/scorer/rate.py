"""The `rate` protocol: score cells from a model's label probabilities, without generating text."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from predcouncil.agents.scorer.evidence import quote_passage, reports_result
from predcouncil.agents.scorer.findings import (
    ABSTRACT_WEIGHT,
    CONTEXT_THRESHOLD,
    RANK_DISCOUNT,
    PassageFinding,
    read_passages,
)
from predcouncil.agents.scorer.judge import TAKES_SIDE, Judge, StatementPair
from predcouncil.agents.scorer.prompts import PassagePrompts
from predcouncil.agents.scorer.quotes import QuoteSelector
from predcouncil.schemas.answer import Answer, Cell, Distribution, OtherEvidence, Shortlist
from predcouncil.schemas.glossary import Factor, Glossary
from predcouncil.schemas.paper import Paper

# The strength of one, two, and three or more passages that take the score's side.
STRENGTHS = (0.7, 0.9, 1.0)
# It is scaled by this for a quantitative factor, if none of them reports a result.
ARGUMENT_ONLY = 0.6
# A passage this likely to take the losing side is shown as conflicting.
_CONFLICT_THRESHOLD = 0.6
# A score is withdrawn if its quote, read alone, is less likely than this to bear it out.
CONFIRMATION_THRESHOLD = 0.3

RULES = (
    "A member reads each retrieved passage with the paper's title and the section's heading. It is asked "
    "about the claim and the opposite in the same words, and answers yes, no, mentioned or unrelated.",
    "Only the authors' own findings and arguments count. What they cite, hypothesise or set out to test is "
    "kept, marked as mentioned. A reported null result contradicts a claimed effect, and silence does not.",
    f"A passage counts if it takes a side with a probability above {TAKES_SIDE}, given the member's answers "
    "and the paper's relevance. With no such passage the cell is not addressed.",
    f"A passage is about a context if the member gives that a probability above {CONTEXT_THRESHOLD}. "
    "Evidence that is about none is general, and counts for each context that has no evidence of its own.",
    f"A passage of the abstract weighs {ABSTRACT_WEIGHT} times as much as another, and each passage weighs "
    f"{RANK_DISCOUNT} of the one retrieved before it.",
    "The score is the weighted balance of the passages for and against, times a strength: "
    f"{', '.join(map(str, STRENGTHS))} for one, two and more agreeing passages, and × {ARGUMENT_ONLY} for a "
    "quantitative factor that rests on no reported result. A conflicting passage is shown too.",
    "The quote is a sentence of the agreeing passages that the member also finds decisive alone, or else the "
    f"best two. If the member gives it a probability under {CONFIRMATION_THRESHOLD} of bearing the score "
    "out, the score is withdrawn and the quote is kept, marked as unconfirmed.",
)


def rate(
    judge: Judge,
    paper: Paper,
    glossary: Glossary,
    tasks: Mapping[Factor, Shortlist],
    *,
    reverse: bool = False,
) -> list[Answer]:
    """An answer for each factor. `reverse` lists the labels backwards, to measure what their order does."""
    prompts = PassagePrompts(paper, reverse=reverse)
    quote = QuoteSelector(judge, prompts)
    return [
        Answer(
            cells=tuple(_cell(paper, factor, context, findings, quote) for context in glossary.scope(factor))
        )
        for factor, findings in read_passages(judge, prompts, paper, glossary, tasks).items()
    ]


def not_addressed_answer(glossary: Glossary, factor: Factor) -> Answer:
    """The answer, the same for every member, when retrieval found no passage."""
    return Answer(
        cells=tuple(
            Cell(context=context, factor=factor.number, shown=()) for context in glossary.scope(factor)
        )
    )


def _cell(
    paper: Paper,
    factor: Factor,
    context: str,
    findings: Sequence[PassageFinding],
    quote: QuoteSelector,
) -> Cell:
    """Score one cell.

    It is computed for the pair's first statement, so swapping the two only flips the sign.
    """
    usable = [each for each in findings if each.context in (context, None)]
    own = [each for each in usable if each.context and each.probabilities.counts]
    counted = own or [each for each in usable if each.probabilities.counts]
    sign = 1 if StatementPair.of(factor).first == factor.claim else -1
    cell = Cell(
        context=context,
        factor=factor.number,
        distribution=_distribution(counted or usable, sign),
        shown=tuple(sorted({each.passage.id for each in findings})),
        other=_mention(usable),
    )
    if not counted:
        return cell
    balance = fmean(
        [each.probabilities.balance for each in counted],
        [each.weight * each.probabilities.takes_side for each in counted],
    )
    side = int(balance < 0)
    agreeing = [each for each in counted if each.side == side]
    best = quote(sorted(agreeing, key=lambda each: -each.weight * each.probabilities[side]))
    if best.support < CONFIRMATION_THRESHOLD:
        doubted = OtherEvidence(role="unconfirmed", evidence=best.evidence)
        return cell.model_copy(update={"other": (doubted, *cell.other)})
    strength = STRENGTHS[min(len(agreeing), len(STRENGTHS)) - 1]
    if factor.evidence == "quantitative" and not any(reports_result(paper, one.passage) for one in agreeing):
        strength *= ARGUMENT_ONLY
    opposing = max(counted, key=lambda each: each.probabilities[1 - side])
    conflicts = opposing.probabilities[1 - side] > _CONFLICT_THRESHOLD
    conflict = (OtherEvidence(role="conflicting", evidence=quote([opposing]).evidence),) if conflicts else ()
    return cell.model_copy(
        update={
            # Adding 0 turns -0.0 into 0.0.
            "score": sign * round(strength * balance, 4) + 0,
            "evidence": best.evidence,
            "general": not own,
            "other": conflict + cell.other,
        }
    )


def _mention(findings: Sequence[PassageFinding]) -> tuple[OtherEvidence, ...]:
    return tuple(
        OtherEvidence(role="mentioned", evidence=quote_passage(each.passage, each.sentences[0]))
        for each in findings
        if each.probabilities.mentioned > 0.5
    )


def _distribution(findings: Sequence[PassageFinding], sign: int) -> Distribution:
    """The probabilities of each outcome, taking each side's best passage as independent of the other's."""
    p, q = [max((each.probabilities[side] for each in findings), default=0) for side in (0, 1)][::sign]
    parts = {"supports": p * (1 - q), "opposes": q * (1 - p), "mixed": p * q, "silent": (1 - p) * (1 - q)}
    return Distribution(**{name: round(value, 6) for name, value in parts.items()})
