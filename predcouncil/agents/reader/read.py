"""Reads one paper from its bytes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

from predcouncil.agents.reader.document import Document, clean
from predcouncil.agents.reader.jats import read_jats
from predcouncil.agents.reader.limits import too_large
from predcouncil.agents.reader.passages import to_passages
from predcouncil.agents.reader.pdf import read_pdf
from predcouncil.agents.reader.plain import read_markdown, read_text
from predcouncil.agents.reader.study_type import study_type
from predcouncil.errors import UnitError
from predcouncil.files.decoding import decode
from predcouncil.schemas.paper import Paper


@dataclass(frozen=True)
class ParsedPaper:
    paper: Paper
    crops: Mapping[str, bytes]  # PNGs, by `Figure.image`


def read_paper(name: str, content: bytes, *, render: bool = True) -> ParsedPaper:
    """Raises UnitError if the file cannot be read. Without `render`, figures have captions but no crops."""
    document = _parse(name, content, render)
    passages = to_passages(document.parts)
    if not passages:
        raise UnitError("the file holds no running text")
    paper = Paper(
        source=name,
        title=document.title or clean(PurePath(name).stem),
        first_author=document.first_author,
        year=document.year,
        doi=document.doi,
        type=study_type(passages, document.genre),
        figures=tuple(document.figures),
        passages=passages,
        unread_pages=document.unread_pages,
    )
    return ParsedPaper(paper, document.crops)


def _parse(name: str, content: bytes, render: bool) -> Document:
    if cause := too_large(name, len(content)):
        raise UnitError(cause)
    if not content:
        raise UnitError("the file is empty")
    match PurePath(name).suffix.lower():
        case ".pdf":
            return read_pdf(content, render)
        case ".xml" | ".nxml":
            return read_jats(content)
        case ".md" | ".markdown":
            return read_markdown(decode(content))
        case ".txt":
            return read_text(decode(content))
    raise UnitError("not a format that can be read (PDF, JATS XML, Markdown or text)")
