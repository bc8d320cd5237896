"""`load_map`: a stored literature map as tables and plots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from predcouncil.actors.output import output_folder
from predcouncil.analysis.literature.scores import Scores, score_array
from predcouncil.analysis.literature.selection import counted
from predcouncil.results import map_tables
from predcouncil.results.map_metrics import fresh_metrics, read_metrics_file, stored_metrics
from predcouncil.results.report_check import report_says
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import Literature
from predcouncil.schemas.metrics import Metrics
from predcouncil.schemas.reported import METRICS_FILE, REPORT_FILE, JobResult
from predcouncil.store.database import open_store
from predcouncil.store.grading import graded_literature

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_UPDATE = "Run `predcouncil report` on the folder to update it."
_OLD_METRICS = (
    f"{METRICS_FILE} is missing, edited or out of date, so these metrics were computed from the stored"
    f" scores. The report may differ from them. {_UPDATE}"
)
_OLD_REPORT = f"{REPORT_FILE} is missing or does not show these metrics. {_UPDATE}"


@dataclass(frozen=True, repr=False, eq=False)
class StoredMap(JobResult):
    """A literature map, as it stood when `load_map` read it.

    Attributes
    ----------
    scores, studies, claims, hypotheses : pandas.DataFrame
        Tidy tables, in which a missing score is NaN. Each has its own docstring.
    metrics : Metrics
        The record of ``metrics.json``, with the findings as sentences in ``metrics.findings``.
    cautions : tuple of str
        The report's cautions, and whether the folder's files are out of date.
    glossary : Glossary
        The glossary under which the scores were made.
    folder, report : pathlib.Path
        The map's folder, and its ``report.html``.
    """

    metrics: Metrics
    cautions: tuple[str, ...]
    _literature: Literature
    # Of the studies and members that count toward `metrics`.
    _counted: Scores

    @property
    def glossary(self) -> Glossary:
        """The glossary under which the scores were made."""
        return self._counted.glossary

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each study, model, context and factor, with the columns of ``scores.csv``.

        It holds every score. `counted` says whether a row counts toward the metrics. `counts_as` is the
        member that the row is counted under. It differs from `model` only if one model has several names.
        """
        return map_tables.score_table(self._literature, self.metrics)

    @cached_property
    def studies(self) -> pd.DataFrame:
        """A row for each counted study, context and hypothesis.

        `score` is the council's mean and `sem` its standard error across members. `factors` and `members`
        say how many it rests on. `distance` is the study's mean-square difference from the other studies.
        """
        return map_tables.study_table(self._counted, self.metrics)

    @cached_property
    def claims(self) -> pd.DataFrame:
        """A row for each factor in each context where it applies.

        `mean` is the mean over counted studies of the council's score, and `low` and `high` bound its 95%
        interval. Of the `studies` with a score, `supporting` lie above 0 and `opposing` below.
        """
        return map_tables.claim_table(self._counted, self.metrics)

    @cached_property
    def hypotheses(self) -> pd.DataFrame:
        """A row for each context and hypothesis, with the report's `mean`, `low`, `high` and `studies`."""
        return map_tables.hypothesis_table(self._counted, self.metrics)

    def plot_studies(
        self,
        *,
        context: str | Sequence[str] | None = None,
        hypotheses: str | Sequence[str] | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Plot the studies in hypothesis space, with a panel for each context and pair of hypotheses.

        The shaded area is the projection of the ellipsoid whose volume gives the temperature. Outliers are
        named. A study that lacks one of a panel's coordinates is left out of that panel.

        Parameters
        ----------
        context : str or list of str, optional
            The ids of the contexts to draw. The default is all of them.
        hypotheses : str or list of str, optional
            The ids of the hypotheses. The default is the glossary's first three.
        ax : matplotlib.axes.Axes, optional
            Draw the first two of the hypotheses on these axes, with the contexts together.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> load_map("my-map").plot_studies(hypotheses=["H1", "H2"]).savefig("studies.pdf")
        """
        from predcouncil.results.map_plots import plot_studies

        return plot_studies(self._counted, self.metrics, context, hypotheses, ax)

    def plot_claims(
        self,
        *,
        context: str | Sequence[str] | None = None,
        hypotheses: str | Sequence[str] | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Plot the mean support for each claim, with its 95% interval if five or more studies address it.

        Parameters
        ----------
        context : str or list of str, optional
            The ids of the contexts to draw. The default is all of them.
        hypotheses : str or list of str, optional
            Draw only the claims of these hypotheses.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> load_map("my-map").plot_claims(hypotheses="H2").savefig("claims.pdf")
        """
        from predcouncil.results.map_plots import plot_claims

        return plot_claims(self.glossary, self.claims, context, hypotheses, ax)

    def plot_heatmap(
        self,
        *,
        context: str | Sequence[str] | None = None,
        hypotheses: str | Sequence[str] | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Plot the council's mean score for each study and factor. A cell with no score is grey.

        Parameters
        ----------
        context : str or list of str, optional
            The ids of the contexts, which stand side by side. The default is all of them.
        hypotheses : str or list of str, optional
            Draw only the factors of these hypotheses.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> load_map("my-map").plot_heatmap(context="LO").savefig("heatmap.pdf")
        """
        from predcouncil.results.map_plots import plot_heatmap

        return plot_heatmap(self._counted, context, hypotheses, ax)

    def _shown(self) -> dict[str, object]:
        shown = {"folder": self.folder, "glossary": self.glossary.name, **self.metrics._shown()}
        return shown | {"cautions": self.cautions}


def load_map(folder: str | Path) -> StoredMap:
    """Read a literature map for analysis. This writes nothing, and works while a job is running.

    The scores come from the map's database, so edits to ``scores.csv`` have no effect. The studies and
    members that count are those of the last report, including any ``--exclude``. If ``metrics.json`` does
    not match the scores, the metrics are computed again in memory, and `cautions` says so.

    Parameters
    ----------
    folder : str or pathlib.Path
        The output folder of `map_papers` or `import_scores`.

    Returns
    -------
    StoredMap
        The tables `scores`, `studies`, `claims` and `hypotheses`, with `metrics`, `report` and plots.

    Raises
    ------
    InputError
        If the folder holds no map, or one that cannot be read.

    Examples
    --------
    >>> literature = predcouncil.load_map("my-map")
    >>> literature.claims.sort_values("mean").head()
    >>> literature.plot_studies().savefig("studies.pdf")
    """
    folder = output_folder(folder)
    with open_store(folder) as store:
        # One read transaction, so that a running job cannot change the map between two queries.
        store.db.execute("BEGIN")
        literature, content = graded_literature(store), read_metrics_file(folder)
        unedited = store.files.is_ours(METRICS_FILE)
    scores = score_array(literature)
    if metrics := stored_metrics(content, literature, scores) if unedited else None:
        current = report_says(folder / REPORT_FILE, (*metrics.cautions, *metrics.findings))
        outdated = () if current else (_OLD_REPORT,)
    else:
        metrics, outdated = fresh_metrics(content, literature, scores), (_OLD_METRICS,)
    chosen = counted(scores, metrics.selection.excluded, metrics.selection.left_out)
    return StoredMap(folder, metrics, (*outdated, *metrics.cautions), literature, chosen)
