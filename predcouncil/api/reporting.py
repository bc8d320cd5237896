"""`report` and `remove`: analysing a stored map again. Neither needs Ray or torch."""

from collections.abc import Iterable
from pathlib import Path

from predcouncil.actors.output import output_folder
from predcouncil.pipelines.literature.publish import publish
from predcouncil.schemas.literature import MapSettings
from predcouncil.schemas.metrics import Metrics
from predcouncil.store.database import open_store
from predcouncil.store.paper_files import inherit_paper
from predcouncil.store.replacements import flag_versions
from predcouncil.store.studies import find_study, remove_study


def report_map(
    out: str | Path,
    *,
    exclude: Iterable[str] = (),
    all_members: bool = False,
    reference: str | None = None,
    permutations: int | None = None,
    seed: int = 0,
) -> Metrics:
    """Analyse a stored map again, and rewrite its report and tables.

    Parameters
    ----------
    out
        The map's folder.
    exclude
        The ids of studies to leave out of the metrics.
    all_members
        Whether members that did not pass the exam count too.
    reference
        The study to which distances are listed. By default it is the most distant one.
    permutations
        How many shuffles each permutation test makes.
    seed
        Seeds all random draws.

    Returns
    -------
    Metrics
        The content of metrics.json.

    Examples
    --------
    >>> report_map("out", exclude=["Smith2026"]).lc
    """
    with open_store(output_folder(out), write=True) as store:
        return publish(
            store,
            exclude=exclude,
            all_members=all_members,
            reference=reference,
            permutations=permutations,
            seed=seed,
        )


def remove(out: str | Path, study: str) -> str:
    """Delete a study's text, figures and scores from a map, and rewrite the report.

    Parameters
    ----------
    out
        The map's folder.
    study
        The study's id, in any letter case.

    Returns
    -------
    str
        The id as the map spelled it.

    Examples
    --------
    >>> remove("out", "Smith2026")
    """
    with open_store(output_folder(out), write=True) as store:
        study = find_study(store, study)
        inherit_paper(store, study)
        remove_study(store, study)
        flag_versions(store, {})
        if store.record("settings", MapSettings):
            publish(store)
        return study
