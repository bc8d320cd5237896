"""Analyse a map and write its report. Needs neither Ray nor torch."""

from collections.abc import Iterable
from pathlib import Path

from predcouncil import __version__
from predcouncil.analysis.literature.metrics import analyse
from predcouncil.analysis.literature.scores import score_array
from predcouncil.analysis.literature.summary import summarise
from predcouncil.pipelines.literature.grading import graded_literature
from predcouncil.pipelines.shared.places import output_folder
from predcouncil.report.literature.exports import long_table, wide_table
from predcouncil.report.literature.findings import cautions, findings
from predcouncil.report.literature.page import map_page
from predcouncil.schemas.metrics import Metrics
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.schemas.summary import Summary
from predcouncil.store.database import Store, open_store
from predcouncil.store.studies import find_study

LONG_TABLE, WIDE_TABLE = "scores.csv", "table.csv"


def report_map(
    out: str | Path,
    *,
    exclude: Iterable[str] = (),
    all_members: bool = False,
    reference: str | None = None,
    permutations: int | None = None,
    seed: int = 0,
) -> Metrics:
    """Analyse the map in `out` again. The options are those of `publish`."""
    with open_store(output_folder(out), write=True) as store:
        return publish(
            store,
            exclude=exclude,
            all_members=all_members,
            reference=reference,
            permutations=permutations,
            seed=seed,
        )


def publish(
    store: Store,
    *,
    exclude: Iterable[str] = (),
    all_members: bool = False,
    reference: str | None = None,
    permutations: int | None = None,
    seed: int = 0,
) -> Metrics:
    """Write report.html, scores.csv, table.csv and metrics.json.

    `exclude` names studies to leave out of the figures. `all_members` also counts those that did not pass the
    exam. `reference` is the study to which distances are listed; by default, the most distant.
    """
    literature = graded_literature(store)
    scores = score_array(literature)
    metrics = analyse(
        scores,
        exam=literature.exam,
        exclude=[find_study(store, name) for name in ([exclude] if isinstance(exclude, str) else exclude)],
        all_members=all_members,
        reference=reference and find_study(store, reference),
        permutations=permutations,
        seed=seed,
    )
    words = {"findings": findings(scores.glossary, metrics), "cautions": cautions(literature, metrics)}
    metrics = metrics.model_copy(update={name: tuple(sentences) for name, sentences in words.items()})
    store.files.write_table(LONG_TABLE, long_table(literature))
    store.files.write_table(WIDE_TABLE, wide_table(scores))
    store.files.write("metrics.json", metrics.model_dump_json(indent=1))
    store.files.write(REPORT_FILE, map_page(literature, scores, metrics, __version__))
    return metrics


def snapshot(store: Store) -> Summary:
    """Each study's position and the headline figures as they stand. Samples nothing and writes nothing."""
    return summarise(graded_literature(store))
