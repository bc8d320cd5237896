"""The sentences of a paper that speak to a factor, found once for all members."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from predcouncil.agents.scorer.contexts import ContextFinder
from predcouncil.agents.scorer.evidence import has_statistic
from predcouncil.agents.sentences import sentence_spans
from predcouncil.schemas.answer import Excerpt, Shortlist
from predcouncil.schemas.council import Model
from predcouncil.schemas.glossary import Factor, Glossary
from predcouncil.schemas.paper import Paper

# The relevance at which a sentence raises a factor, and how many such sentences are kept for each context.
FLOOR, STATEMENTS = 0.55, 4
# Results use a paper's own shorthand. Where the paper as a whole covers a factor, they need cover less.
PAPER_FLOOR, RESULT_FLOOR, RESULTS = 0.8, 0.3, 15
_FEWEST_WORDS, _MOST_CHARACTERS = 4, 900

# These go into each unit's key: reword them whenever retrieval changes.
RULES = (
    "A sentence's relevance to a factor is the mean, over the content words of the claim or its "
    "opposite, of the "
    f"cosine to the sentence's closest word. A paper raises a factor if some sentence reaches {FLOOR}.",
    f"The {STATEMENTS} most relevant such sentences are retrieved for each context, and as many general "
    "ones. "
    f"Where a study as a whole covers a quantitative factor to {PAPER_FLOOR}, so are up to {RESULTS} of its "
    f"sentences with a statistic and a relevance of {RESULT_FLOOR}.",
    f"Questions, and sentences of under {_FEWEST_WORDS} words or over {_MOST_CHARACTERS} characters, are "
    "not retrieved.",
    "A sentence is about a context if it, an earlier sentence of its passage or its heading uses one of the "
    "context's terms. Any other sentence is general.",
)


def sentences_of(paper: Paper, glossary: Glossary) -> list[tuple[str, Excerpt]]:
    """The sentences and table rows that could state something, with their contexts."""
    finder = ContextFinder(glossary.contexts, " ".join(passage.text for passage in paper.passages))
    found = []
    for passage in paper.passages:
        rows = [row.span() for row in re.finditer(".+", passage.text)]
        spans = rows if passage.kind == "table" else sentence_spans(passage.text)
        texts = [passage.text[start:end] for start, end in spans]
        about = finder.of_sentences(passage.section, texts)
        found += [
            (text, Excerpt(passage=passage.id, start=start, end=end, contexts=contexts))
            for text, (start, end), contexts in zip(texts, spans, about, strict=True)
            if len(text.split()) >= _FEWEST_WORDS and len(text) <= _MOST_CHARACTERS and not text.endswith("?")
        ]
    return found


class _Coverage(NamedTuple):
    """The mean, over a statement's content words, of the cosine to the closest word of a text.

    With one vector for a whole sentence, "prediction error" would pass for "gamma carries prediction errors".
    """

    by_sentence: list[float]
    by_paper: float


class Retriever:
    def __init__(self, model: Model) -> None:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        from predcouncil.engines.transformers.embedding import Embedder

        self.embed = partial(Embedder(model), skip=ENGLISH_STOP_WORDS)

    def __call__(self, shared: tuple[Paper, Glossary], factors: Sequence[Factor]) -> list[Shortlist]:
        import torch

        paper, glossary = shared
        sentences = sentences_of(paper, glossary)
        if not sentences:
            return [Shortlist(raised=False, excerpts=()) for _ in factors]
        words = self.embed([text for text, _ in sentences])
        all_words, lengths = torch.cat(words), torch.tensor([len(each) for each in words])

        def coverage(statement: torch.Tensor) -> _Coverage:
            closest = torch.segment_reduce(all_words @ statement.T, "max", lengths=lengths, initial=0)
            by_sentence, by_paper = closest.mean(dim=1).nan_to_num(), closest.amax(dim=0).mean().nan_to_num()
            return _Coverage(by_sentence.tolist(), by_paper.item())

        return [
            _shortlist(
                sentences,
                *map(coverage, self.embed([factor.claim, factor.opposite])),
                scope=glossary.scope(factor),
                wants_results=factor.evidence == "quantitative" and paper.type != "review",
            )
            for factor in factors
        ]


def _shortlist(
    sentences: Sequence[tuple[str, Excerpt]],
    claim: _Coverage,
    opposite: _Coverage,
    *,
    scope: Sequence[str],
    wants_results: bool,
) -> Shortlist:
    relevance = list(map(max, claim.by_sentence, opposite.by_sentence))
    ranked = sorted(range(len(sentences)), key=lambda index: -relevance[index])
    raised = relevance[ranked[0]] >= FLOOR
    chosen: set[int] = set()
    # Each context has a list of its own, so that general statements cannot crowd out its results.
    for context in (None, *scope):
        about = [index for index in ranked if context in (sentences[index][1].contexts or [None])]
        chosen.update(index for index in about[:STATEMENTS] if relevance[index] >= FLOOR or not raised)
        if raised and wants_results and max(claim.by_paper, opposite.by_paper) >= PAPER_FLOOR:
            results = (index for index in about if has_statistic(sentences[index][0]))
            chosen.update(index for index in islice(results, RESULTS) if relevance[index] >= RESULT_FLOOR)
    excerpts = [
        sentences[index][1].model_copy(
            update={
                "relevance": round(relevance[index], 3),
                "nearer_opposite": opposite.by_sentence[index] > claim.by_sentence[index],
            }
        )
        for index in ranked
        if index in chosen
    ]
    return Shortlist(raised=raised, excerpts=tuple(excerpts))
