"""The deciding sentence or two of a passage."""

from predcouncil.agents.scorer.evidence import look_up
from predcouncil.agents.scorer.findings import Finding
from predcouncil.agents.scorer.judge import Judge
from predcouncil.agents.scorer.prompts import PassagePrompts
from predcouncil.schemas.answer import Evidence, Span

_CANDIDATES = 4
# A sentence that alone is this likely to take the passage's side ends the search.
_ENOUGH = 0.7


class Quoter:
    def __init__(self, judge: Judge, prompts: PassagePrompts) -> None:
        self.judge, self.prompts = judge, prompts
        self._found: dict[tuple[int, str], Evidence] = {}

    def __call__(self, finding: Finding) -> Evidence:
        key = finding.passage.id, finding.statement
        if key not in self._found:
            self._found[key] = look_up(finding.passage, self._deciding(finding))
        return self._found[key]

    def _deciding(self, finding: Finding) -> Span | None:
        """Each is judged alone, the most relevant first. If none is enough, the best gets a neighbour."""
        if len(finding.sentences) < 2:
            return None
        weights: dict[Span, float] = {}
        for span in finding.sentences[:_CANDIDATES]:
            prefix = self.prompts.prefix(finding.passage, finding.passage.text[slice(*span)])
            [alone] = self.judge.ask(prefix, [finding.statement])
            weights[span] = alone.yes if finding.belief.yes >= finding.belief.no else alone.no
            if weights[span] > _ENOUGH:
                return span
        best, ordered = max(weights, key=weights.__getitem__), sorted(finding.sentences)
        place = ordered.index(best)
        beside = [span for span in ordered[max(place - 1, 0) : place + 2] if span != best]
        other = max(beside, key=lambda span: weights.get(span, 0))
        return min(best, other)[0], max(best, other)[1]
