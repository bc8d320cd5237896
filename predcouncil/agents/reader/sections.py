"""The headings that papers share, and the section that each paragraph stands in."""

import re
from collections.abc import Iterable, Iterator

from predcouncil.agents.reader.document import Heading, Paragraph, Part

NUMBERING = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.?\s+(?:\|\s*)?(?=\D)|(?:[IVX]{1,4}|[A-H])\.\s+")
ABSTRACT = re.compile(r"abstract|summary", re.I)
MAIN = re.compile(
    r"abstract|introduction|main|results?(?: and discussion)?|(?:general )?discussion|conclusions?"
    r"|(?:online |star\W?|materials? (?:and|&) )?methods?(?: and materials)?|experimental procedures"
    r"|appendix\b.{0,80}|appendices",
    re.I,
)
REFERENCES = re.compile(
    r"(?:supplementa\w+ |methods[ -](?:only )?)?references?(?: and notes| cited| list)?|bibliography"
    r"|(?:literature|works) cited",
    re.I,
)
BOILERPLATE = re.compile(
    r"acknowledge?ments?(?: and .*)?|funding(?: information| sources?| statement)?|financial (?:support|disclosures?)"
    r"|(?:credit )?author(?:s|s?['’]s?|ship)? (?:contributions?|information|details|orcids?|notes?)(?: statement)?"
    r"|(?:declarations? of )?(?:competing|conflicts? of|conflicting)(?: financial)? interests?(?: statement)?"
    r"|declarations?(?: of interests?)?|disclosures?(?: statement)?|contributions|authors?|affiliations?"
    r"|(?:data|code|materials?|resource)(?:,? (?:and )?(?:code|data|materials?|software))* "
    r"(?:availability|accessibility)(?: statement)?|availability of data.*|additional (?:information|files)"
    r"|(?:supplementa\w+|supporting) (?:information|materials?|data|files?)|appendix \w\W+supplementary \w+"
    r"|publisher['’]?s note|open access|copyright|licen[cs]e|key ?words?|index terms|correspondence|citation"
    r"|orcid(?: ids?)?|peer review(?: information)?|reporting summary|article (?:info|history)|abbreviations"
    r"|(?:table of )?contents|reprints and permissions?.*|elife digest|decision letter|author response",
    re.I,
)


def bare(heading: str) -> str:
    """The heading without its number and its closing punctuation."""
    numbering = NUMBERING.match(heading)
    return heading[numbering.end() if numbering else 0 :].strip(" .:—")


def is_standard(heading: str) -> bool:
    return any(names.fullmatch(bare(heading)) for names in (MAIN, REFERENCES, BOILERPLATE))


def in_sections(parts: Iterable[Part]) -> Iterator[tuple[str, Paragraph]]:
    """Each paragraph of the paper's substance, with its headings from the top level down."""
    path: list[Heading] = []
    for part in parts:
        if isinstance(part, Heading):
            name = bare(part.text)
            name = (
                name.capitalize()
                if name.isupper() and " " in name or MAIN.fullmatch(name.upper()) and name.isupper()
                else name
            )
            # An abstract or a reference list has no subsections, however its heading is set.
            path = [h for h in path if h.level < part.level and not _is_leaf(h, name)]
            path.append(Heading(name, part.level))
        elif not any(REFERENCES.fullmatch(h.text) or BOILERPLATE.fullmatch(h.text) for h in path):
            yield " > ".join(h.text for h in path) or "Introduction", part
        elif part.kind != "text":
            yield "Figures" if part.kind == "figure" else "Tables", part


def _is_leaf(heading: Heading, following: str) -> bool:
    return bool(REFERENCES.fullmatch(heading.text) and MAIN.fullmatch(following))
