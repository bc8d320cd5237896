"""YAML files that users write, checked against a record."""

import difflib
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from predcouncil.errors import InputError
from predcouncil.schemas.record import Record

R = TypeVar("R", bound=Record)


class _Loader(yaml.SafeLoader):
    """PyYAML lets a repeated key replace the first in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index]:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats the key {key.value!r}")
        return super().construct_mapping(node, deep)


def find_named(name: str | Path, presets: Path, what: str) -> Path:
    """The preset of that name, or else the file."""
    known = {path.stem: path for path in sorted(presets.glob("*.yaml"))}
    path = known.get(name, Path(name)) if isinstance(name, str) else name
    if not path.is_file():
        raise InputError(f"No {what} {str(name)!r}: give a file, or one of {', '.join(known)}.")
    return path


def read_yaml(path: Path, record: type[R], **defaults: object) -> R:
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read as YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold the keys {', '.join(record.model_fields)}.")
    return validated(record, defaults | content, path)


def _place(location: tuple[int | str, ...]) -> str:
    return ", ".join(f"entry {step + 1}" if isinstance(step, int) else step for step in location)


def validated(record: type[R], content: Mapping[str, Any], source: Path | str) -> R:
    """The record, or an error that names the place of each fault."""
    try:
        return record.model_validate(content)
    except ValidationError as error:
        faults = [
            f"{_place(fault['loc'])}: {_cause(fault, record)}".removeprefix(": ")
            for fault in error.errors()
            # A list whose only entries are faulty is also reported as empty.
            if fault["type"] != "too_short" or not fault["input"]
        ]
        raise InputError(f"{source}: " + "; ".join(faults[:5])) from error


def _cause(fault: ErrorDetails, record: type[Record]) -> str:
    if fault["type"] == "extra_forbidden":
        schema = record.model_json_schema()
        keys = {key for part in (schema, *schema.get("$defs", {}).values()) for key in part["properties"]}
        typed = str(fault["loc"][-1])
        close = difflib.get_close_matches(typed.lower(), sorted(keys - {typed}), n=1)
        return "unknown key" + (f" (did you mean {close[0]!r}?)" if close else "")
    if fault["type"] in ("missing", "value_error") or isinstance(fault["input"], dict | list):
        return fault["msg"].removeprefix("Value error, ")
    return f"{fault['msg']}, not {fault['input']!r}"
