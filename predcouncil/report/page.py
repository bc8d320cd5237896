"""The frame of every report: one HTML file that holds its own styles, scripts and data.

A report is a template that extends frame.html, which gives it sortable tables and figures that export as SVG.
"""

import json
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_jsonable_python

from predcouncil.report import wording
from predcouncil.report.tables import Table

_STATIC = Path(__file__).parent / "static"


def render_page(
    template: str,
    *,
    title: str,
    version: str,
    tables: Mapping[str, Table],
    data: Mapping[str, object],
    scripts: Iterable[str] = (),
    styles: Iterable[str] = (),
    **context: Any,
) -> str:
    """`scripts` and `styles` name files in static/. The scripts find `data` as DATA, and Plotly loaded."""
    environment = Environment(
        loader=PackageLoader("predcouncil.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"listing": wording.listing, "counted": wording.counted}
    payload = json.dumps({**data, "tables": tables}, default=to_jsonable_python, separators=(",", ":"))
    return environment.get_template(template).render(
        title=title,
        version=version,
        # With no "<" in it, no text can close the script element that holds it.
        payload=Markup(payload.replace("<", "\\u003c")),
        styles=[_inline(_STATIC / name) for name in ("frame.css", *styles)],
        scripts=[
            _inline(_plotly()),
            *(_inline(_STATIC / name) for name in ("frame.js", "table.js", *scripts)),
        ],
        **context,
    )


def _inline(path: Path) -> Markup:
    return Markup(path.read_text(encoding="utf-8"))


def _plotly() -> Path:
    """Plotly's own bundle, found without importing its Python side."""
    package = find_spec("plotly")
    if not package or not package.origin:
        raise ModuleNotFoundError("Reports need plotly: pip install plotly")
    return Path(package.origin).parent / "package_data" / "plotly.min.js"
