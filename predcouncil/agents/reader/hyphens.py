"""Join lines of text, removing the hyphens that only break a word and keeping real ones."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

SOFT_HYPHEN = "\u00ad"
_BROKEN = re.compile(r"(\w+)[-\u00ad]$")
_REST = re.compile(r"\w+")
_ALWAYS_HYPHENATED = {
    "self",
    "well",
    "non",
    "cross",
    "half",
    "double",
    "single",
    "top",
    "bottom",
    "high",
    "low",
    "long",
    "short",
}
_PREFIX = re.compile(
    r"anti|auto|con|dis|for|int(?:er|ra)|micro|multi|neuro|out|over|per|pr[eo]|sub|trans|under"
    r"|[tw]here|with"
)
_SUFFIX = re.compile(
    r"(?:ing|ed|e[rn]|est|ly|al|ic|ness|ment|tion|sion|able|ity|less|ful|ance|ence|ize|ward|ship|wise|out)s?"
)
_ENDS_COMPOUND = re.compile(
    r"based|dependent|specific|related|like|induced|evoked|driven|mediated|type"
    r"|level|term|down|up|free|order|scale"
)


class Dehyphenator:
    """Joins lines, using the paper's own spelling as the dictionary, since no other has its terms."""

    def __init__(self, lines: Sequence[str]) -> None:
        text = re.sub(r"[-\u00ad]\n\w*", "\0", "\n".join(lines).lower())
        self._words = {word for word in re.findall(r"\w+\0?", text) if word[-1] != "\0"}
        self._stems = {word[:length] for word in self._words for length in range(5, len(word) + 1)}
        self._compounds = {
            pair for c in re.findall(r"\b\w+(?:-\w+)+", text) for pair in pairwise(c.split("-"))
        }
        breaks = filter(None, (_halves(line, following) for line, following in pairwise(lines)))
        mended = Counter((left + right).lower() in self._words for left, right in breaks)
        # A word processor breaks no words, so there every hyphen is real.
        self._breaks_words = mended[True] >= 0.15 * mended.total() or mended.total() < 8

    def join(self, text: str, line: str) -> str:
        """`text` with `line` added."""
        if text.endswith(SOFT_HYPHEN):
            return text[:-1] + line
        if halves := _halves(text, line):
            if self._is_suspended(*halves):
                return f"{text} {line}"
            is_real = self._is_real(*halves) or self._is_in_chain(text, line, *halves)
            return text + line if is_real else text[:-1] + line
        is_closed_up = text[-1:] in ("-", "–", "—", "/") and text[-2:-1] != " "
        return text + line if is_closed_up or not text or line[0] == "—" else f"{text} {line}"

    def _is_suspended(self, left: str, right: str) -> bool:
        """Whether this is a suspended hyphen, as in "pre- and postsynaptic"."""
        left = left.lower()
        if right not in ("and", "or", "to", "versus") or (left, right) in self._compounds:
            return False
        return left + right not in self._words and (left in self._words or bool(_PREFIX.fullmatch(left)))

    def _is_in_chain(self, text: str, line: str, left: str, right: str) -> bool:
        """Whether the hyphen is part of a longer compound, as in "trial-by-trial"."""
        has_more = text.endswith(f"-{left}-") or line.startswith(f"{right}-")
        return has_more and right.lower() in self._words and (left + right).lower() not in self._words

    def _is_real(self, left: str, right: str) -> bool:
        low_left, low_right = left.lower(), right.lower()
        if (low_left, low_right) in self._compounds and low_left + low_right not in self._words:
            return True
        if low_left + low_right in self._words:
            return False
        if not (left + right).isalpha() or len(left) == 1 or left[-1].isupper() != right[0].isupper():
            return True
        if _SUFFIX.fullmatch(low_right):
            return False
        if not self._breaks_words or _ENDS_COMPOUND.fullmatch(low_right):
            return True
        if low_left + low_right[:3] in self._stems:
            return False
        are_words = (
            len(left) > 2
            and len(right) > 3
            and low_left in self._words
            and (low_right in self._words or low_right[:-2] in self._stems)
        )
        return low_left in _ALWAYS_HYPHENATED or (are_words and not _PREFIX.fullmatch(low_left))


def _halves(text: str, line: str) -> tuple[str, str] | None:
    if not text.endswith(("-", SOFT_HYPHEN)):
        return None
    left, right = _BROKEN.search(text[-40:]), _REST.match(line)
    return (left[1], right[0]) if left and right else None
