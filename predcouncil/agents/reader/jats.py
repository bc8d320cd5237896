"""Reads JATS XML, the format of PubMed Central and most publishers."""

import re
from collections.abc import Iterator
from html.entities import html5
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from predcouncil.agents.reader.document import EQUATION, Document, Heading, Paragraph, Part, clean
from predcouncil.errors import UnitError
from predcouncil.schemas.paper import Figure

_FLOATS = {"fig", "fig-group", "table-wrap", "table-wrap-group", "boxed-text"}
_NOT_PROSE = {"supplementary-material", "media", "object-id", "fn", "ref-list", "disp-formula", "annotation"}
_SPACED = {"p", "title", "label", "list-item", "break", "term"}
# The named characters that the JATS DTD declares. The DTD itself is never fetched.
_CHARACTERS = {name.rstrip(";"): character for name, character in html5.items()}


def read_jats(content: bytes) -> Document:
    try:
        return _document(_article(content))
    except RecursionError as error:
        raise UnitError("the XML is nested too deeply") from error


def _document(article: Element) -> Document:
    meta = next(article.iterfind("front/article-meta"), Element("article-meta"))
    parts: list[Part] = []
    abstracts = sorted(meta.iterfind("abstract"), key=lambda abstract: "abstract-type" in abstract.attrib)
    for abstract in abstracts[:1]:
        parts += [Heading("Abstract", 1), *(p for p in _parts(abstract, 1) if isinstance(p, Paragraph))]
    for place, name in (
        ("body", "Introduction"),
        ("back/app-group", "Appendix"),
        ("floats-group", "Figures"),
    ):
        for element in article.iterfind(place):
            parts += [Heading(name, 1), *_parts(element, 1)]
    parts += [part for section in article.iterfind("back/sec") for part in _part(section, 1)]
    captions = [part for part in parts if isinstance(part, Paragraph)]
    years = [year.text or "" for year in meta.iterfind("pub-date/year")]
    return Document(
        parts,
        title=_text(meta.find("title-group/article-title")) or None,
        first_author=_text(meta.find("contrib-group/contrib//surname")) or None,
        year=next((int(year) for year in years if re.fullmatch(r"\s*\d{4}\s*", year)), None),
        doi=_text(meta.find("article-id[@pub-id-type='doi']")) or None,
        genre=article.get("article-type", ""),
        figures=[Figure(label=c.figure, caption=c.text, page=None, image=None) for c in captions if c.figure],
    )


def _article(content: bytes) -> Element:
    parser = DefusedXMLParser()
    parser.entity.update(_CHARACTERS)
    try:
        parser.feed(content.lstrip())
        root: Element = parser.close()
    except DefusedXmlException as error:
        raise UnitError("the XML declares entities of its own, which are never expanded") from error
    except (ParseError, LookupError, ValueError) as error:
        raise UnitError(f"the XML is damaged: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    articles = [root] if root.tag == "article" else root.findall(".//article")
    if len(articles) != 1:
        raise UnitError(f"the XML holds {len(articles) or 'no'} JATS articles, and should hold one")
    return articles[0]


def _parts(parent: Element, level: int) -> Iterator[Part]:
    for child in parent:
        yield from _part(child, level)


def _part(element: Element, level: int) -> Iterator[Part]:
    match element.tag:
        case "sec" | "app":
            if title := _text(element.find("title")):
                yield Heading(title, level)
            yield from _parts(element, level + 1)
        case "p":
            if text := _text(element):
                yield Paragraph(text)
            for child in element:
                if child.tag in _FLOATS:
                    yield from _part(child, level)
        case "fig":
            label = _text(element.find("label")).rstrip(".:") or "Figure"
            yield Paragraph(f"{label}. {_text(element.find('caption'))}".strip(), kind="figure", figure=label)
        case "table-wrap":
            caption = f"{_text(element.find('label'))} {_text(element.find('caption'))}".strip()
            rows = [" | ".join(_text(cell) for cell in row) for row in element.iter("tr")]
            lines = [caption, *rows, _text(element.find("table-wrap-foot"))]
            yield Paragraph("\n".join(line.strip() for line in lines if line.strip(" |")), kind="table")
        case tag if tag not in _NOT_PROSE:
            for part in _parts(element, level):
                # A box's own headings must not close the section that it stands in.
                if tag != "boxed-text" or isinstance(part, Paragraph):
                    yield part


def _text(element: Element | None) -> str:
    return "" if element is None else clean("".join(_strings(element)))


def _strings(element: Element) -> Iterator[str]:
    yield element.text or ""
    # Alternatives say one thing several times: as MathML, as TeX, as a picture.
    children = element.findall("math") if element.tag == "alternatives" else element
    for child in children:
        is_doi_line = child.tag == "p" and "".join(child.itertext()).lstrip().startswith("DOI:")
        if child.tag == "disp-formula":
            yield f" {EQUATION}{'.' * ''.join(child.itertext()).rstrip().endswith('.')} "
        elif child.tag in _FLOATS or child.tag in _NOT_PROSE or is_doi_line:
            yield " "
        else:
            space = " " if child.tag in _SPACED else ""
            yield from (space, *_strings(child), space)
        yield child.tail or ""
