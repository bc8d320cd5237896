"""`cerebellum`: from texts to trained circuits and a report, doing only what is missing."""

from collections.abc import Iterable
from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.output import output_folder
from predcouncil.actors.work import Observer
from predcouncil.agents.cerebellum.roles import read_treebanks
from predcouncil.agents.cerebellum.variants import chosen_variants, design_of
from predcouncil.files.corpus import find_books
from predcouncil.files.documents import validated
from predcouncil.files.paths import Paths, given_paths
from predcouncil.pipelines.cerebellum import inputs
from predcouncil.pipelines.cerebellum.plan import CerebellumPlan
from predcouncil.pipelines.cerebellum.publish import publish
from predcouncil.results.jobs import CerebellumResult
from predcouncil.schemas.cerebellum import (
    DEFAULT_VECTORS,
    CerebellumSettings,
)
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.store.database import open_store


def cerebellum(
    texts: Paths,
    out: str | Path,
    *,
    variants: str | Iterable[str] = "base",
    seeds: int = 1,
    epochs: int | None = None,
    sentences: int | None = None,
    vocabulary: int = 3000,
    cells: int = 192,
    rate: float = 0.0064,
    decay: bool = True,
    vectors: str | Path | None = None,
    treebank: Paths = (),
    observer: Observer | None = None,
) -> CerebellumResult:
    """Train the cerebellar circuit to predict the next word, and probe it for syntax.

    Parameters
    ----------
    texts
        Plain text files, or folders of them.
    out
        The job's folder.
    variants
        The variants of the circuit to train, or "all".
    seeds
        How many times to train each variant.
    epochs
        Passes over the text. The default is as many as fit in the paper's training, and at most eight.
    sentences
        The most sentences to train on.
    vocabulary
        How many of the commonest words the circuit knows.
    cells
        The number of Purkinje cells.
    rate, decay
        The learning rate, and whether it falls during training.
    vectors
        A file of word vectors or an embedding model, for the modular variant.
    treebank
        CoNLL-U files or folders, for a probe on real sentences.
    observer
        Receives the job's progress.

    Returns
    -------
    CerebellumResult
        `.results`, which is the content of results.json, with `.findings` and `.report`.

    Examples
    --------
    >>> cerebellum("books", "out", variants="base", seeds=3).findings
    """
    asked = {
        "variants": chosen_variants([variants] if isinstance(variants, str) else variants),
        "seeds": seeds,
        "epochs": epochs,
        "sentences": sentences,
        "vocabulary": vocabulary,
        "cells": cells,
        "rate": rate,
        "decay": decay,
        "vectors": str(vectors or DEFAULT_VECTORS),
    }
    settings = validated(CerebellumSettings, asked, "The settings")
    files, labelled = find_books(given_paths(texts)), read_treebanks(given_paths(treebank))
    with open_store(output_folder(out), create=True, holds="cerebellum") as store:
        books = inputs.distinct_books(files, ArtifactStore(store))
        key, corpus, remark = inputs.prepared_corpus(books, settings, ArtifactStore(store))
        designs = {name: design_of(name, settings, len(corpus.training)) for name in settings.variants}
        plan = CerebellumPlan(ArtifactStore(store), settings, designs, (key, corpus), labelled)
        Coordinator(store, observer).run(plan.work())
        facts, remarks = inputs.facts_of(corpus, len(books)), [remark] if remark else []
        return publish(plan, settings, facts, remarks, copies=len(files) - len(books))
