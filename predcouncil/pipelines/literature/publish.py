"""Analyse a map and write its report. Needs neither Ray nor torch."""

from collections.abc import Iterable
from dataclasses import replace

from predcouncil.analysis.literature.metrics import analyse, check_sampling
from predcouncil.analysis.literature.scores import score_array
from predcouncil.analysis.literature.summary import summarise
from predcouncil.files.tables import write_csv
from predcouncil.pipelines.literature.settings_files import SettingsTracker
from predcouncil.report.literature.evidence import cited_cells
from predcouncil.report.literature.exports import long_table, wide_table
from predcouncil.report.literature.findings import with_sentences
from predcouncil.report.literature.page import map_page
from predcouncil.schemas.metrics import Metrics
from predcouncil.schemas.names import readable
from predcouncil.schemas.reported import METRICS_FILE, REPORT_FILE
from predcouncil.schemas.summary import Summary
from predcouncil.store.database import Store
from predcouncil.store.grading import graded_literature
from predcouncil.store.studies import find_study
from predcouncil.version import __version__

LONG_TABLE, WIDE_TABLE = "scores.csv", "table.csv"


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

    `exclude` names studies to leave out of the metrics. `all_members` also counts those that did not pass the
    exam. `reference` is the study to which distances are listed; by default, the most distant.
    """
    check_sampling(permutations, seed)
    excluded = [find_study(store, name) for name in ([exclude] if isinstance(exclude, str) else exclude)]
    reference = reference and find_study(store, reference)
    literature = graded_literature(store)
    with store.files.replacing(LONG_TABLE) as draft:
        write_csv(long_table(literature), draft)
    scores = score_array(literature)
    # The other cells of a large map would take as much memory as all of its analysis.
    literature = replace(
        literature, cells=cited_cells(literature.cells), edited=SettingsTracker(store).edited()
    )
    store.files.write_table(WIDE_TABLE, wide_table(scores))
    metrics = analyse(
        scores,
        exam=literature.exam,
        exclude=excluded,
        all_members=all_members,
        reference=reference,
        permutations=permutations,
        seed=seed,
    )
    metrics = with_sentences(metrics, literature)
    store.files.write(METRICS_FILE, metrics.model_dump_json(indent=1))
    with store.files.replacing(REPORT_FILE) as draft, draft.open("w", encoding="utf-8") as page:
        page.writelines(map(readable, map_page(literature, scores, metrics, __version__)))
    return metrics


def snapshot(store: Store) -> Summary:
    """Each study's position and the headline metrics as they stand. Samples nothing and writes nothing."""
    return summarise(graded_literature(store))
