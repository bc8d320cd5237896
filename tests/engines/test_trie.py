from hypothesis import given
from hypothesis import strategies as st

from predcouncil.engines.trie import packs, walk

sequences = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), min_size=1, max_size=12)


def openings(sequences):
    return {tuple(sequence[: end + 1]) for sequence in sequences for end in range(len(sequence))}


@given(sequences, st.integers(1, 20))
def test_in_a_pack_each_sequence_sees_itself_alone(sequences, size):
    seen = {}
    for pack in packs(sequences, size):
        assert len(pack.tokens) <= max(size, *map(len, sequences))
        assert len(pack.tokens) == len(openings([sequences[index] for index in pack.ends]))
        for index, end in pack.ends.items():
            seen[index] = [
                (pack.depths[at], pack.tokens[at]) for at in range(end + 1) if pack.last[at] >= end
            ]
    assert seen == {index: list(enumerate(sequence)) for index, sequence in enumerate(sequences)}


@given(sequences)
def test_a_walk_feeds_each_opening_once(sequences):
    fed = []

    def feed(tokens, cache):
        fed.extend(tokens)
        cache.extend(tokens)
        return list(cache)

    assert walk(sequences, [], feed) == sequences
    assert len(fed) == len(openings(sequences))
