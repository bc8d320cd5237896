"""Analyse a map and write its report. Needs neither Ray nor torch."""

from collections.abc import Iterable
from pathlib import Path

from predcouncil.analysis.scores import score_array
from predcouncil.analysis.summary import summarise
from predcouncil.files.atomic import write_file
from predcouncil.files.tables import write_table
from predcouncil.report.exports import long_table, wide_table
from predcouncil.schemas.metrics import Metrics
from predcouncil.schemas.summary import Summary
from predcouncil.store.database import Store, open_store
from predcouncil.store.literature import load_literature
from predcouncil.store.studies import find_study

REPORT_FILE = "report.html"


def report(
    out: str | Path, *, exclude: Iterable[str] = (), permutations: int | None = None, seed: int = 0
) -> Metrics:
    """Analyse the map in `out` again."""
    with open_store(Path(out), write=True) as store:
        return publish(store, exclude=exclude, permutations=permutations, seed=seed)


def publish(
    store: Store, *, exclude: Iterable[str] = (), permutations: int | None = None, seed: int = 0
) -> Metrics:
    """Write report.html, scores.csv, table.csv and metrics.json."""
    literature = load_literature(store)
    metrics = Metrics(**dict(summarise(literature, exclude=[find_study(store, name) for name in exclude])))
    write_table(long_table(literature), store.folder / "scores.csv")
    write_table(wide_table(score_array(literature)), store.folder / "table.csv")
    write_file(store.folder / "metrics.json", metrics.model_dump_json(indent=1))
    return metrics


def snapshot(store: Store) -> Summary:
    """Each study's position and the headline figures as they stand. Writes nothing."""
    return summarise(load_literature(store))
