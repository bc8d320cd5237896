"""Read word vectors from a text file in the format of GloVe or word2vec."""

import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from predcouncil.errors import InputError
from predcouncil.schemas.array import Array


def read_vectors(path: Path, vocabulary: Sequence[str]) -> dict[str, Array]:
    """Read these words' vectors. Each line has a word and its numbers, and the file may be gzipped."""
    wanted, found = set(vocabulary), dict[str, Array]()
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                word, *rest = line.split(maxsplit=1) or [""]
                is_header = number == 1 and len(line.split()) == 2
                # The first lower-case entry takes precedence over other capitalisations and multi-word
                # entries.
                is_wanted = word in wanted or (word.lower() in wanted and word.lower() not in found)
                if is_wanted and rest and not is_header:
                    found[word.lower()] = np.array(rest[0].split(), np.float32)
                    wanted.discard(word)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}.") from error
    except ValueError as error:
        raise InputError(f"{path}, line {number}, is not a word followed by numbers.") from error
    if len({len(vector) for vector in found.values()}) > 1:
        raise InputError(f"{path} has vectors of different lengths.")
    return found
