"""`cerebellum`: from texts to trained circuits and a report, doing only what is missing."""

from collections.abc import Iterable
from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.work import Observer
from predcouncil.analysis.cerebellum import summarise
from predcouncil.files.corpus import find_books
from predcouncil.files.documents import validated
from predcouncil.pipelines.cerebellum import intake
from predcouncil.pipelines.cerebellum.runs import Chain, Runs
from predcouncil.pipelines.shared.places import Paths, given_paths, output_folder
from predcouncil.pipelines.shared.shelf import Shelf
from predcouncil.report.cerebellum.findings import cautions, findings
from predcouncil.report.cerebellum.page import render_circuits
from predcouncil.results.jobs import CerebellumResult
from predcouncil.schemas.cerebellum import (
    DEFAULT_VECTORS,
    CerebellumSettings,
    CircuitResults,
    CircuitRun,
    Controls,
    Measures,
)
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.store.database import open_store
from predcouncil.version import __version__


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
    """Train each variant of the cerebellar circuit from each seed to predict the next word, and probe it."""
    asked = {
        "variants": intake.chosen_variants([variants] if isinstance(variants, str) else variants),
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
    files, labelled = find_books(given_paths(texts)), intake.read_treebanks(given_paths(treebank))
    with open_store(output_folder(out), create=True, holds="cerebellum") as store:
        books = intake.distinct_books(files, Shelf(store))
        key, corpus, remark = intake.prepared_corpus(books, settings, Shelf(store))
        designs = {name: intake.design_of(name, settings, len(corpus.training)) for name in settings.variants}
        runs = Runs(Coordinator(store, observer or Observer()), key, corpus, labelled)
        runs.submit(designs, settings.seeds, settings.vectors)
        runs.coordinator.run(runs.roles)
        done = [run for chain in runs.chains if (run := _published(chain, runs.shelf))]
        facts, controls = intake.facts_of(corpus, len(books)), store.result(runs.controls, Controls)
        results = CircuitResults(
            version=__version__,
            settings=settings,
            corpus=facts,
            summary=summarise(done),
            runs=done,
            controls=controls,
            cautions=[
                *filter(None, [remark]),
                *runs.cautions,
                *cautions(facts, controls, copies=len(files) - len(books)),
            ],
            failures=_failures(runs),
        )
        circuits = CerebellumResult(store.folder, results, tuple(findings(results)))
        store.files.write("results.json", results.model_dump_json(indent=1))
        store.files.write(REPORT_FILE, render_circuits(results, circuits.findings))
        return circuits


def _published(chain: Chain, shelf: Shelf) -> CircuitRun | None:
    """A finished run, with its checkpoint copied to a name that a user can type."""
    measures, weights = shelf.store.result(chain.measures, Measures), shelf.stored(chain.epochs[-1])
    if not (measures and weights):
        return None
    name, folder = f"circuits/{chain.variant}-{chain.seed}.npz", shelf.store.folder
    shelf.store.files.write(name, (folder / weights.file).read_bytes())
    return CircuitRun(
        variant=chain.variant, seed=chain.seed, design=chain.design, checkpoint=name, **dict(measures)
    )


def _failures(runs: Runs) -> list[Failure]:
    owed = {
        f"{chain.variant}, seed {chain.seed}": [chain.measures, *chain.epochs, chain.codes or ""]
        for chain in runs.chains
    } | {"the controls": [runs.controls]}
    faults = {
        item: next(filter(None, map(runs.shelf.store.fault, keys)), None) for item, keys in owed.items()
    }
    return [Failure(item=item, cause=fault.cause) for item, fault in faults.items() if fault]
