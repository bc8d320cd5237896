"""Writing a file so that a crash leaves the old one or the new one, never a part."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT = ".partial-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes `path`'s place if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(DRAFT + path.name)
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        # A failed write names no file, and the user needs to know which disk is full.
        error.filename = error.filename or str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
