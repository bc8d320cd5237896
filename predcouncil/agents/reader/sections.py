"""Recognise standard headings and caption labels, and find each paragraph's section."""

import re
from collections.abc import Iterable, Iterator

from predcouncil.agents.reader.document import Heading, Paragraph, Part
from predcouncil.agents.sentences import sentence_spans

NUMBERING = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.?\s+(?:\|\s*)?(?=\D)|(?:[IVX]{1,4}|[A-H])\.\s+")
CAPTION = re.compile(
    r"(?P<name>(?:(?:Supplementa(?:ry|l)|Extended Data"
    r"|Appendix(?: \d+)?)[ —-]+)?(?i:fig(?:ure|\.)?|table))\.? ?"
    r"(?P<number>[A-Z]?\.?\d+(?:\.\d+)?(?:[—–-]figure supplement \d+)?|[IVX]+\b)"
    r"(?P<stop> ?[.:|—–](?!\d)| -)?\s*"
)
ABSTRACT = re.compile(r"abstract|summary", re.I)
REFERENCES = re.compile(
    r"(?:supplementa\w+ |methods[ -](?:only )?)?references(?: and notes| cited)?|reference list|bibliography"
    r"|(?:literature|works) cited",
    re.I,
)
_MAIN = re.compile(
    r"introduction|(?:supplementa\w+ )?(?:results(?: and discussion)?|(?:general )?discussion"
    r"|(?:online |star\W?|materials? (?:and|&) )?methods?(?: and materials)?|experimental procedures)"
    r"|appendix(?: [A-Z\d]{1,2}\b.{0,80})?|appendices",
    re.I,
)
_COMMON = re.compile(r"background|conclusions?|(?:figure )?(?:legends|captions)|figures|tables", re.I)
# One paragraph long, and often followed by text that has no heading of its own.
_NOTICE = re.compile(
    r"key ?words?|index terms|(?:\*? ?for )?correspondence|corresponding authors?|citation|cite this article"
    r"|authors?|affiliations?|abbreviations|running (?:head|title)|copyright|licen[cs]e|open access"
    r"|e-?mail(?: address(?:es)?)?|doi|date|(?:academic |reviewing |handling )?editor|publisher['’]?s note",
    re.I,
)
_BACK_MATTER = re.compile(
    r"acknowledge?ments?(?: and .*)?|funding(?: information| sources?| statement)?"
    r"|financial (?:support|disclosures?)"
    r"|(?:credit )?author(?:s|s?['’]s?|ship)? (?:contributions?|information|details"
    r"|orcids?|notes?)(?: statement)?"
    r"|(?:declarations? of )?(?:competing|conflicts? of|conflicting)(?: financial)? interests?(?: statement)?"
    r"|declarations?(?: of interests?)?|disclosures?(?: statement)?"
    r"|(?:data|code|materials?|resource)(?:,? (?:and )?(?:code|data|materials?|software))* "
    r"(?:availability|accessibility)(?: statement)?|availability of data.*|additional (?:information|files)"
    r"|(?:appendix \w\W+)?(?:supplementa\w+|supporting) (?:information|materials?|data|files?)"
    r"|orcid(?: ids?)?|peer review(?: information)?|reporting summary|article ?(?:info|history)"
    r"|(?:table of )?contents|reprints and permissions?.*"
    r"|elife digest|editor['’]s evaluation|elife assessment",
    re.I,
)


def bare_heading(heading: str) -> str:
    """The heading without its number, closing punctuation or letter spacing ("A B S T R A C T")."""
    if re.fullmatch(r"(?:\w ){4,}\w", heading):
        return heading.replace(" ", "")
    numbering = NUMBERING.match(heading)
    return heading[numbering.end() if numbering else 0 :].strip(" .:—–")


def caption_label(caption: re.Match[str]) -> str:
    """Such as "Figure 2", however the paper spells it."""
    name = re.sub(r"(?i)fig(?:ure|\.)?$", "Figure", re.sub(r"(?i)table$", "Table", caption["name"]))
    return f"{name} {caption['number']}"


def is_boilerplate(heading: str) -> bool:
    name = bare_heading(heading)
    return bool(_BACK_MATTER.fullmatch(name) or _NOTICE.fullmatch(name))


def is_standard(heading: str) -> bool:
    if len(heading) > 100:
        return False
    name = bare_heading(heading)
    return any(names.fullmatch(name) for names in (ABSTRACT, _MAIN, _COMMON, REFERENCES, _BACK_MATTER))


def in_sections(parts: Iterable[Part]) -> Iterator[tuple[str, Paragraph]]:
    """Yield each paragraph of the main content, with its path of headings from the top level down."""
    path: list[Heading] = []
    after_notice = False
    for number, part in enumerate(parts):
        if isinstance(part, Heading):
            name = bare_heading(part.text)
            if after_notice := bool(_NOTICE.fullmatch(name)):
                continue
            if name.isupper() and is_standard(name):
                name = name.capitalize()
            is_first = number == 0 and bool(ABSTRACT.fullmatch(name))
            heading = Heading("Abstract" if is_first else name, part.level)
            path = [*(above for above in path if _is_parent(above, heading)), heading]
        elif any(REFERENCES.fullmatch(h.text) or _BACK_MATTER.fullmatch(h.text) for h in path):
            if part.kind != "text":
                yield "Figures" if part.kind == "figure" else "Tables", part
        elif not _is_notice(part, after_notice):
            yield " > ".join(heading.text for heading in path) or "Introduction", part
        after_notice = isinstance(part, Heading) and after_notice


def _is_notice(paragraph: Paragraph, after_heading: bool) -> bool:
    is_brief = (
        paragraph.kind == "text" and len(sentence_spans(paragraph.text)) < 2 if after_heading else False
    )
    return is_brief or is_boilerplate(paragraph.text[:60].partition(":")[0])


def _is_parent(above: Heading, heading: Heading) -> bool:
    """Whether `heading` is a subsection of `above`.

    An abstract and references have no subsections, and one standard section is never inside another.
    """
    if above.text == "Abstract" or REFERENCES.fullmatch(above.text):
        return False
    if _MAIN.fullmatch(heading.text) and is_standard(above.text):
        return False
    return above.level < heading.level
