"""Find the abbreviations that a paper defines, as in "global oddball (GO)"."""

import re
from collections.abc import Iterator

from predcouncil.schemas.paper import Paper

_DEFINED = re.compile(r"\(([A-Za-z][A-Za-z0-9-]{1,9})\+?(?:\)|[,;] )")
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:-[A-Z0-9][A-Za-z0-9]*)?")


class Abbreviations:
    def __init__(self, paper: Paper) -> None:
        self.meanings: dict[str, str] = {}
        for text in (paper.title, *(passage.text for passage in paper.passages)):
            for short, meaning in _definitions(text):
                self.meanings.setdefault(short, meaning)

    def used_in(self, text: str) -> dict[str, str]:
        """The abbreviations that the text uses without spelling them out."""
        words = (part for word in _WORD.findall(text) for part in (word, *word.split("-")))
        found = {short: self.meanings.get(short) for short in (word.removesuffix("s") for word in words)}
        return {short: long for short, long in found.items() if long and long.lower() not in text.lower()}


def _definitions(text: str) -> Iterator[tuple[str, str]]:
    for match in _DEFINED.finditer(text):
        short = match[1].removesuffix("s")
        if sum(not letter.islower() for letter in short) < 2:
            continue
        clause = re.split(r"[.;:()] ", text[max(0, match.start() - 120) : match.start()])[-1]
        before = " ".join(clause.split()[-min(len(short) + 3, 2 * len(short)) :]).rstrip("-")
        if (meaning := _long_form(short, before)) and short not in meaning:
            yield short, meaning


def _long_form(short: str, before: str) -> str | None:
    """The shortest ending of `before` that has the letters in order and starts with the first of them.

    This is the rule of Schwartz and Hearst (2003).
    """
    letters = re.compile(".*?".join(filter(str.isalpha, short)), re.IGNORECASE)
    starts = [word.start() for word in re.finditer(r"\b\w", before)]
    return next((before[start:] for start in reversed(starts) if letters.match(before, start)), None)
