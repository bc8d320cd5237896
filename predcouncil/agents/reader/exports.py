"""Find the files attached to the entries of a BibTeX or RIS export (Zotero, Mendeley, JabRef, EndNote)."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import rispy
from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from pylatexenc.latex2text import LatexNodes2Text

from predcouncil.errors import UnitError
from predcouncil.files.decoding import decode
from predcouncil.schemas.failure import Failure

Entry = tuple[str, list[str]]  # its name, and the places of its attachments


def attachments(export: Path, suffixes: Sequence[str]) -> list[Path | Failure]:
    """One file for each entry: the first in the most preferred format, as the rest are supplements."""
    try:
        text = decode(export.read_bytes())
    except UnitError as error:
        return [Failure(item=export.name, cause=str(error))]
    entries = _ris_entries(text) if export.suffix.lower() == ".ris" else _bibtex_entries(text, export)
    found = [e if isinstance(e, Failure) else _attached(e, export, suffixes) for e in entries]
    return found or [Failure(item=export.name, cause="the export holds no entries")]


def _bibtex_entries(text: str, export: Path) -> Iterator[Entry | Failure]:
    library = parse_string(text)
    entries = list(library.entries)
    for block in library.failed_blocks:
        # A repeated key or field is an error to BibTeX, but the entry still names its file.
        if isinstance(block.ignore_error_block, model.Entry):
            entries.append(block.ignore_error_block)
        else:
            yield Failure(item=f"{export.name}, line {(block.start_line or 0) + 1}", cause="not valid BibTeX")
    for entry in entries:
        listed = ";".join(str(f.value).strip('{}"') for f in entry.fields if f.key.lower() in ("file", "pdf"))
        yield entry.key, [_bibtex_place(one) for one in re.split(r"(?<!\\);", listed) if one.strip()]


def _bibtex_place(attachment: str) -> str:
    """The path in `description:path:type`, or a bare path."""
    fields = re.split(r"(?<!\\):(?![\\/])|(?<!\\)(?<!\b[A-Za-z]):", attachment.strip())
    place = ":".join(fields[1:-1]) if len(fields) >= 3 else attachment.strip()
    place = re.sub(r"\{\\\W\{?\w\}?\}", lambda accent: LatexNodes2Text().latex_to_text(accent[0]), place)
    return re.sub(r"\{?\\([:;\\_&%#$])\}?", r"\1", place.replace("$\\backslash$", "/"))


def _ris_entries(text: str) -> Iterator[Entry]:
    tags = ("L1", "L2", "L4")
    # rispy yields the last record only if it is terminated.
    for number, record in enumerate(rispy.loads(text + "\nER  - \n", list_tags=list(tags)), 1):
        places = [place for tag in tags for place in record.get(rispy.TAG_KEY_MAPPING[tag], [])]
        yield record.get("title") or record.get("primary_title") or f"entry {number}", places


def _attached(entry: Entry, export: Path, suffixes: Sequence[str]) -> Path | Failure:
    name, places = entry
    local = [place.strip().replace("\\", "/") for place in places if not re.match(r"https?://", place)]
    readable = [place for suffix in suffixes for place in local if place.lower().endswith(suffix)]
    item = f"{export.name}: {name}"
    if not readable:
        return Failure(item=item, cause="no paper is attached to the entry (export with files)")
    for file in _candidates(readable[0], export):
        if os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return file
    return Failure(item=item, cause=f"the attached file {readable[0]} is missing")


def _candidates(place: str, export: Path) -> Iterator[Path]:
    """Where the file may be: as written, then beside the export, which may come from another machine."""
    if scheme := re.match(r"(?:file|internal-pdf)://(?:localhost)?", place):
        place = unquote(place[scheme.end() :])
    yield export.parent / place
    yield Path("/", place)  # Mendeley drops the leading slash
    yield export.with_suffix(".Data") / "PDF" / place  # EndNote
    parts = PurePosixPath(place).parts
    yield from (export.parent.joinpath(*parts[start:]) for start in range(1, len(parts)))
