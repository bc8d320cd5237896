"""Recognises two versions of one study, such as a preprint and the published paper."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

from predcouncil.schemas.paper import Paper

if TYPE_CHECKING:
    from numpy import int64
    from numpy.typing import NDArray

# bioRxiv and medRxiv (whose publisher's journals share 10.1101), arXiv, OSF, Research Square, SSRN and more.
_PREPRINT_DOI = re.compile(r"10\.1101/\d|10\.(?:64898|48550|31234|31219|21203|2139|20944|22541)/")
_OPENING_PASSAGES, _OPENING_WORDS = 5, 300
_PHRASE_WORDS = 4
# A phrase or title that more papers than this share is too common to identify a study.
_MOST_VERSIONS = 8


@dataclass(frozen=True)
class _Fingerprint:
    doi: str
    author: str
    title: tuple[str, ...]
    phrases: "NDArray[int64]"  # hashes, of the opening, which is mostly the abstract


def same_study(papers: Mapping[str, Paper]) -> dict[str, str]:
    """Map the id of each preprint or other duplicate to the id of the preferred version."""
    ids = sorted(papers, key=lambda study: (_preference(papers[study]), study))
    fingerprints = [_fingerprint(papers[study]) for study in ids]
    preferred: dict[int, int] = {}
    for first, second in sorted(_candidates(fingerprints), key=lambda pair: pair[::-1]):
        best = preferred.get(first, first)
        if (
            second not in preferred
            and _same(fingerprints[first], fingerprints[second])
            and not _both_published(fingerprints[best], fingerprints[second])
        ):
            preferred[second] = best
    return {ids[second]: ids[best] for second, best in preferred.items()}


def is_revision(old: Paper, new: Paper) -> bool:
    """Whether one paper is an edit of the other. Most word pairs survive an edit, even in a short text."""
    pairs = (_phrases(_words(" ".join(each.text for each in paper.passages)), 2) for paper in (old, new))
    return (old.title, old.doi) == (new.title, new.doi) and _shared(*pairs) >= 0.5


def first_passages(paper: Paper) -> Paper:
    """The paper with only its first passages, which are enough to compare versions."""
    return paper.model_copy(update={"passages": paper.passages[:_OPENING_PASSAGES]})


def _preference(paper: Paper) -> tuple[int, int, int]:
    """A sort key: published papers first, then the latest, then those with page numbers."""
    rank = 1 if not paper.doi else 2 if _PREPRINT_DOI.match(paper.doi) else 0
    return rank, -(paper.year or 0), not any(passage.page for passage in paper.passages[:1])


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold())))


def _fingerprint(paper: Paper) -> _Fingerprint:
    words = _words(" ".join(p.text for p in first_passages(paper).passages if p.kind == "text"))[
        :_OPENING_WORDS
    ]
    # eLife numbers the versions of an article after its DOI.
    doi = re.sub(r"(elife\.\d+)\.\d$", r"\1", (paper.doi or "").lower())
    author = "".join(_words(paper.first_author or "")[-1:])
    return _Fingerprint(doi, author, tuple(_words(paper.title)), _phrases(words, _PHRASE_WORDS))


def _phrases(words: list[str], length: int) -> "NDArray[int64]":
    """Hashes of the word n-grams. They are an array, since sets would take ten times the memory."""
    import numpy as np

    phrases = zip(*(words[start:] for start in range(length)), strict=False)
    return np.unique(np.fromiter(map(hash, phrases), np.int64))


def _shared(one: "NDArray[int64]", other: "NDArray[int64]") -> float:
    import numpy as np

    return len(np.intersect1d(one, other, assume_unique=True)) / max(len(one), len(other), 1)


def _candidates(fingerprints: list[_Fingerprint]) -> set[tuple[int, int]]:
    import numpy as np

    if not fingerprints:
        return set()
    keys = [
        np.array([*map(hash, filter(None, (m.doi, m.title))), *m.phrases], np.int64) for m in fingerprints
    ]
    holders, flat = (
        np.repeat(np.arange(len(keys), dtype=np.int32), list(map(len, keys))),
        np.concatenate(keys),
    )
    holders = holders[np.argsort(flat, kind="stable")]
    flat.sort()
    repeated = np.unique(flat[1:][flat[1:] == flat[:-1]])
    spans = zip(np.searchsorted(flat, repeated), np.searchsorted(flat, repeated, "right"), strict=True)
    groups = (holders[start:end].tolist() for start, end in spans if end - start <= _MOST_VERSIONS)
    return {pair for group in groups for pair in combinations(group, 2)}


def _both_published(one: _Fingerprint, other: _Fingerprint) -> bool:
    return one.doi != other.doi and all(m.doi and not _PREPRINT_DOI.match(m.doi) for m in (one, other))


def _same(one: _Fingerprint, other: _Fingerprint) -> bool:
    """Whether two papers are one study. The title is never enough: DOI, author or text must also agree."""
    shared_title = len({*one.title} & {*other.title}) / max(len({*one.title, *other.title}), 1)
    shared_text = _shared(one.phrases, other.phrases)
    if one.doi and one.doi == other.doi:
        return shared_title >= 0.5 or shared_text >= 0.2
    if one.author and other.author and one.author != other.author:
        return one.title == other.title and shared_text >= 0.5
    has_author = bool(one.author and other.author)
    has_preprint = any(_PREPRINT_DOI.match(fingerprint.doi) for fingerprint in (one, other))
    if one.title == other.title:
        return shared_text >= 0.5 or (
            has_author and len(one.title) >= 5 and (has_preprint or shared_text >= 0.2)
        )
    # Papers are often retitled in review, but sister papers share phrases too.
    return has_author and has_preprint and shared_text >= (0.25 if shared_title >= 0.6 else 0.4)
