"""Generate alternative futures: versions of a story with the same syntax and resampled words."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from predcouncil.errors import InputError
from predcouncil.files.brain.transcripts import Text

# The number of versions drawn for each one that is kept.
_DRAWS = 3

# For each of a word's tokens: its part of speech, its dependency, and how many words away its head is.
_Syntax = tuple[tuple[str, str, int], ...]


@dataclass(frozen=True)
class Futures:
    texts: list[Text]
    # The fractions of words that differ from the story's, and whose syntax a second parse confirms.
    changed: float
    confirmed: float


def load_parser(name: str) -> Any:
    try:
        import spacy

        return spacy.load(name, exclude=["ner", "lemmatizer"])
    except (ImportError, OSError) as error:
        raise InputError(
            f"The syntactic split needs spaCy and its pipeline {name!r}. In the project's folder, run:"
            f" pip install '.[syntax]' && python -m spacy download {name}"
        ) from error


def alternative_futures(text: Text, parser: Any, count: int, seed: int) -> Futures:
    """Replace each word by another from the story that has the same tag and dependency.

    The draws are parsed again, and for each sentence those are kept that stay closest to its tree.
    """
    rng = np.random.default_rng(seed)
    truth, sentences = _parse(text, parser)
    roles = [
        (tuple(token[:2] for token in syntax), not gap) for syntax, gap in zip(truth, text.gaps, strict=True)
    ]
    pools = defaultdict(list)
    for role, word in zip(roles, text.words, strict=True):
        pools[role].append(word)
    draws = np.empty((_DRAWS * count, len(roles)), object)
    for index, (role, word) in enumerate(zip(roles, text.words, strict=True)):
        others = [other for other in pools[role] if other.lower() != word.lower()] or [word]
        draws[:, index] = [others[pick] for pick in rng.integers(len(others), size=len(draws))]
    parsed = [_parse(replace(text, words=tuple(draw)), parser)[0] for draw in draws]
    same = np.array([[a == b for a, b in zip(each, truth, strict=True)] for each in parsed])
    kept = np.empty((count, len(roles)), int)
    for start, end in pairwise([*sentences, len(roles)]):
        kept[:, start:end] = np.argsort(-same[:, start:end].sum(1), kind="stable")[:count, None]
    chosen = np.take_along_axis(draws, kept, 0)
    return Futures(
        [replace(text, words=tuple(words)) for words in chosen],
        changed=float((chosen != np.array(text.words, object)).mean()),
        confirmed=float(np.take_along_axis(same, kept, 0).mean()),
    )


def _parse(text: Text, parser: Any) -> tuple[list[_Syntax], list[int]]:
    """Each word's syntax, and the words that start sentences."""
    document, spans = parser(str(text)), text.spans
    word_of = np.searchsorted(spans[:, 1], [token.idx for token in document], side="right")
    syntax: list[_Syntax] = [() for _ in spans]
    for token, word in zip(document, word_of, strict=True):
        if word < len(spans) and token.idx >= spans[word, 0]:
            syntax[word] += ((token.tag_, token.dep_, int(word_of[token.head.i] - word)),)
    return syntax, sorted({0, *(int(word_of[sentence.start]) for sentence in document.sents)})
