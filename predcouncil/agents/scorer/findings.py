"""Judge each retrieved passage once, for all the factors that it was retrieved for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from predcouncil.agents.scorer.evidence import ABSTRACT, in_section
from predcouncil.agents.scorer.judge import Judge, LabelProbabilities, StatementPair
from predcouncil.agents.scorer.prompts import PassagePrompts, about
from predcouncil.schemas.answer import Retrieved, Shortlist, Span
from predcouncil.schemas.glossary import Context, Factor, Glossary
from predcouncil.schemas.paper import Paper, Passage

# The odds that a passage takes a side double with each such step in the paper's relevance to the factor.
_EVEN_RELEVANCE, _RELEVANCE_STEP = 0.46, 0.05
# The probability needed to assign a passage to a context. A wrong assignment hides it from other contexts.
CONTEXT_THRESHOLD = 0.8
# An abstract states what the authors conclude. Elsewhere they also expound the views that they reject.
ABSTRACT_WEIGHT = 4
# Each passage of a shortlist weighs this much of the one before it.
RANK_DISCOUNT = 0.8


class PassageFinding(NamedTuple):
    """What one passage says about a factor: in one context, or with none, in general."""

    passage: Passage
    # The spans of its sentences, the most relevant first.
    sentences: tuple[Span, ...]
    weight: float
    context: str | None
    statement_pair: StatementPair
    probabilities: LabelProbabilities

    @property
    def side(self) -> int:
        """0 if it favours the first statement of the pair, and 1 if the second."""
        return int(self.probabilities.no > self.probabilities.yes)


def read_passages(
    judge: Judge, prompts: PassagePrompts, paper: Paper, glossary: Glossary, tasks: Mapping[Factor, Shortlist]
) -> dict[Factor, list[PassageFinding]]:
    wanted: dict[int, dict[Factor, tuple[int, Retrieved]]] = defaultdict(dict)
    for factor, shortlist in tasks.items():
        for rank, retrieved in enumerate(shortlist.passages):
            wanted[retrieved.passage][factor] = rank, retrieved
    findings: dict[Factor, list[PassageFinding]] = {factor: [] for factor in tasks}
    for passage in (each for each in paper.passages if each.id in wanted):
        relevance = {factor: tasks[factor].relevance for factor in wanted[passage.id]}
        for factor, context, statement_pair, probabilities in _read(
            judge, prompts.prefix(passage), glossary, relevance
        ):
            rank, retrieved = wanted[passage.id][factor]
            weight = RANK_DISCOUNT**rank * (ABSTRACT_WEIGHT if in_section(passage, ABSTRACT) else 1)
            findings[factor].append(
                PassageFinding(passage, retrieved.sentences, weight, context, statement_pair, probabilities)
            )
    return findings


def _read(
    judge: Judge, prefix: str, glossary: Glossary, relevance: Mapping[Factor, float | None]
) -> Iterator[tuple[Factor, str | None, StatementPair, LabelProbabilities]]:
    def weigh(asked: Sequence[tuple[Factor, StatementPair]]) -> list[LabelProbabilities]:
        judgements = judge.weigh(prefix, [pair for _, pair in asked])
        return [
            _with_prior(each, relevance[factor]) for (factor, _), each in zip(asked, judgements, strict=True)
        ]

    pairs = {factor: StatementPair.of(factor) for factor in relevance}
    judgements = dict(zip(pairs, weigh(list(pairs.items())), strict=True))
    addressed = [factor for factor, probabilities in judgements.items() if probabilities.counts]
    contexts = _contexts_of(judge, prefix, glossary.contexts) if addressed else []
    # "An effect for local but not global oddballs" has to be asked about each context by name.
    split = [
        (factor, context, pairs[factor].within(context))
        for factor in (addressed if len(contexts) > 1 else ())
        for context in contexts
        if context.id in glossary.scope(factor)
    ]
    answers = weigh([(factor, pair) for factor, _, pair in split])
    for (factor, context, pair), probabilities in zip(split, answers, strict=True):
        yield factor, context.id, pair, probabilities
    for factor, probabilities in judgements.items():
        if factor not in addressed or not contexts:
            yield factor, None, pairs[factor], probabilities
        elif len(contexts) == 1:
            yield factor, contexts[0].id, pairs[factor], probabilities


def _contexts_of(judge: Judge, prefix: str, contexts: Sequence[Context]) -> list[Context]:
    judgements = judge.ask(prefix, [about(context) for context in contexts])
    return [
        context
        for context, probabilities in zip(contexts, judgements, strict=True)
        if probabilities.yes > CONTEXT_THRESHOLD
    ]


def _with_prior(probabilities: LabelProbabilities, relevance: float | None) -> LabelProbabilities:
    """Update the probability of taking a side by the retrieval's relevance.

    The balance of sides is unchanged.
    """
    ratio = 1 if relevance is None else 2 ** ((relevance - _EVEN_RELEVANCE) / _RELEVANCE_STEP)
    total = ratio * probabilities.takes_side + 1 - probabilities.takes_side
    return LabelProbabilities(
        ratio * probabilities.yes / total, ratio * probabilities.no / total, probabilities.mentioned / total
    )
