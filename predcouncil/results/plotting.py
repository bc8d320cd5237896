"""What the plots of maps and sweeps share."""

from collections.abc import Iterable, Sequence
from textwrap import shorten
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predcouncil.errors import InputError
from predcouncil.wording import listing

# The report's colours. Markers differ as well, for print in grey.
_COLOURS = ("#0f766e", "#c2610c", "#6d4bc3", "#b0306a", "#4d7c0f", "#2563a8")
_MARKERS = "os^DvPX"
GREY = "#6b7280"


def style(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def literal(text: str, most: int = 60) -> str:
    """Matplotlib would take what lies between two dollar signs for a formula."""
    if len(text) > most:
        words = shorten(text, most, placeholder="…")
        text = words if len(words) > most / 2 else f"{text[: most - 1]}…"
    return text.replace("$", r"\$")


def chosen(parameter: str, given: str | Iterable[str] | None, known: Sequence[str]) -> list[str]:
    """The names that were asked for, or all."""
    names = list(known) if given is None else [given] if isinstance(given, str) else list(given)
    if given is not None and (not names or set(names) - set(known)):
        raise InputError(f"{parameter} must be among {listing(known, 12)}, not {given!r}.")
    return list(dict.fromkeys(names))


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    return ax or plt.subplots(figsize=(width, height), layout="constrained")[1]


def figure_of(ax: Axes) -> Figure:
    """The whole figure, even if the axes lie in a subfigure."""
    figure = ax.figure.figure
    assert isinstance(figure, Figure)
    return figure


def open_frame(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)


def zero_line(ax: Axes, vertical: bool = False) -> None:
    (ax.axvline if vertical else ax.axhline)(0, color="#d1d5db", linewidth=0.8, zorder=0)
