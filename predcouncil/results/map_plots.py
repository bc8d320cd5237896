"""A map's plots. They draw what the analysis found, and leave out what it left undefined."""

from collections.abc import Sequence
from itertools import combinations, groupby

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from predcouncil.analysis.arrays import Floats, defined, mean
from predcouncil.analysis.literature.scores import Scores, council_means, in_scope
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
from predcouncil.schemas.glossary import Factor, Glossary
from predcouncil.schemas.metrics import Envelope, Metrics

Names = str | Sequence[str] | None
_LIMITS, _TICKS = (-1.1, 1.1), (-1, -0.5, 0, 0.5, 1)
_MOST_NAMED_STUDIES, _MOST_NAMED_OUTLIERS = 80, 6


def plot_studies(
    scores: Scores, metrics: Metrics, context: Names, hypotheses: Names, ax: Axes | None
) -> Figure:
    glossary = scores.glossary
    contexts = chosen("context", context, glossary.context_ids)
    ids = chosen("hypotheses", hypotheses, glossary.hypothesis_ids)[: None if hypotheses else 3]
    places = [glossary.hypothesis_ids.index(each) for each in ids]
    planes: list[Sequence[int]] = [*combinations(places, 2)] or [places]
    if ax:
        for each in contexts:
            _draw_studies(ax, scores, metrics, each, planes[0])
        ax.legend(frameon=False, fontsize="small")
        return figure_of(ax)
    # With one plane, the contexts stand side by side. With more, each context has a row.
    rows, columns = (len(contexts), len(planes)) if len(planes) > 1 else (1, len(contexts))
    figure, grid = plt.subplots(
        rows, columns, figsize=(3.6 * columns, 3.7 * rows), layout="constrained", squeeze=False
    )
    for panel, (each, plane) in zip(grid.flat, ((c, p) for c in contexts for p in planes), strict=True):
        panel.set_title(_draw_studies(panel, scores, metrics, each, plane), fontsize="medium")
    return figure


def _draw_studies(ax: Axes, scores: Scores, metrics: Metrics, context: str, plane: Sequence[int]) -> str:
    """Returns the label of the points, which says how many studies have these coordinates."""
    glossary, c = scores.glossary, scores.glossary.context_ids.index(context)
    points = scores.positions[:, c][:, list(plane)]
    placed = np.asarray(defined(points).all(axis=1))
    if len(plane) == 1:
        # With one hypothesis, the studies are ranked along the other axis.
        points = np.column_stack([points, np.argsort(np.argsort(points[:, 0])) + 1])
    label = f"{_context_name(glossary, context)} (n = {placed.sum():,} of {len(placed):,})"
    x, y = points[placed].T
    ax.scatter(x, y, s=22, alpha=0.8, linewidths=0, label=label, zorder=3, **style(c))
    for study in metrics.distances.outliers[:_MOST_NAMED_OUTLIERS]:
        if placed[s := scores.ids.index(study)]:
            _name_point(ax, study, points[s], points[placed].mean(axis=0))
    names = [_hypothesis_name(glossary, place) for place in plane]
    ax.set(xlabel=names[0], xlim=_LIMITS, xticks=_TICKS)
    zero_line(ax, vertical=True)
    open_frame(ax)
    if len(plane) == 1:
        ax.set(ylabel="Studies, in order of score", yticks=[])
        return label
    ax.set(ylabel=names[1], ylim=_LIMITS, yticks=_TICKS, aspect="equal")
    zero_line(ax)
    if ellipsoid := metrics.dispersion[context].ellipsoid:
        ax.add_patch(Polygon(_shadow(ellipsoid, plane), color=style(c)["color"], alpha=0.12, linewidth=0))
    return label


def _name_point(ax: Axes, name: str, point: Floats, centre: Floats) -> None:
    """On the side away from the other points, unless the name would run off the axes there."""
    right = point[0] > centre[0] if abs(point[0]) < 0.2 else point[0] < 0
    above = point[1] > centre[1]
    ax.annotate(
        literal(name, 30), (point[0], point[1]), (3 if right else -3, 3 if above else -3),
        textcoords="offset points", fontsize="x-small",
        ha="left" if right else "right", va="bottom" if above else "top",
    )  # fmt: skip


def _shadow(ellipsoid: Envelope, plane: Sequence[int]) -> Floats:
    """The outline of an ellipsoid's projection, whose shape is a block of the ellipsoid's own."""
    angles = np.linspace(0, 2 * np.pi, 200)
    root = np.linalg.cholesky(np.array(ellipsoid.shape)[np.ix_(plane, plane)])
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(np.array(ellipsoid.centre)[list(plane)] + circle @ root.T)


