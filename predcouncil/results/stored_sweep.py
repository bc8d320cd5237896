"""`load_sweep`: a stored brain sweep as tables and plots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from predcouncil.actors.output import output_folder
from predcouncil.errors import InputError
from predcouncil.report.brain.findings import findings
from predcouncil.results.report_check import report_says
from predcouncil.results.sweep_tables import COLUMNS, read_sweep_table
from predcouncil.schemas.reported import METRICS_FILE, REPORT_FILE, JobResult
from predcouncil.schemas.sweep import Sweep
from predcouncil.schemas.sweep_results import ALL, SweepTables
from predcouncil.store.database import FILE_NAME, open_store

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RUN_AGAIN = "Run `predcouncil brain` on the folder again: finished work is reused."
_OUTDATED = (
    f"{REPORT_FILE} is missing or does not match these settings and tables. The last run was stopped, is"
    " still going, or was made by another version, so the tables may come from other settings."
    f" {_RUN_AGAIN}"
)


@dataclass(frozen=True, repr=False, eq=False)
class StoredSweep(JobResult):
    """A brain sweep, as it stood when `load_sweep` read it.

    Attributes
    ----------
    summary, group, best, permutations : pandas.DataFrame
        The tables that `brain_sweep` returns, with the same columns and types.
    settings : Sweep
        The settings of the last run, with each model's revision, layers and main layer filled in.
    findings : tuple of str
        The report's findings. There are none if the report is out of date.
    cautions : tuple of str
        Whether the tables may be out of date. Cautions about the scans are in the report.
    folder, report : pathlib.Path
        The sweep's folder, and its ``report.html``.
    """

    summary: pd.DataFrame
    group: pd.DataFrame
    best: pd.DataFrame
    permutations: pd.DataFrame
    settings: Sweep
    findings: tuple[str, ...]
    cautions: tuple[str, ...]

    def plot_layers(
        self,
        *,
        region: str | Sequence[str] | None = ALL,
        model: str | Sequence[str] | None = None,
        controls: bool = True,
        ax: Axes | None = None,
    ) -> Figure:
        """Plot the brain score by layer, as the mean over subjects with its standard error.

        Parameters
        ----------
        region : str or list of str, default "all"
            The regions, each of which gets a curve. "all" is the mean over targets. None draws every region.
        model : str or list of str, optional
            The models, as the tables name them. The default is all of them.
        controls : bool, default True
            Whether to draw the noise ceiling and the controls as flat lines, if there is only one region.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> load_sweep("my-sweep").plot_layers().savefig("layers.pdf")
        """
        from predcouncil.results.sweep_plots import plot_layers

        return plot_layers(self.group, region, model, controls, ax)

    def plot_forecast(
        self,
        *,
        region: str | Sequence[str] | None = ALL,
        model: str | Sequence[str] | None = None,
        layer: int | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Plot the forecast gain by distance, as the mean over subjects with its standard error.

        Parameters
        ----------
        region : str or list of str, default "all"
            The regions, each of which gets a curve. "all" is the mean over targets. None draws every region.
        model : str or list of str, optional
            The models, as the tables name them. The default is all that have forecasts.
        layer : int, optional
            The layer of the forecast window. The default is each model's main layer.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> load_sweep("my-sweep").plot_forecast(region=["temporal", "parietal"]).savefig("forecast.pdf")
        """
        from predcouncil.results.sweep_plots import plot_forecast

        return plot_forecast(self.group, self.settings, region, model, layer, ax)

    def _shown(self) -> dict[str, object]:
        return {
            "folder": self.folder,
            "models": [model.title for model in self.settings.models],
            "subjects": self.summary["subject"].nunique(),
            "cautions": self.cautions,
            "findings": self.findings,
            **{name: getattr(self, name) for name in COLUMNS},
        }


def load_sweep(folder: str | Path) -> StoredSweep:
    """Read a brain sweep for analysis. This writes nothing, and needs neither the scans nor the models.

    Parameters
    ----------
    folder : str or pathlib.Path
        The output folder of `brain_sweep`.

    Returns
    -------
    StoredSweep
        The tables `summary`, `group`, `best` and `permutations`, with `settings`, `report` and plots.

    Raises
    ------
    InputError
        If the folder holds no finished sweep, or one of its tables was edited.

    Examples
    --------
    >>> sweep = predcouncil.load_sweep("my-sweep")
    >>> sweep.best.query("kind == 'layer'")
    >>> sweep.plot_layers().savefig("layers.pdf")
    """
    folder = output_folder(folder)
    paths = {name: folder / f"{name}.csv" for name in COLUMNS}
    # Before the store is opened, since that would mark an unused one as a sweep's.
    _require_files(folder, list(paths.values()))
    with open_store(folder, holds="sweep") as store:
        settings = store.record("sweep", Sweep)
        for path in paths.values():
            # Version 0.1.0 recorded no files, so its tables are taken as they are.
            if store.files.under(path.name) and not store.files.is_ours(path.name):
                raise InputError(f"{path} was changed after predcouncil wrote it. {_RUN_AGAIN}")
    if not settings:
        raise InputError(f"{folder} holds no settings of a sweep. {_RUN_AGAIN}")
    tables = {name: read_sweep_table(path) for name, path in paths.items()}
    # A run stores its settings first, and writes the report last.
    report, sentences = folder / REPORT_FILE, None
    if report_says(report, [settings.model_dump_json(indent=1, exclude_none=True)]):
        sentences = tuple(findings(settings, SweepTables(**tables, curves=())))
    if sentences and report_says(report, sentences):
        return StoredSweep(folder, **tables, settings=settings, findings=sentences, cautions=())
    return StoredSweep(folder, **tables, settings=settings, findings=(), cautions=(_OUTDATED,))


def _require_files(folder: Path, tables: Sequence[Path]) -> None:
    if not (folder / FILE_NAME).is_file():
        raise InputError(f"{folder} holds no brain sweep: there is no {FILE_NAME} in it.")
    if missing := [path.name for path in tables if not path.is_file()]:
        if (folder / METRICS_FILE).is_file():
            raise InputError(f"{folder} holds a literature map, not a brain sweep. Use load_map.")
        raise InputError(
            f"{folder} holds no finished brain sweep: there is no {missing[0]} in it."
            " If a sweep was stopped, run it again to finish it."
        )
