"""Judge each retrieved passage once, for all the factors that it was retrieved for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from predcouncil.agents.scorer.evidence import ABSTRACT, stands_in
from predcouncil.agents.scorer.judge import Belief, Judge, Rivals
from predcouncil.agents.scorer.prompts import PassagePrompts, about
from predcouncil.schemas.answer import Retrieved, Shortlist, Span
from predcouncil.schemas.glossary import Context, Factor, Glossary
from predcouncil.schemas.paper import Paper, Passage

# The odds that a passage takes a side double with each such step in the paper's relevance to the factor.
_EVEN_RELEVANCE, _RELEVANCE_STEP = 0.46, 0.05
# The probability needed to assign a passage to a context. A wrong assignment hides it from other contexts.
ABOUT = 0.8
# An abstract states what the authors conclude. Elsewhere they also expound the views that they reject.
ABSTRACT_WEIGHT = 4
# Each passage of a shortlist weighs this much of the one before it.
RANK_DISCOUNT = 0.8


class Finding(NamedTuple):
    """What one passage says about a factor: in one context, or with none, in general."""

    passage: Passage
    # The spans of its sentences, the most relevant first.
    sentences: tuple[Span, ...]
    weight: float
    context: str | None
    rivals: Rivals
    belief: Belief

    @property
    def side(self) -> int:
        """0 if it favours the first statement of the pair, and 1 if the second."""
        return int(self.belief.no > self.belief.yes)


def read_passages(
    judge: Judge, prompts: PassagePrompts, paper: Paper, glossary: Glossary, tasks: Mapping[Factor, Shortlist]
) -> dict[Factor, list[Finding]]:
    wanted: dict[int, dict[Factor, tuple[int, Retrieved]]] = defaultdict(dict)
    for factor, shortlist in tasks.items():
        for rank, retrieved in enumerate(shortlist.passages):
            wanted[retrieved.passage][factor] = rank, retrieved
    findings: dict[Factor, list[Finding]] = {factor: [] for factor in tasks}
    for passage in (each for each in paper.passages if each.id in wanted):
        relevance = {factor: tasks[factor].relevance for factor in wanted[passage.id]}
        for factor, context, rivals, belief in _read(judge, prompts.prefix(passage), glossary, relevance):
            rank, retrieved = wanted[passage.id][factor]
            weight = RANK_DISCOUNT**rank * (ABSTRACT_WEIGHT if stands_in(passage, ABSTRACT) else 1)
            findings[factor].append(Finding(passage, retrieved.sentences, weight, context, rivals, belief))
    return findings


def _read(
    judge: Judge, prefix: str, glossary: Glossary, relevance: Mapping[Factor, float | None]
) -> Iterator[tuple[Factor, str | None, Rivals, Belief]]:
    def weigh(asked: Sequence[tuple[Factor, Rivals]]) -> list[Belief]:
        beliefs = judge.weigh(prefix, [pair for _, pair in asked])
        return [
            _with_prior(each, relevance[factor]) for (factor, _), each in zip(asked, beliefs, strict=True)
        ]

    pairs = {factor: Rivals.of(factor) for factor in relevance}
    beliefs = dict(zip(pairs, weigh(list(pairs.items())), strict=True))
    telling = [factor for factor, belief in beliefs.items() if belief.counts]
    contexts = _contexts_of(judge, prefix, glossary.contexts) if telling else []
    # "An effect for local but not global oddballs" has to be asked about each context by name.
    split = [
        (factor, context, pairs[factor].within(context))
        for factor in (telling if len(contexts) > 1 else ())
        for context in contexts
        if context.id in glossary.scope(factor)
    ]
    answers = weigh([(factor, pair) for factor, _, pair in split])
    for (factor, context, pair), belief in zip(split, answers, strict=True):
        yield factor, context.id, pair, belief
    for factor, belief in beliefs.items():
        if factor not in telling or not contexts:
            yield factor, None, pairs[factor], belief
        elif len(contexts) == 1:
            yield factor, contexts[0].id, pairs[factor], belief


def _contexts_of(judge: Judge, prefix: str, contexts: Sequence[Context]) -> list[Context]:
    beliefs = judge.ask(prefix, [about(context) for context in contexts])
    return [context for context, belief in zip(contexts, beliefs, strict=True) if belief.yes > ABOUT]


def _with_prior(belief: Belief, relevance: float | None) -> Belief:
    """Update the probability of taking a side by the retrieval's relevance.

    The balance of sides is unchanged.
    """
    ratio = 1 if relevance is None else 2 ** ((relevance - _EVEN_RELEVANCE) / _RELEVANCE_STEP)
    total = ratio * belief.takes_side + 1 - belief.takes_side
    return Belief(ratio * belief.yes / total, ratio * belief.no / total, belief.mentioned / total)
