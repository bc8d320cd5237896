"""A sweep's plots, drawn from its table of group means."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from predcouncil.errors import InputError
from predcouncil.report.brain.findings import CONTROLS
from predcouncil.report.frames import rows_of
from predcouncil.results.plotting import (
    GREY,
    axes_or_new,
    chosen,
    figure_of,
    literal,
    open_frame,
    style,
    zero_line,
)
from predcouncil.schemas.sweep import BRAIN_SCORE, CEILING, FORECAST, Sweep
from predcouncil.schemas.sweep_results import ALL

Names = str | Sequence[str] | None
_DASHES = ("--", ":", "-.", (0, (6, 2, 1, 2, 1, 2)), (0, (1, 4)))
_MOST_TICKS = 13


def plot_layers(group: pd.DataFrame, region: Names, model: Names, controls: bool, ax: Axes | None) -> Figure:
    rows = rows_of(group, analysis=BRAIN_SCORE)
    if rows.empty:
        raise InputError("This sweep has no brain scores to plot. Its report says what failed.")
    models, regions = _chosen(rows, model, region)
    ax = _draw_curves(_curves(rows, models, regions), "layer", ax)
    # With several regions, nobody could tell whose each flat line is.
    if controls and len(regions) == 1:
        flat = rows_of(group, region=regions[0])
        flat = flat[flat.analysis.isin([CEILING, *CONTROLS]) & (flat.model.isna() | flat.model.isin(models))]
        for place, row in enumerate(flat.itertuples()):
            name = "noise ceiling" if row.analysis == CEILING else row.analysis.replace("_", " ")
            label = name if pd.isna(row.model) else f"{name} {literal(row.model, 30)}"
            ax.axhline(row.r, color=GREY, linewidth=1, linestyle=_DASHES[place % len(_DASHES)], label=label)
    return _finished(ax, "Layer", "Brain score (r, mean ± SEM)")


def plot_forecast(
    group: pd.DataFrame, sweep: Sweep, region: Names, model: Names, layer: int | None, ax: Axes | None
) -> Figure:
    rows = rows_of(group, analysis=FORECAST)
    if rows.empty:
        raise InputError("This sweep has no forecasts to plot. Add `forecast` to its settings and run it.")
    models, regions = _chosen(rows, model, region)
    rows = rows[rows.model.isin(models)]
    layers = {each.title: each.main_layer if layer is None else layer for each in sweep.models}
    wanted = rows[rows.layer.eq(rows.model.map(layers).astype("Int64")).fillna(False)]
    if wanted.empty:
        known = ", ".join(map(str, sorted(rows.layer.unique())))
        raise InputError(f"layer must be one of {known}, which have forecasts, not {layer!r}.")
    ax = _draw_curves(_curves(wanted, models, regions), "distance", ax)
    return _finished(ax, "Forecast distance (words)", "Forecast gain (Δr, mean ± SEM)")


def _chosen(rows: pd.DataFrame, model: Names, region: Names) -> tuple[list[str], list[str]]:
    return chosen("model", model, [*rows.model.unique()]), chosen("region", region, [*rows.region.unique()])


def _curves(rows: pd.DataFrame, models: Sequence[str], regions: Sequence[str]) -> dict[str, pd.DataFrame]:
    curves = {}
    for model in models:
        for region in regions:
            place = "all targets" if region == ALL else region
            label = place if len(models) == 1 and len(regions) > 1 else f"{model}, {place}"
            curves[label] = rows_of(rows, model=model, region=region)
    return {label: curve for label, curve in curves.items() if len(curve)}


def _draw_curves(curves: Mapping[str, pd.DataFrame], along: str, ax: Axes | None) -> Axes:
    ax, ticks = axes_or_new(ax, 7, 3.6), set()
    for place, (label, curve) in enumerate(curves.items()):
        x, r, sem = curve.sort_values(along)[[along, "r", "sem"]].to_numpy(float).T
        ax.errorbar(x, r, sem, markersize=4.5, capsize=2, label=literal(label), **style(place))
        ticks |= set(x)
    if len(ticks) <= _MOST_TICKS:
        ax.set_xticks(sorted(ticks))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def _finished(ax: Axes, x: str, y: str) -> Figure:
    ax.set(xlabel=x, ylabel=y)
    zero_line(ax)
    open_frame(ax)
    ax.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    return figure_of(ax)
