"""What a user asks for and hands in, checked before any training."""

from collections.abc import Sequence
from pathlib import Path

from predcouncil.agents.cerebellum.text import (
    PADDING,
    UNKNOWN,
    Corpus,
    is_target,
    sentences_of,
    split_corpus,
    without_repeats,
)
from predcouncil.files.corpus import read_book
from predcouncil.schemas.cerebellum import CerebellumSettings, CorpusFacts
from predcouncil.schemas.names import readable
from predcouncil.schemas.record import digest
from predcouncil.store.artifacts import ArtifactStore

# Raised when a change in the code would give other sentences.
_VERSION = 1


def distinct_books(paths: Sequence[Path], artifacts: ArtifactStore) -> dict[str, tuple[Path, str]]:
    """Each title's file and fingerprint. A copy is left out, since it could land on both sides of a split."""
    firsts = {artifacts.fingerprint(path): path for path in reversed(paths)}
    books: dict[str, tuple[Path, str]] = {}
    for fingerprint, path in sorted(firsts.items(), key=lambda book: (book[1].name, book[0])):
        title = readable(path.name)
        books[f"{title} ({fingerprint[:6]})" if title in books else title] = (path, fingerprint)
    return books


def prepared_corpus(
    books: dict[str, tuple[Path, str]], settings: CerebellumSettings, artifacts: ArtifactStore
) -> tuple[str, Corpus, str]:
    """The corpus's key, the corpus, and a remark if repeated passages were left out of it."""
    contents = {title: fingerprint for title, (_, fingerprint) in books.items()}
    key = digest("corpus", _VERSION, contents, settings.vocabulary, settings.sentences)
    sifted = digest(key, "without repeats")
    if not (stored := artifacts.find(sifted)):
        read = {title: sentences_of(read_book(path)) for title, (path, _) in books.items()}
        kept = without_repeats(read)
        repeats = sum(len(read[title]) - len(kept[title]) for title in read)
        remark = f"{repeats:,} sentences lie in passages that occur again, and count once." if repeats else ""
        split = split_corpus(kept, settings.vocabulary, settings.sentences)
        artifacts.store.save(sifted, stored := artifacts.save(vars(split), remark))
    # Texts with no repeats keep their plain key, and with it the circuits that were trained on them.
    return sifted if stored.remark else key, Corpus(**artifacts.load_all(sifted) or {}), stored.remark


def facts_of(split: Corpus, books: int) -> CorpusFacts:
    held = split.held_sentences
    return CorpusFacts(
        books=books,
        held_out_books=split.held_titles.tolist(),
        training_sentences=len(split.training),
        training_targets=int(is_target(split.training).sum()),
        held_out_sentences=len(held),
        vocabulary=len(split.vocabulary) - 1,
        unknown=float((held[held != PADDING] == UNKNOWN).mean()),
    )
