"""Writing a file so that a crash leaves the old one or the new one, never a part."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes `path`'s place if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{path.name}")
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


def refresh_file(path: Path, content: bytes) -> None:
    """A file that already holds `content` is left alone, with its time."""
    if not path.is_file() or path.read_bytes() != content:
        write_file(path, content)
