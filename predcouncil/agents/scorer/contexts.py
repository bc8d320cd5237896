"""Which contexts a piece of text is about."""

import re
from collections.abc import Sequence

from predcouncil.schemas.glossary import Context

# What may stand between two words of a term, so that "local and global oddballs" names both.
_GAP = r"(?:\W+(?:and|or|nor|versus|vs|than|but not|and not)\W+(?:the |to |for )?\w+|[/–-]\w+)?\W+"


class ContextFinder:
    def __init__(self, contexts: Sequence[Context], whole_text: str) -> None:
        self._patterns = {}
        for context in contexts:
            terms = (context.name, *context.terms)
            spelled = [_pattern(term) for term in terms if not term.isupper()]
            # "LO" is also a visual area: an abbreviation counts only in a paper that spells the context out.
            trusted = not spelled or re.search("|".join(spelled), whole_text)
            short = [rf"\b{re.escape(term)}s?\b" for term in terms if term.isupper() and trusted]
            self._patterns[context.id] = re.compile("|".join(spelled + short))

    def named_in(self, text: str) -> tuple[str, ...]:
        return tuple(id_ for id_, pattern in self._patterns.items() if pattern.search(text))

    def of_sentences(self, section: str, sentences: Sequence[str]) -> list[tuple[str, ...]]:
        """A sentence that names no context continues the one before it, or else its heading."""
        found = []
        running = self.named_in(section)
        for sentence in sentences:
            named = self.named_in(sentence)
            found.append(named or (running if len(running) == 1 else ()))
            running = named or running
        return found


def _pattern(term: str) -> str:
    return rf"(?i:\b{_GAP.join(map(re.escape, term.split()))}(?:s|es)?\b)"
