"""Load the novels that the language model trains on, and split off held-out sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from pydantic import Field

from predcouncil.agents.imlepp.language.alphabets import MARKS, Alphabet, tokens
from predcouncil.errors import InputError
from predcouncil.files import corpus
from predcouncil.schemas.record import Record

_FEWEST_SENTENCES = 100
# A longer "sentence" is a list or a table, and would force padding on its whole batch.
_LONGEST_SENTENCE = 80

Sentences = Sequence[Sequence[str]]


class CorpusSize(Record):
    """How many characters to take from the books, and how many held-out sentences to test on."""

    characters: int = Field(default=8_000_000, ge=10_000, le=200_000_000)
    test_sentences: int = Field(default=500, ge=10, le=100_000)


@dataclass(frozen=True)
class Novels:
    learned: Sentences
    held_out: Sentences

    def counts(self) -> Counter[str]:
        return Counter(chain.from_iterable(self.learned))


def read_novels(path: Path, amount: CorpusSize) -> Novels:
    """Read the same fraction from the start of each book, and hold out the last tenth of the sentences."""
    books = [corpus.read_book(book) for book in corpus.find_books([path])]
    share = amount.characters / max(sum(map(len, books)), 1)
    lines = (line for book in books for line in corpus.sentences(book[: int(share * len(book))]))
    found = [tuple(each) for each in map(tokens, lines) if 2 <= len(each) <= _LONGEST_SENTENCE]
    cut = len(found) * 9 // 10
    if len(found) < _FEWEST_SENTENCES:
        raise InputError(
            f"{path} gives {len(found)} sentences of English, and {_FEWEST_SENTENCES} are needed."
        )
    # A test sentence that also occurs in training, such as a chapter heading, would inflate the scores.
    known = set(found[:cut])
    unseen = [sentence for sentence in found[cut:] if sentence not in known]
    if not unseen:
        raise InputError(f"The last tenth of {path} only repeats the rest, so nothing is left to test on.")
    return Novels(
        found[:cut], unseen[:: max(len(unseen) // amount.test_sentences, 1)][: amount.test_sentences]
    )


def spell_sentences(sentences: Sentences, alphabet: Alphabet, marks: bool = True) -> list[bytes]:
    """Encode sentences, dropping any with a word that the alphabet cannot spell.

    `marks` keeps punctuation.
    """
    found = []
    for sentence in sentences:
        words = [alphabet.encode(token) for token in sentence if marks or token not in MARKS]
        if None not in words and any(words):
            found.append(b"".join(filter(None, words)))
    if not found:
        raise InputError(f"No sentence of these books can be put into {alphabet.name}. Are they in English?")
    return found
