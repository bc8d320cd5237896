"""Find sentence boundaries in scientific prose."""

import re

# A stop, closing quotes or brackets, perhaps a numbered citation ("cortex.12,13" or "cortex.[4]"), a space.
_STOP = re.compile(
    r"""[.?!]["'”’)\]]*"""
    r"(?:(?<![\d.]\.)(?<!\b[A-Za-z]\.)(?:\d{1,3}(?:[,–-]\d{1,3})*|[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹,˒⁻–]*)"
    r"|\s?\[\d[\d,–\s-]{0,30}\](?=\s+[A-Z]))?(?=\s+(\S{1,40}))"
)
_NEVER_LAST = re.compile(
    r"e\.g|i\.e|eg|ie|cf|vs|viz|approx|ca|resp|suppl?|figs?|eqs?|eqns?|refs?|dr|drs|prof|mr|mrs|st|mt", re.I
)
_BEFORE_NUMBER = re.compile(r"nos?|pp?|vols?|ch|chap|sect?|tab|exp|expt|ver|v|cat|max|min|ext|eds?", re.I)
# These may also end a sentence, so the next word decides.
_SOMETIMES_LAST = re.compile(r"al|etc|Inc|Ltd|Co|Corp|Jr|spp?|[A-Z]|(?:[A-Za-z]{1,2}[.-]+)+[A-Za-z]")
_OPENER = re.compile(
    r"(?:A|After|All|Also|Although|An|As|At|Because|Both|But|By|Data|During|Each|Figure|Finally|First|For"
    r"|From|Further(?:more)?|Given|Hence|Here|However|If|In|Indeed|Instead|It|Its|Moreover|Most|Next|No"
    r"|Note|On|One|Our|Second|Similarly|Since|Some|Such|That|The|Their|Then|There|Therefore|These|They"
    r"|This|Those|Thus|To|Two|Using|We|What|When|Where|While|With|Yet)\b(?!\.)"
)
_LOWER_CASE_NAME = re.compile(r"[a-z]{1,3}[A-Z]|[α-ω]|\([a-z](?:[,–-] ?[a-z])?\)|\([ivx]+\)")
_OPENING_MARKS = "\"'“‘(["
_LONGEST_ASIDE = 200


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """(start, end) of each sentence. Together they hold all of `text` but the space between sentences."""
    spans = []
    start = len(text) - len(text.lstrip())
    for stop in _STOP.finditer(text):
        if stop.start() > start and _ends_sentence(text, start, stop):
            spans.append((start, stop.end()))
            start = stop.start(1)
    end = len(text.rstrip())
    return [*spans, (start, end)] if start < end else spans


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    following = stop[1].lstrip(_OPENING_MARKS)
    if not following or not (following[0].isalnum() or following[0] in "•*"):
        return False
    if following[0].islower() and not _LOWER_CASE_NAME.match(stop[1]):
        return False
    if _inside_brackets(text, start, stop.end()):
        return False
    if stop[0][0] != "." or stop[0][1:2] in (")", "]"):
        return True
    before = text[max(start, stop.start() - 24) : stop.start()].split()
    word = before[-1].lstrip(_OPENING_MARKS) if before else ""
    if stop[0][-1].isdigit() and word == "al":
        return bool(_OPENER.match(following))
    if _NEVER_LAST.fullmatch(word) and not (word.isupper() and not word.startswith("FIG")):
        return stop[0][-1].isdigit() and bool(_OPENER.match(following))
    if _BEFORE_NUMBER.fullmatch(word) and following[0].isdigit():
        return False
    if _SOMETIMES_LAST.fullmatch(word):
        return bool(_OPENER.match(stop[1]))
    is_list_number = word.isdigit() and stop.start() - start == len(word)
    return not is_list_number


def _inside_brackets(text: str, start: int, end: int) -> bool:
    """Whether a short aside is open at `end`. A bracket that is never closed must not swallow the rest."""
    since = max(start, end - _LONGEST_ASIDE)
    if text.rfind("(", since, end) <= text.rfind(")", since, end):
        return False
    closes = text.find(")", end, end + _LONGEST_ASIDE)
    return closes >= 0 and text.find("(", end, closes) < 0
