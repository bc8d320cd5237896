"""Arrange token sequences in a trie, so that a shared prefix is computed once."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import groupby
from typing import TypeVar

State = TypeVar("State")
Result = TypeVar("Result")


def shared_length(sequences: Sequence[list[int]]) -> int:
    """How many tokens all the sequences start with."""
    low, high = min(sequences), max(sequences)
    return next((at for at, (a, b) in enumerate(zip(low, high, strict=False)) if a != b), len(low))


@dataclass
class Pack:
    """A trie in depth-first order. A token is seen from its own place to that of its `last` descendant."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    last: list[int] = field(default_factory=list)
    # For each sequence in the pack, by its index: the place of its final token.
    ends: dict[int, int] = field(default_factory=dict)


def packs(sequences: Sequence[list[int]], size: int) -> Iterator[Pack]:
    """The sequences as tries of at most `size` tokens. A longer sequence has a pack of its own."""
    pack, path = Pack(), list[int]()
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[index]
        del path[shared_length([sequence, [pack.tokens[place] for place in path]]) :]
        if pack.tokens and len(pack.tokens) + len(sequence) - len(path) > size:
            yield pack
            pack, path = Pack(), []
        for depth in range(len(path), len(sequence)):
            path.append(len(pack.tokens))
            pack.tokens.append(sequence[depth])
            pack.depths.append(depth)
            pack.last.append(0)
        for place in path:
            pack.last[place] = path[-1]
        pack.ends[index] = path[-1]
    if pack.tokens:
        yield pack


def walk(
    sequences: Sequence[list[int]],
    cache: State,
    feed: Callable[[list[int], State], Result],
    fork: Callable[[State], State] = deepcopy,
) -> list[Result]:
    """What `feed` gives after each sequence, depth first, with a fork of the cache wherever they part.

    Slower than packing, but right for any cache: a recurrent state can be neither masked nor rewound.
    """
    results: dict[int, Result] = {}

    def descend(indices: list[int], depth: int, cache: State) -> None:
        groups = [list(group) for _, group in groupby(indices, key=lambda index: sequences[index][depth])]
        for group in groups:
            own = cache if group is groups[-1] else fork(cache)
            end = shared_length([sequences[index] for index in group])
            result = feed(sequences[group[0]][depth:end], own)
            results.update((index, result) for index in group if len(sequences[index]) == end)
            descend([index for index in group if len(sequences[index]) > end], end, own)

    descend(sorted(range(len(sequences)), key=sequences.__getitem__), 0, cache)
    return [results[index] for index in range(len(sequences))]
