"""Render a report as one HTML file that contains its own styles, scripts and data.

A report is a template that extends frame.html, which gives it sortable tables and figures that export as SVG.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from more_itertools import intersperse
from pydantic_core import to_jsonable_python

from predcouncil import wording
from predcouncil.report.tables import Table

_STATIC = Path(__file__).parent / "static"


def render_page(template: str, **content: Any) -> str:
    return "".join(page_parts(template, **content))


def page_parts(
    template: str,
    *,
    title: str,
    version: str,
    tables: Mapping[str, Table],
    data: Mapping[str, object],
    scripts: Iterable[str] = (),
    styles: Iterable[str] = (),
    **context: Any,
) -> Iterator[str]:
    """`scripts` and `styles` name files in static/. The scripts find `data` as DATA, and Plotly loaded.

    An iterator in `data` becomes a list, of which only one entry is held at a time.
    """
    environment = Environment(
        loader=PackageLoader("predcouncil.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"listing": wording.listing, "counted": wording.counted}
    return environment.get_template(template).generate(
        title=title,
        version=version,
        # With no "<" in it, no text can close the script element that holds it.
        payload=(Markup(part.replace("<", "\\u003c")) for part in _json_parts({**data, "tables": tables})),
        styles=[_inline(_STATIC / name) for name in ("frame.css", *styles)],
        scripts=[
            _inline(_plotly()),
            *(_inline(_STATIC / name) for name in ("frame.js", "table.js", *scripts)),
        ],
        **context,
    )


def _json_parts(data: Mapping[str, object]) -> Iterator[str]:
    dump = partial(json.dumps, default=to_jsonable_python, separators=(",", ":"))
    for place, (name, value) in enumerate(data.items()):
        yield f"{',' if place else '{'}{dump(name)}:"
        if isinstance(value, Iterator):
            yield from chain("[", intersperse(",", map(dump, value)), "]")
        else:
            yield dump(value)
    yield "}"


def _inline(path: Path) -> Markup:
    return Markup(path.read_text(encoding="utf-8"))


def _plotly() -> Path:
    """Plotly's own bundle, found without importing its Python side."""
    package = find_spec("plotly")
    if not package or not package.origin:
        raise ModuleNotFoundError("Reports need plotly: pip install plotly")
    return Path(package.origin).parent / "package_data" / "plotly.min.js"
