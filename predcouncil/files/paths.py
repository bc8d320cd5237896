"""Where a job's inputs lie."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

Paths = str | Path | Iterable[str | Path]
_WORKING_COPY = re.compile(rb"^.*/runtime_resources/working_dir_files/[^/]+/")


def given_paths(paths: Paths) -> list[Path]:
    several = [paths] if isinstance(paths, str | Path) else paths
    # A second Ray node on the same machine replaces a job's working directory, and relative paths go stale.
    return [Path(each).expanduser().absolute() for each in several]


def place_of(file: Path, start: Path | None = None) -> str:
    """A name for an input that holds from one job to the next, and that any store can keep.

    Each submitted job has its own copy of the working directory, so a file in that goes by its path within.
    """
    path = file.parent.resolve() / file.name
    return quote(
        _WORKING_COPY.sub(b"", os.fsencode(os.path.relpath(path, start.resolve()) if start else path))
    )


def file_at(place: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(place)))
