"""Choose the quote for a score: the sentence or two that best support it when read alone."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from more_itertools import roundrobin, take

from predcouncil.agents.scorer.evidence import quote_passage
from predcouncil.agents.scorer.findings import PassageFinding
from predcouncil.agents.scorer.judge import Judge, LabelProbabilities
from predcouncil.agents.scorer.prompts import PassagePrompts
from predcouncil.schemas.answer import Evidence, Span

_CANDIDATES = 6
# A sentence that alone is this likely to bear out the verdict ends the search.
_ENOUGH = 0.7


class Quote(NamedTuple):
    evidence: Evidence
    # The member's probability that the quote supports the verdict.
    support: float


class QuoteSelector:
    def __init__(self, judge: Judge, prompts: PassagePrompts) -> None:
        self.judge, self.prompts = judge, prompts
        # The cells of a factor's contexts often rest on the same sentences.
        self._ask = cache(self._ask_once)

    def __call__(self, findings: Sequence[PassageFinding]) -> Quote:
        """Try each passage's most relevant sentences in turn.

        If none suffices, add a neighbour to the best.
        """
        offers = roundrobin(*([(each, span) for span in each.sentences] for each in findings))
        supports: dict[tuple[PassageFinding, Span], float] = {}
        for finding, span in take(_CANDIDATES, offers):
            supports[finding, span] = self._support(finding, span)
            if supports[finding, span] > _ENOUGH:
                return Quote(quote_passage(finding.passage, span), supports[finding, span])
        finding, best = max(supports, key=supports.__getitem__)
        ordered = sorted(finding.sentences)
        place = ordered.index(best)
        beside = [span for span in ordered[max(place - 1, 0) : place + 2] if span != best]
        other = max(beside, key=lambda span: supports.get((finding, span), 0), default=best)
        both = min(best, other)[0], max(best, other)[1]
        return Quote(quote_passage(finding.passage, both), self._support(finding, both))

    def _support(self, finding: PassageFinding, span: Span) -> float:
        """The probability that this span, read alone, takes the same side as its passage."""
        side, (first, second) = finding.side, finding.statement_pair
        if len(finding.sentences) == 1:
            return finding.probabilities[side]
        prefix = self.prompts.prefix(finding.passage, finding.passage.text[slice(*span)])
        return self._ask(prefix, second).yes if side and second else self._ask(prefix, first)[side]

    def _ask_once(self, prefix: str, statement: str) -> LabelProbabilities:
        return self.judge.ask(prefix, [statement])[0]
