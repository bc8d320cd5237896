"""YAML and JSON files that users bring, and checking what they hold against a record."""

import difflib
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from predcouncil.errors import InputError, UnitError
from predcouncil.files.decoding import encoding_of
from predcouncil.files.limits import MAX_DOCUMENT_BYTES, MAX_YAML_BYTES, read_within
from predcouncil.files.yaml_text import parse_yaml
from predcouncil.schemas.names import readable
from predcouncil.schemas.record import Record

R = TypeVar("R", bound=Record)
Location = tuple[int | str, ...]

_UNKNOWN_KEY = ("extra_forbidden", "invalid_key")
_FAULTS_SHOWN = 5


def find_named(name: str | Path, presets: Path, what: str) -> Path:
    """The preset of that name, or else the file."""
    known = {path.stem: path for path in sorted(presets.glob("*.yaml"))}
    path = (known.get(name, Path(name)) if isinstance(name, str) else name).expanduser()
    if not path.is_file():
        raise InputError(f"No {what} {str(name)!r}: give a file, or one of {', '.join(known)}.")
    return path


def read_yaml(path: Path, record: type[R], **defaults: str) -> R:
    """`defaults` may come from the file's name."""
    saved = read_within(path, MAX_YAML_BYTES)
    try:
        content = parse_yaml(saved.decode(encoding_of(saved)))
    except (UnitError, ValueError) as error:
        raise InputError(f"{path} cannot be read as YAML: {error}.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold the keys {', '.join(record.model_fields)}.")
    return validated(record, {key: readable(value) for key, value in defaults.items()} | content, path)


def read_json(path: Path, each_object: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    try:
        return json.loads(read_within(path, MAX_DOCUMENT_BYTES), object_pairs_hook=each_object)
    except RecursionError:
        raise InputError(f"{path} cannot be read as JSON: it is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{path} cannot be read as JSON: {error}.") from error


def from_object(record: type[R], given: object, source: str, **defaults: str) -> R:
    """A record, or a dictionary with the keys that its YAML file would have."""
    if isinstance(given, record):
        return given
    if not isinstance(given, Mapping):
        raise InputError(f"{source} must be a file, a {record.__name__} or a dictionary, not {given!r:.60}.")
    return validated(record, defaults | dict(given), source)


def validated(record: type[R], content: Mapping[str, Any], source: Path | str) -> R:
    """The record, or an error that names the place of each fault."""
    try:
        return record.model_validate(content)
    except ValidationError as error:
        # A list whose only entries are faulty is also reported as empty.
        faults = [fault for fault in error.errors() if fault["type"] != "too_short" or not fault["input"]]
        # A mistyped key also leaves the right one missing, so it is the whole story.
        faults = [fault for fault in faults if fault["type"] in _UNKNOWN_KEY] or faults
        causes = [
            f"{_place(fault['loc'])}: {_cause(fault, record)}".removeprefix(": ")
            for fault in faults[:_FAULTS_SHOWN]
        ]
        raise InputError(f"{source}: " + "; ".join(causes)) from error


def _place(location: Location) -> str:
    return ", ".join(f"entry {step + 1}" if isinstance(step, int) else step for step in location)


def _cause(fault: ErrorDetails, record: type[Record]) -> str:
    if fault["type"] in _UNKNOWN_KEY:
        keys = _keys_at(fault["loc"][:-1], record)
        close = difflib.get_close_matches(str(fault["loc"][-1]).lower(), keys, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"the keys here are {', '.join(keys)}"
        return f"unknown key ({hint})"
    message = fault["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list, as in [a, b]")
    if fault["type"] in ("missing", "value_error") or isinstance(fault["input"], dict | list):
        return message
    return f"{message}, not {fault['input']!r}"


def _keys_at(location: Location, record: type[Record]) -> list[str]:
    """The keys that may stand at this place in a record."""
    records: list[type[BaseModel]] = [record]
    for step in location:
        fields = [field for each in records for name, field in each.model_fields.items() if name == step]
        # A step that is no field is a place in a list, a key of a mapping, or a branch of a union.
        records = [inner for field in fields for inner in _records_in(field.annotation)] or records
    return list(dict.fromkeys(name for each in records for name in each.model_fields))


def _records_in(annotation: object) -> Iterator[type[BaseModel]]:
    for argument in get_args(annotation):
        yield from _records_in(argument)
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
