"""Finds the papers among the files, folders and reference exports that a user names."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from predcouncil.agents.reader.limits import too_large
from predcouncil.errors import InputError
from predcouncil.schemas.failure import Failure

# Raise this with any change to what the reader returns, so that stored papers are read again.
_REVISION = 2

# In order of preference among one reference's attachments.
PAPER_SUFFIXES = (".pdf", ".xml", ".nxml", ".md", ".markdown", ".txt")
_EXPORT_SUFFIXES = (".bib", ".bibtex", ".ris")
_FORMATS = "PDF, JATS XML, Markdown, text, or a BibTeX or RIS export with attached files"
_NON_PAPER_NAMES = re.compile(
    r"(read[ _-]?me\b.*|licen[cs]e|copying|(my[ _-]|reading[ _-])?notes?|to[ _-]?do|changelog|sources?"
    r"|manifest|index|requirements|reading[ _-]list)\.(md|markdown|txt|xml)",
    re.I,
)


def reader_version() -> str:
    """A version string that changes whenever the same file would be read differently."""
    return f"{_REVISION}+ocr" if has_tesseract() else str(_REVISION)


def has_tesseract() -> bool:
    return bool(os.environ.get("TESSDATA_PREFIX") or shutil.which("tesseract"))


def find_sources(paths: Sequence[Path]) -> tuple[list[Path], list[Failure]]:
    """Return the papers' files, without duplicates and in a stable order, and any failures."""
    files: dict[Path, Path] = {}
    failures = []
    for found in [found for path in paths for found in _expand(path)]:
        if isinstance(found, Failure):
            failures.append(found)
        elif cause := _unreadable(found):
            failures.append(Failure(item=found.name, cause=cause))
        else:
            files.setdefault(found.resolve(), found)
    if not files:
        causes = "".join(f" {failure}." for failure in failures[:3])
        raise InputError(f"No papers in {', '.join(map(str, paths))}.{causes or f' Give {_FORMATS}.'}")
    return list(files.values()), list(dict.fromkeys(failures))


def _expand(path: Path) -> Sequence[Path | Failure]:
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        found = list(_walk(path))
        papers = [file for file in found if isinstance(file, Failure) or _is_paper(file)]
        # Exports are used only if the folder has no papers: the walk already finds any attachments.
        exports = [file for file in found if isinstance(file, Path) and _is_export(file)]
        return papers or [attached for export in exports for attached in _expand(export)]
    if _is_export(path):
        from predcouncil.agents.reader.exports import attachments

        cause = _unreadable(path)
        return [Failure(item=path.name, cause=cause)] if cause else attachments(path, PAPER_SUFFIXES)
    if path.suffix.lower() in PAPER_SUFFIXES:
        return [path]
    return [Failure(item=path.name, cause=f"not a format that can be read ({_FORMATS})")]


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path | Failure]:
    if folder.resolve() in above:
        return
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        yield Failure(item=str(folder), cause=f"the folder cannot be opened: {error.strerror}")
        return
    is_our_output = {"paper.json", "paper.md"} <= {entry.name for entry in entries}
    for entry in entries:
        if entry.is_dir():
            yield from _walk(entry, (*above, folder.resolve()))
        elif not (is_our_output and entry.name == "paper.md"):
            yield entry


def _is_paper(file: Path) -> bool:
    return file.suffix.lower() in PAPER_SUFFIXES and not _NON_PAPER_NAMES.fullmatch(file.name)


def _is_export(file: Path) -> bool:
    return file.suffix.lower() in _EXPORT_SUFFIXES


def _unreadable(file: Path) -> str | None:
    if not file.is_file():
        return "not a file, or a link to one that is gone"
    if not os.access(file, os.R_OK):
        return "no permission to read the file"
    return too_large(file.name, file.stat().st_size)