def plot_claims(
    glossary: Glossary, claims: pd.DataFrame, context: Names, hypotheses: Names, ax: Axes | None
) -> Figure:
    contexts = chosen("context", context, glossary.context_ids)
    factors = _factors(glossary, hypotheses)
    row_of = {factor.number: row for row, factor in enumerate(factors)}
    ax = axes_or_new(ax, 8, 1.4 + len(factors) * max(0.24, 0.12 * len(contexts)))
    handles = []
    for place, each in enumerate(contexts):
        rows = claims[(claims["context"] == each) & claims["factor"].isin(row_of)].dropna(subset="mean")
        y = rows["factor"].map(row_of) + 0.6 * ((place + 0.5) / len(contexts) - 0.5)
        look = style(glossary.context_ids.index(each))
        ax.hlines(y, rows["low"], rows["high"], color=look["color"], linewidth=1.2)
        handles += ax.plot(rows["mean"], y, linestyle="none", markersize=4.5, **look)
    ax.set_yticks(range(len(factors)), [_factor_name(each) for each in factors], fontsize="small")
    ax.set(xlim=_LIMITS, xticks=_TICKS, ylim=(len(factors) - 0.5, -0.5))
    ax.set_xlabel("Mean score over studies, with 95% interval")
    for name, first, last in _runs([factor.hypothesis for factor in factors]):
        ax.text(1.01, (first + last) / 2, literal(name, 20), transform=ax.get_yaxis_transform(), va="center")
        if first:
            ax.axhline(first - 0.5, color=GREY, linewidth=0.5)
    zero_line(ax, vertical=True)
    open_frame(ax)
    if glossary.contexts:
        names = [_context_name(glossary, each) for each in contexts]
        ax.legend(handles, names, frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure_of(ax)


def plot_heatmap(scores: Scores, context: Names, hypotheses: Names, ax: Axes | None) -> Figure:
    glossary, asked = scores.glossary, in_scope(scores.glossary)
    columns = [
        (c, f)
        for c in map(glossary.context_ids.index, chosen("context", context, glossary.context_ids))
        for f in map(glossary.factors.index, _factors(glossary, hypotheses))
        if asked[c, f]
    ]
    contexts, factors = np.array(columns, dtype=int).reshape(-1, 2).T
    values = council_means(scores.values)[:, contexts, factors]
    # The most supportive study comes first, and those with no score last.
    order = np.argsort(-mean(values, axis=1), kind="stable")
    ax = axes_or_new(ax, 4.5 + 0.15 * len(columns), 3.5 + 0.17 * min(len(order), _MOST_NAMED_STUDIES))
    # Grey, since white is a score of 0.
    colours = plt.get_cmap("RdBu").with_extremes(bad="#bdbdbd")
    shown = values[order] if values.size else np.full((1, 1), np.nan)
    image = ax.imshow(shown, cmap=colours, vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
    figure_of(ax).colorbar(image, ax=ax, label="Council's mean score (grey: none)", shrink=0.8, pad=0.02)
    names = [_factor_name(glossary.factors[f]) for f in factors]
    ax.set_xticks(range(len(names)), names, rotation=90, fontsize="x-small")
    if len(order) <= _MOST_NAMED_STUDIES:
        ids = scores.ids
        ax.set_yticks(range(len(order)), [literal(ids[s], 30) for s in order], fontsize="x-small")
    else:
        ax.set(yticks=[], ylabel=f"{len(order):,} studies, in order of mean score")
    ax.tick_params(length=0)
    groups = [
        " ".join([glossary.context_ids[c]] * bool(glossary.contexts) + [glossary.factors[f].hypothesis])
        for c, f in columns
    ]
    for name, first, last in _runs(groups):
        ax.text(
            (first + last) / 2, 1.01, literal(name, 24), transform=ax.get_xaxis_transform(),
            ha="center", va="bottom", fontsize="small", rotation=90 * (len(name) > 2 * (last - first + 1)),
        )  # fmt: skip
        if first:
            ax.axvline(first - 0.5, color="black", linewidth=0.8)
    return figure_of(ax)


def _factors(glossary: Glossary, hypotheses: Names) -> list[Factor]:
    ids = chosen("hypotheses", hypotheses, glossary.hypothesis_ids)
    return [factor for each in ids for factor in glossary.factors if factor.hypothesis == each]


def _runs(names: Sequence[str]) -> list[tuple[str, int, int]]:
    """Each name that is repeated in a row, with its first place and its last."""
    runs = ((name, list(places)) for name, places in groupby(range(len(names)), names.__getitem__))
    return [(name, places[0], places[-1]) for name, places in runs]


def _factor_name(factor: Factor) -> str:
    return literal(f"{factor.code} {factor.name}", 45)


def _hypothesis_name(glossary: Glossary, place: int) -> str:
    each = glossary.hypotheses[place]
    return literal(each.id if each.name == each.id else f"{each.id}: {each.name}", 42)


def _context_name(glossary: Glossary, context: str) -> str:
    name = next((each.name for each in glossary.contexts if each.id == context), "studies")
    return literal(name[0].upper() + name[1:], 26)
