"""Whether a folder's report belongs to its tables. A job writes the report last, and may be stopped first."""

from collections.abc import Iterable
from mmap import ACCESS_READ, mmap
from pathlib import Path

from markupsafe import escape

from predcouncil.schemas.names import readable


def report_says(report: Path, texts: Iterable[str]) -> bool:
    """Whether the page holds each of these. File times would not do, since copying a folder changes them."""
    try:
        # The page of a large map takes hundreds of megabytes.
        with report.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as page:
            return all(page.find(readable(escape(text)).encode()) >= 0 for text in texts)
    except (OSError, ValueError):
        return False
