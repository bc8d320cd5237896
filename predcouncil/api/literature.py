"""Mapping a literature: `map`, `add` and `read`."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from predcouncil.actors.output import output_folder
from predcouncil.actors.work import Observer
from predcouncil.agents.reader.sources import find_sources
from predcouncil.agents.scorer.validation import answer_schema
from predcouncil.councils import CouncilLike, load_council
from predcouncil.files.paths import Paths, given_paths
from predcouncil.ontology import GlossaryLike, given_glossary, load_glossary
from predcouncil.ontology.exam import exam_for
from predcouncil.pipelines.literature.mapping import run_map, run_read, stored_settings
from predcouncil.pipelines.literature.papers import Papers
from predcouncil.pipelines.literature.publish import publish, snapshot
from predcouncil.results.literature import MapResult, ReadResult
from predcouncil.schemas.failure import Failure
from predcouncil.store.database import open_store
from predcouncil.store.studies import DESCRIBE, EXAM, SCORE, load_failures, load_settings, load_studies


def map_papers(
    papers: Paths,
    out: str | Path,
    *,
    council: CouncilLike | None = None,
    glossary: GlossaryLike | None = None,
    ontology: GlossaryLike | None = None,
    figures: bool | None = None,
    observer: Observer | None = None,
) -> MapResult:
    """Read papers, have a council score them against a glossary, and write the report.

    Finished work is reused. An option that is not given keeps the value that the map already has.

    Parameters
    ----------
    papers
        Files or folders of PDF, JATS XML, Markdown, text, BibTeX or RIS.
    out
        The map's folder.
    council
        A preset's name, "ollama:MODEL", a YAML file, a `Council` or a dictionary. A new map's default suits
        the hardware.
    glossary, ontology
        Two names for one option: a shipped glossary's name, a YAML file, a spreadsheet, a `Glossary` or a
        dictionary. A new map's default is "hpc-36".
    figures
        Whether a vision model describes the figures. A new map's default is True.
    observer
        Receives the job's progress.

    Returns
    -------
    MapResult
        `.metrics`, `.report`, `.studies`, `.failures`, and the studies `.replaced` by an edited file.

    Examples
    --------
    >>> result = map_papers("papers", "out", council="light", glossary="claims.xlsx")
    >>> result.metrics.lc
    """
    files, failures = find_sources(given_paths(papers))
    # Faulty settings are refused before a folder is made.
    if (glossary := given_glossary(glossary, ontology)) is not None:
        load_glossary(glossary)
    if isinstance(glossary, str | Path):
        exam_for(glossary)
    if council is not None:
        load_council(council)
    with open_store(output_folder(out), create=True) as store:
        observer = observer or Observer()
        run_map(found := Papers(store, observer, files), observer, council, glossary, figures)
        return _map_result(found, failures)


def add_papers(papers: Paths, out: str | Path, *, observer: Observer | None = None) -> MapResult:
    """Add papers to a map, using the map's own council and glossary.

    Parameters
    ----------
    papers
        Files or folders, as for `map_papers`.
    out
        The folder of an existing map.
    observer
        Receives the job's progress.

    Returns
    -------
    MapResult
        As for `map_papers`. `.before` has the metrics as they were before these papers.

    Examples
    --------
    >>> add_papers("Smith2026.pdf", "out").studies
    """
    files, failures = find_sources(given_paths(papers))
    with open_store(output_folder(out), write=True) as store:
        stored_settings(store)
        before, observer = snapshot(store), observer or Observer()
        run_map(found := Papers(store, observer, files), observer)
        return replace(_map_result(found, failures), before=before)


def read_papers(
    papers: Paths, out: str | Path, *, figures: bool = True, observer: Observer | None = None
) -> ReadResult:
    """Write each paper as the council would read it, in `out`/papers, and score nothing.

    Parameters
    ----------
    papers
        Files or folders, as for `map_papers`.
    out
        A new folder, or that of a map.
    figures
        Whether a vision model describes the figures.
    observer
        Receives the job's progress.

    Returns
    -------
    ReadResult
        `.studies`, `.failures` and `.replaced`.

    Examples
    --------
    >>> read_papers("papers", "out", figures=False).failures
    """
    files, failures = find_sources(given_paths(papers))
    with open_store(output_folder(out), create=True) as store:
        observer = observer or Observer()
        run_read(found := Papers(store, observer, files), observer, figures=figures)
        return _read_result(found, failures, roles=[DESCRIBE])


def _read_result(papers: Papers, failures: Sequence[Failure], roles: Iterable[str]) -> ReadResult:
    store, unread = papers.store, papers.finish()
    known = load_studies(store)
    studies = tuple(dict.fromkeys(study for study in papers.given.values() if study in known))
    failed = (*failures, *unread, *load_failures(store, set(roles)))
    return ReadResult(store.folder, studies, failed, replaced=tuple(papers.replacements.replaced))


def _map_result(papers: Papers, failures: Sequence[Failure]) -> MapResult:
    store, read = papers.store, _read_result(papers, failures, roles=[DESCRIBE, SCORE, EXAM])
    store.files.write(
        "answer.schema.json", json.dumps(answer_schema(load_settings(store).glossary), indent=1)
    )
    return MapResult(**vars(read), metrics=publish(store))
