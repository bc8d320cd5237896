"""Encode sentences as rows of word ids, and split a corpus into training and test sets."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
from more_itertools import sliding_window
from numpy.typing import NDArray

from predcouncil.errors import InputError
from predcouncil.files.corpus import sentences, words
from predcouncil.schemas.array import Array

# (sentence, position): word ids, padded with PADDING.
Grid = NDArray[np.int16]

PADDING, UNKNOWN = -1, 0
MAX_SENTENCE_WORDS = 17
CANDIDATES = 5
FEWEST_SENTENCES = 50
FEWEST_WORDS = 20
_FEWEST_BOOKS = 5
_PASSAGE_SENTENCES = 10
_MOST_LETTERS = 60
_MOST_MEAN_LENGTH = 100
_AFTER_STOP = re.compile(r"[.?!]\W+\w")


@dataclass(frozen=True)
class Corpus:
    # The words in descending order of training frequency. Index 0 is "", which stands for unknown words.
    vocabulary: Array
    training: Grid
    held_sentences: Grid
    held_books: Grid
    held_titles: Array


def sentences_of(book: str) -> list[list[str]]:
    """Split text into sentences of words.

    It may be prose, or a prepared corpus that is in lower case or has one unpunctuated sentence on each line.
    """
    if book.islower():
        book = _AFTER_STOP.sub(lambda start: start[0].upper(), book)
    found = [words(sentence) for sentence in sentences(book)]
    if sum(map(len, found)) > _MOST_MEAN_LENGTH * len(found):
        return [words(line) for line in book.splitlines()]
    return found


def encode_sentences(rows: Sequence[Sequence[str]], vocabulary: Iterable[str]) -> Grid:
    numbers = {str(word): index for index, word in enumerate(vocabulary)}
    lengths = np.array([len(sentence) for sentence in rows], int)
    grid = np.full((len(rows), lengths.max(initial=2)), PADDING, np.int16)
    grid[np.arange(grid.shape[1]) < lengths[:, None]] = [
        numbers.get(word, UNKNOWN) for word in chain.from_iterable(rows)
    ]
    return grid


def contexts(grid: Grid) -> Grid:
    """The grid without each sentence's last word: the inputs from which a next word is predicted."""
    return np.where(grid[:, 1:] == PADDING, PADDING, grid[:, :-1])


def is_target(grid: Grid) -> Array:
    """A mask (sentence, position - 1) of the words to predict.

    First words, unknown words and sentence ends are never predicted.
    """
    return grid[:, 1:] > UNKNOWN


def targets(grid: Grid) -> Array:
    return np.asarray(grid[:, 1:][is_target(grid)])


def without_repeats(books: Mapping[str, list[list[str]]]) -> dict[str, list[list[str]]]:
    """Keep only the first occurrence of each passage, so that none is in both training and test sets."""
    seen: set[int] = set()
    kept = {}
    for title, book in books.items():
        is_new = np.ones(len(book), bool)
        for start, passage in enumerate(sliding_window(map(" ".join, book), _PASSAGE_SENTENCES)):
            # One line repeated many times does not count as a duplicated passage.
            if (key := hash(passage)) in seen and len(set(passage)) > _PASSAGE_SENTENCES / 2:
                is_new[start : start + _PASSAGE_SENTENCES] = False
            seen.add(key)
        kept[title] = list(compress(book, is_new))
    return kept


def split_corpus(books: Mapping[str, list[list[str]]], size: int, most_sentences: int | None) -> Corpus:
    """Hold out a tenth of the books, then a random tenth of the others' sentences."""
    rng = np.random.default_rng(0)
    usable = {
        title: [each[:MAX_SENTENCE_WORDS] for each in book if len(each) > 1] for title, book in books.items()
    }
    held = _held_titles({title: len(book) for title, book in usable.items() if book}, rng)
    pool = [sentence for title, book in usable.items() if title not in held for sentence in book]
    if len(pool) < FEWEST_SENTENCES:
        raise InputError(
            f"The texts have {len(pool)} sentences of two words or more, and {FEWEST_SENTENCES} are needed."
            " A sentence ends at . ? or !, or at a blank line, or in a text with no stops at every line."
        )
    pool = [pool[index] for index in rng.permutation(len(pool))]
    tested, training = pool[: len(pool) // 10], pool[len(pool) // 10 :][:most_sentences]
    counts = Counter(word for word in chain.from_iterable(training) if len(word) <= _MOST_LETTERS)
    if len(counts) < FEWEST_WORDS:
        raise InputError(f"The texts have {len(counts)} different words, and {FEWEST_WORDS} are needed.")
    vocabulary = ["", *(word for word, _ in counts.most_common(size))]
    parts = (training, tested, [sentence for title in held for sentence in usable[title]])
    grids = [encode_sentences(part, vocabulary) for part in parts]
    if not (is_target(grids[0]).any() and is_target(grids[1]).any()):
        raise InputError("The texts repeat too few words: the held-out sentences have none to predict.")
    return Corpus(np.array(vocabulary), grids[0], grids[1], grids[2], np.array(held, str))


def _held_titles(sizes: Mapping[str, int], rng: np.random.Generator) -> list[str]:
    """Choose the books to hold out. A book that is over a quarter of the corpus is never chosen."""
    if len(sizes) < _FEWEST_BOOKS:
        return []
    total = sum(sizes.values())
    modest = [title for title, size in sizes.items() if size <= total / 4]
    return sorted(modest[index] for index in rng.permutation(len(modest))[: max(1, len(sizes) // 10)])
