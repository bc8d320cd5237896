"""Retrieve the passages of a paper that are relevant to each factor, once for all members."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from predcouncil.agents.scorer.abbreviations import Abbreviations
from predcouncil.agents.scorer.evidence import ABSTRACT, in_section, quotable_spans
from predcouncil.schemas.answer import Retrieved, Shortlist
from predcouncil.schemas.council import Model
from predcouncil.schemas.glossary import Factor
from predcouncil.schemas.paper import Paper, Passage

Array = NDArray[np.float64]

# Below this relevance a paper is not about the factor, and no judge is asked.
FLOOR = 0.28
PASSAGES = 4
# Where in a paper its own conclusions tend to stand. This orders passages, and is no part of relevance.
_SECTION_BONUS = {
    ABSTRACT: 0.1,
    "method|material": -0.1,
    "introduction|background": -0.07,
    "discussion|conclusion": 0.03,
}
_CAPTION_BONUS = -0.03
_TYPICAL_STEMS = 60

RULES = (
    "A passage's relevance to a factor combines meaning (the cosine of its best sentence, and of the whole, "
    "to the factor) with words (the share of the factor's word stems that it has, rare ones counting more). "
    "The factor's name, definition, claim and opposite all count, and the paper's abbreviations are spelled "
    "out.",
    f"A paper's relevance is the mean of its two best passages. From {FLOOR}, {PASSAGES} passages "
    "are judged, with the abstract and discussion preferred to the introduction and methods.",
)


class PassageRetriever:
    def __init__(self, model: Model) -> None:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
        from snowballstemmer import stemmer

        from predcouncil.engines.transformers.embedding import TextEmbedder

        self._embedder, self._stop_words = TextEmbedder(model), ENGLISH_STOP_WORDS
        self._stem = lru_cache(2**16)(stemmer("english").stemWord)
        self.query = lru_cache(1024)(self._query)

    def __call__(self, paper: Paper, factors: Sequence[Factor]) -> list[Shortlist]:
        if not paper.passages:
            return [Shortlist() for _ in factors]
        index = _PaperIndex(self, paper)
        return [index.shortlist(*self.query(factor)) for factor in factors]

    def embed(self, texts: Sequence[str]) -> Array:
        return self._embedder(texts).double().numpy()

    def stems(self, text: str) -> list[str]:
        return [self._stem(word) for word in re.findall(r"\w+", text.lower()) if word not in self._stop_words]

    def _query(self, factor: Factor) -> tuple[Array, Counter[str]]:
        """The factor's vector, and how many of its four parts have each stem."""
        # Sorted, so that not even rounding depends on which statement is the claim.
        statements = sorted((factor.claim, factor.opposite))
        vector = self.embed([*statements, f"{factor.name}. {factor.definition}"]).sum(axis=0)
        parts = (*statements, factor.name, factor.definition)
        stems = Counter(stem for part in parts for stem in sorted(set(self.stems(part))))
        return vector / np.linalg.norm(vector), stems


class _PaperIndex:
    def __init__(self, retriever: PassageRetriever, paper: Paper) -> None:
        abbreviations = Abbreviations(paper)

        def spelled_out(text: str) -> str:
            return " ".join([text, *abbreviations.used_in(text).values()])

        self.passages = paper.passages
        self.spans = [quotable_spans(passage) for passage in paper.passages]
        self.starts = np.cumsum([0, *map(len, self.spans)])
        self.sentences = retriever.embed(
            [
                spelled_out(passage.text[start:end])
                for passage, spans in zip(paper.passages, self.spans, strict=True)
                for start, end in spans
            ]
        )
        wholes = np.add.reduceat(self.sentences, self.starts[:-1])
        self.wholes = wholes / np.linalg.norm(wholes, axis=1, keepdims=True)
        self.stems = [
            Counter(retriever.stems(f"{spelled_out(passage.text)} {passage.section.rpartition(' > ')[2]}"))
            for passage in paper.passages
        ]
        self.bonuses = np.array([_bonus(passage) for passage in paper.passages])

    def shortlist(self, vector: Array, stems: Counter[str]) -> Shortlist:
        cosines = self.sentences @ vector
        best = np.maximum.reduceat(cosines, self.starts[:-1])
        relevance = 0.3 * best + 0.3 * (self.wholes @ vector) + 0.4 * self._coverage(stems)
        overall = float(np.sort(relevance)[-2:].mean())
        count = PASSAGES if overall >= FLOOR else 0

        def retrieved(place: int) -> Retrieved:
            order = np.argsort(-cosines[self.starts[place] : self.starts[place + 1]], kind="stable")
            return Retrieved(
                passage=self.passages[place].id,
                relevance=round(relevance[place], 3),
                sentences=tuple(self.spans[place][each] for each in order),
            )

        ranked = np.argsort(-(relevance + self.bonuses), kind="stable")
        return Shortlist(relevance=round(overall, 3), passages=tuple(map(retrieved, ranked[:count])))

    def _coverage(self, stems: Counter[str]) -> Array:
        """BM25, divided by its greatest possible value so that factors and papers can be compared."""
        counts = np.array([[own[stem] for stem in stems] for own in self.stems], dtype=float)
        lengths = np.array([[own.total()] for own in self.stems])
        rarity = np.log1p((len(counts) + 1) / ((counts > 0).sum(axis=0) + 1))
        weights = rarity * list(stems.values())
        saturated = counts / (counts + 0.3 * (1 + lengths / _TYPICAL_STEMS))
        return np.asarray(saturated @ weights / (weights.sum() or 1))


def _bonus(passage: Passage) -> float:
    by_section = next((bonus for names, bonus in _SECTION_BONUS.items() if in_section(passage, names)), 0)
    return by_section + _CAPTION_BONUS * (passage.kind != "text")
