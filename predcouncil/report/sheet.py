"""A report made from plain data: findings, then sections of prose, plots, pictures and tables."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from predcouncil.report.page import render_page
from predcouncil.report.tables import Table
from predcouncil.version import __version__


@dataclass(frozen=True)
class Plot:
    """`traces` and `layout` are Plotly's JSON, and may hold NumPy arrays and NaN. Labels stay plain text."""

    title: str
    traces: Sequence[Mapping[str, Any]]
    x: str = ""
    y: str = ""
    caption: str = ""
    layout: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Picture:
    """A PNG, or a GIF for an animation."""

    title: str
    content: bytes
    caption: str = ""
    format: str = "png"

    @property
    def address(self) -> str:
        return f"data:image/{self.format};base64,{b64encode(self.content).decode()}"


@dataclass(frozen=True)
class Section:
    """A string is a paragraph. Plots and pictures that follow each other stand side by side."""

    title: str
    parts: Sequence[str | Plot | Picture | Table]
    # The relative address of a page that has more on it.
    more: str = ""


@dataclass(frozen=True)
class ReportPage:
    kind: str
    title: str
    subtitle: str
    findings: Sequence[str]
    sections: Sequence[Section]
    cautions: Sequence[str] = ()
    # Shown folded at the end, so that a run can be repeated.
    settings: str = ""


def render_sheet(sheet: ReportPage) -> str:
    parts = {
        f"{row}-{column}": part
        for row, section in enumerate(sheet.sections)
        for column, part in enumerate(section.parts)
    }
    plots = {name: part for name, part in parts.items() if isinstance(part, Plot)}
    tables = {name: part for name, part in parts.items() if isinstance(part, Table)}
    return render_page(
        "sheet.html",
        title=sheet.title,
        version=__version__,
        tables={name: Table(**plain(vars(table))) for name, table in tables.items()},
        data={"plots": {name: plain(vars(plot)) for name, plot in plots.items()}},
        scripts=["sheet.js"],
        styles=["sheet.css"],
        sheet=sheet,
        plots=plots,
        tabled=tables,
    )


def plain(value: Any) -> Any:
    """What JSON can hold: lists for arrays, and null for what is not finite."""
    match value:
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case Mapping():
            return {key: plain(each) for key, each in value.items()}
        case list() | tuple() | range():
            return [plain(each) for each in value]
        case float() if not np.isfinite(value):
            return None
    return value
