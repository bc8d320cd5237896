"""The baseline for the learned pipelines: an interpolated Kneser–Ney n-gram model of symbols."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from predcouncil.agents.imlepp.language.alphabets import ALPHABETS, GAP
from predcouncil.agents.imlepp.language.training import SymbolStream
from predcouncil.agents.kneser_ney import KneserNey


def ngram_surprisal(stream: SymbolStream, order: int, texts: Sequence[bytes]) -> NDArray[np.float64]:
    """Surprisal (text, symbol) in nats, padded with zeros."""
    size = len(ALPHABETS[stream.alphabet].symbols)
    learned = np.split(stream.symbols, stream.starts[1:])
    model = KneserNey(_grams([each.tobytes() for each in learned], order, size), order, size, size)
    contexts, symbols = np.divmod(_grams(texts, order, size), size)
    distinct, rows = np.unique(contexts, return_inverse=True)
    probability = model.probabilities(distinct)[rows, symbols]
    lengths = np.array([len(text) for text in texts])
    surprisal = np.zeros((len(texts), lengths.max()))
    surprisal[np.arange(lengths.max()) < lengths[:, None]] = -np.log(probability)
    return surprisal


def _grams(texts: Sequence[bytes], order: int, size: int) -> NDArray[Any]:
    """Each symbol with those before it, as the digits of one number. Gaps stand before a text."""
    padding = bytes([GAP] * (order - 1))
    symbols = np.frombuffer(b"".join(padding + text for text in texts), np.uint8)
    is_text = np.repeat([False, True] * len(texts), [n for text in texts for n in (order - 1, len(text))])
    grams = np.zeros(len(symbols) - order + 1, np.int64)
    for digits in sliding_window_view(symbols, order).T:
        grams = grams * size + digits
    return grams.compress(is_text[order - 1 :])
