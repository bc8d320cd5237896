"""Classify a paper as empirical, computational or a review."""

import re
from collections.abc import Sequence

from predcouncil.schemas.paper import Passage, StudyType

_REVIEW_GENRE = re.compile(r"review|perspective|opinion|commentary|editorial|hypothesis and theory", re.I)
_SAYS_REVIEW = re.compile(
    r"\b(?:this|the present) (?:review|perspective|essay)|\bwe (?:\w+ )?(?:review|survey)\b"
)
_STUDY_SECTION = re.compile(r"method|result|procedure|experiment|simulation|finding", re.I)
_MEASURED = re.compile(
    r"\b(?:were|was) (?:\w+ly )?(?:recorded|recruited|measured|collected|scanned"
    r"|imaged|an\w+sthetized|injected"
    r"|incubated|purified|implanted|acquired|presented|tested|grown|obtained|approved)\b|informed consent"
    r"|\bwe (?:\w+ )?(?:recorded|recruited|measured|collected|scanned|imaged|injected|purified)\b"
    r"|\bparticipants\b|\b[pn] ?[<=] ?0?\.?\d"
)
_MODELLED = re.compile(
    r"simulat(?:e|ed|ions?|ing)\b|\bour (?:model|network)|\bwe (?:\w+ )?(?:trained|derived?|modell?(?:ed)?)\b"
    r"|\beq(?:uations?|s?\.) \(?\d"
)


def study_type(passages: Sequence[Passage], genre: str = "") -> StudyType:
    opening = " ".join(p.text for p in passages if p.section == "Abstract") or passages[0].text
    if _REVIEW_GENRE.search(genre):
        return "review"
    text = " ".join(passage.text for passage in passages).lower()
    measured, modelled = len(_MEASURED.findall(text)), len(_MODELLED.findall(text))
    has_study = any(_STUDY_SECTION.search(passage.section.split(" > ")[0]) for passage in passages)
    # Reviews retell experiments too, but seldom: under one such phrase in a thousand words.
    is_sparse = max(measured, modelled, 1) * 1000 <= text.count(" ")
    if not has_study and (is_sparse or _SAYS_REVIEW.search(opening.lower())):
        return "review"
    return "computational" if modelled > 2 * measured else "empirical"
