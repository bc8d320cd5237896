"""How results show themselves: a short `repr`, and a table in a notebook. Imports no pandas."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from predcouncil.schemas.names import readable

LONGEST_REPR = 900
_HTML_ITEMS, _HTML_DEPTH, _HTML_CHARACTERS, _HTML_ROWS = 20, 3, 1000, 5


class _Detail(NamedTuple):
    """How many levels of a value are shown, how many items at each, and how much of each text."""

    depth: int
    items: int
    characters: int


# From the fullest to the shortest.
_DETAILS = (_Detail(4, 12, 800), _Detail(2, 4, 160), _Detail(1, 3, 100), _Detail(1, 1, 60), _Detail(0, 0, 30))


class Displayed:
    """The base of results and records. A dataclass must be declared with `repr=False` to keep this `repr`."""

    __slots__ = ()

    def _shown(self) -> Mapping[str, object]:
        """What is displayed, by name. A class whose fields say little at a glance gives a summary instead."""
        return _fields(self)

    def __repr__(self) -> str:
        values = self._shown()
        details = {name: list(_DETAILS) for name in values}
        texts = {name: _brief(value, details[name].pop(0)) for name, value in values.items()}

        def joined() -> str:
            return ", ".join(f"{name}={text}" for name, text in texts.items())

        # The longest field gives way first, so that one large field does not hide the others.
        while len(joined()) > LONGEST_REPR and (names := [name for name in values if details[name]]):
            longest = max(names, key=lambda name: len(texts[name]))
            texts[longest] = _brief(values[longest], details[longest].pop(0))
        return f"{type(self).__name__}({_cut(joined(), LONGEST_REPR)})"

    def _repr_html_(self) -> str:
        # Without these classes, Jupyter would typeset whatever lies between two dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><strong>{_text(type(self).__name__)}</strong>'
            f"{_html(self._shown(), _HTML_DEPTH)}</div>"
        )


def _fields(value: Any) -> dict[str, object]:
    """Of a dataclass, a named tuple or a pydantic model."""
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return dict(value._asdict() if hasattr(value, "_asdict") else value)


def _named_parts(value: object) -> Mapping[str, object] | None:
    if isinstance(value, Displayed):
        return value._shown()
    return _fields(value) if is_dataclass(value) or hasattr(value, "_asdict") else None


def _is_frame(value: object) -> bool:
    return hasattr(value, "to_html")


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _brief(value: Any, detail: _Detail) -> str:
    inner = detail._replace(depth=detail.depth - 1)

    def listed(items: Iterable[str], brackets: str) -> str:
        if value and not detail.depth:
            return f"<{len(value):,} item{'s' * (len(value) > 1)}>"
        more = [f"… {len(value) - detail.items:,} more"] * (len(value) > detail.items)
        return brackets[0] + ", ".join([*islice(items, detail.items), *more]) + brackets[1:]

    if _is_frame(value):
        return "<DataFrame: {:,} rows, {} columns>".format(*value.shape)
    if (parts := _named_parts(value)) is not None:
        named = (f"{name}={_brief(part, inner)}" for name, part in parts.items())
        return f"{type(value).__name__}({', '.join(named) if detail.depth else '…'})"
    if isinstance(value, Mapping):
        return listed((f"{_brief(key, inner)}: {_brief(item, inner)}" for key, item in value.items()), "{}")
    if isinstance(value, list | tuple):
        brackets = "[]" if isinstance(value, list) else "(,)" if len(value) == 1 else "()"
        return listed((_brief(item, inner) for item in value), brackets)
    if isinstance(value, str | Path):
        return repr(_cut(str(value), detail.characters))
    return _cut(repr(value), detail.characters)


def _text(value: object) -> str:
    return escape(readable(_cut(str(value), _HTML_CHARACTERS)))


def _html(value: Any, depth: int) -> str:
    if _is_frame(value):
        head = value.head(_HTML_ROWS).to_html(index=False, na_rep="", border=0, escape=True)
        return readable(head) + "<small>{:,} rows, {} columns</small>".format(*value.shape)
    if (parts := _named_parts(value)) is None and not isinstance(value, Mapping | list | tuple):
        return _text(f"{value:.4g}" if isinstance(value, float) else value)
    if not depth:
        return _text(_brief(value, _DETAILS[2]))
    if not (items := value if parts is None else parts):
        return "none"
    more = f"<small>and {len(items) - _HTML_ITEMS:,} more</small>" * (len(items) > _HTML_ITEMS)
    if isinstance(items, Mapping):
        left = 'style="text-align: left; vertical-align: top"'
        rows = (
            f"<tr><th {left}>{_text(name)}</th><td {left}>{_html(item, depth - 1)}</td></tr>"
            for name, item in islice(items.items(), _HTML_ITEMS)
        )
        return f"<table>{''.join(rows)}</table>{more}"
    return "".join(f"<div>{_html(item, depth - 1)}</div>" for item in items[:_HTML_ITEMS]) + more
