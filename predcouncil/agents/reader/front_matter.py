"""Separate a paper's opening text from its byline, and find the author, year and DOI."""

import re
from collections import Counter
from collections.abc import Sequence

_DOI = re.compile(r"\b10\.\d{4,9}/ ?(?:[^\s\"<>|;,]|;(?=\d))*[\w)]")
_ARXIV = re.compile(r"arXiv:(\d{4}\.\d{4,5})v\d")
_YEAR = r"(?<![\d./-])((?:19[2-9]|20[0-4])\d)(?!\d|\.\d{2})"
_DATED = [
    re.compile(rf"(?:{lead})\D{{0,24}}?(?:\d{{1,2}}\D{{1,12}})?{_YEAR}", re.I)
    for lead in ("published(?! by)|posted", "©|copyright", "accepted|available online")
]
_PUBLISHER_NOTICE = re.compile(
    r"© ?(?:\d{4}|the author)|creative ?commons|all rights reserved|contributed equally|\S@[\w-]+\.[a-z]"
    r"|^\W{0,2}(?:received|accepted|published)(?: online| on)?:? (?:\d|\w{3,9}\.? \d)"
    r"|^(?:edited|reviewed) by:"
    r"|^doi\b|^https?:\S+$|article is (?:licensed|distributed) under|to whom correspondence"
    r"|^(?:the )?authors? declares? (?:that )?no ",
    re.I,
)
_INSTITUTION = re.compile(
    r"Universi|Institut|Department|D[ée]partement|Laborator|Cent(?:er|re)\b|School|College|Hospital|Faculty"
)
_PARTICLES = {"van", "von", "de", "der", "den", "del", "della", "di", "da", "dos", "du", "la", "le", "ter"}


def is_publisher_notice(text: str) -> bool:
    """Whether the text is a publisher's notice, such as a licence, a date of receipt or a contact address."""
    return len(text) < 1000 and bool(_PUBLISHER_NOTICE.search(text))


def is_prose(text: str) -> bool:
    """Whether the text is sentences, which unlike names and addresses are mostly in lower case."""
    words = re.findall(r"[^\W\d_]{2,}", text)
    lower = sum(word.islower() for word in words)
    least = 0.7 if _INSTITUTION.search(text) else 0.5
    return len(words) >= 4 and lower >= least * len(words) and not is_publisher_notice(text)


def first_author(byline: str) -> str | None:
    """The first surname, if this is a list of names."""
    first = re.split(r"[,;&•·*∗†‡§✉(\d¹²³⁴-⁹]| and ", re.sub(r"(?i)^(?:by|authors?:) ", "", byline))[0]
    names = [
        name for name in first.split() if not re.fullmatch(r"[a-z]|Jr\.?|I{2,3}|Ph\.?D\.?|M\.?D\.?", name)
    ]
    if not 2 <= len(names) <= 5 or _INSTITUTION.search(first):
        return None
    if not all(re.fullmatch(r"[^\W\d_][\w.'’-]*", n) and (n[0].isupper() or n in _PARTICLES) for n in names):
        return None
    if re.fullmatch(r"(?:[A-Z]\.?){1,3}", names[-1]) and len(names[0]) > 2:  # "Surname AB"
        return names[0]
    start = next((index for index, name in enumerate(names) if name in _PARTICLES), -1)
    surname = " ".join(names[start:]).rstrip(".'’")
    return surname.title() if surname.isupper() else surname


def find_doi(texts: Sequence[str]) -> str | None:
    """The DOI named most often. One that extends it, as a figure's does, counts for it."""
    named: Counter[str] = Counter(doi.replace(" ", "") for text in texts for doi in _DOI.findall(text))
    named = Counter({doi.removesuffix(")") if "(" not in doi else doi: n for doi, n in named.items()})
    if not named:
        return next((f"10.48550/arXiv.{m[1]}" for text in texts if (m := _ARXIV.search(text))), None)
    return max(
        named, key=lambda doi: (sum(n for d, n in named.items() if d == doi or _extends(d, doi)), len(doi))
    )


def _extends(longer: str, doi: str) -> bool:
    return longer.startswith(doi) and bool(re.fullmatch(r"\.[a-z]?\d{3}|/-/.*", longer[len(doi) :]))


def find_year(running: Sequence[str], front: Sequence[str]) -> int | None:
    """The year in the running headers, which cite the paper, or else the date of publication."""
    dated = (int(match[1]) for pattern in _DATED if (match := pattern.search("\n".join(front))))
    return _commonest_year(running) or next(dated, None) or _commonest_year(front)


def _commonest_year(texts: Sequence[str]) -> int | None:
    cited = (_DOI.sub("", text) for text in texts if not re.search("(?i)downloaded|accessed", text))
    years = Counter(year for text in cited for year in re.findall(_YEAR, text))
    return int(years.most_common(1)[0][0]) if years else None
