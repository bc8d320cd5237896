"""What a head learns from: the model-labelled cases in cases/, and parts of two public data sets."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agreement.corpus import abstract_markdown, data_folder, paper, scifact
from agreement.trials import effect_statements, trial_prompts
from rapidfuzz.fuzz import partial_ratio, token_set_ratio

from predcouncil.agents.reader.read import read_paper
from predcouncil.agents.scorer.prompts import NEGATION, PassagePrompts, about, in_context
from predcouncil.schemas.glossary import Context
from predcouncil.schemas.paper import Paper, Passage
from predcouncil.schemas.record import digest

CASES = Path(__file__).parent / "cases"
# One letter for each of the judge's labels, in their order.
LETTERS = "YNMU"
_SCIFACT_ABSTRACTS, _TRIAL_PROMPTS = 170, 100


class Example(NamedTuple):
    source: str
    # Examples of one paper stay in one fold.
    paper: str
    prefix: str
    letters: dict[str, str]


def examples() -> list[Example]:
    labelled = [example for file in sorted(CASES.glob("*.txt")) for example in _labelled(file)]
    return [*labelled, *_abstracts(), *_trials()]


def _labelled(file: Path) -> Iterator[Example]:
    for block in re.split(r"\n\s*\n", file.read_text().strip()):
        first, *lines = block.splitlines()
        if first.startswith("@"):
            _, name, _, hashed = first.split()
            source = paper(name)
            passage = next((each for each in source.passages if digest(each.text).startswith(hashed)), None)
            if passage is None:
                print(f"{file.name}: the reader no longer gives the passage {first}")
                continue
        else:
            title, _, section = first.removeprefix("# ").rpartition(" | ")
            passage = Passage(id=1, section=section, page=None, text=lines.pop(0))
            source = Paper(source="", title=title, passages=(passage,))
        letters = dict(each for line in lines for each in _statements(line))
        yield Example(file.stem, source.title, PassagePrompts(source).prefix(passage), letters)


def _statements(line: str) -> Iterator[tuple[str, str]]:
    letters, rest = line.split(" ", 1)
    if letters.startswith("C"):
        name, definition = rest.split(": ", 1)
        yield about(Context(id=name, name=name, definition=definition)), "Y" if letters == "C+" else "U"
        return
    name, pair = re.fullmatch(r"(?:\[(.+?)\] )?(.+)", rest).groups()
    for statement, letter in zip(map(str.strip, pair.split("||")), letters, strict=True):
        yield in_context(statement, Context(id=name, name=name)) if name else statement, letter


def _abstracts() -> Iterator[Example]:
    """The passage with a claim's rationale, or the rationale alone, since quotes are judged alone too."""
    rng, table = random.Random(0), scifact("training")
    for title, claims in list(table.groupby("title", sort=False))[:_SCIFACT_ABSTRACTS]:
        source = read_paper("abstract.md", abstract_markdown(title, claims.evidence.iloc[0]).encode()).paper
        prompts, quoted, asked = PassagePrompts(source), rng.random() < 0.25, {}
        for row in claims.head(3).itertuples():
            deciding = " ".join(json.loads(row.rationale)) if row.label != "neutral" else row.claim
            passage = max(source.passages, key=lambda each: token_set_ratio(deciding, each.text))
            quote = deciding if quoted and row.label != "neutral" else None
            letter, denied = {"supports": "YN", "refutes": "NY", "neutral": "UU"}[row.label]
            letters = asked.setdefault(prompts.prefix(passage, quote), {})
            letters[row.claim] = letter
            if rng.random() < 0.15:
                letters[NEGATION.format(claim=row.claim)] = denied
        yield from (Example("scifact", title, prefix, letters) for prefix, letters in asked.items())


def _trials() -> Iterator[Example]:
    rng = random.Random(0)
    for prompt in (
        trial_prompts(data_folder(), "validation").sample(_TRIAL_PROMPTS, random_state=0).itertuples()
    ):
        source = paper(prompt.paper)
        passage = max(source.passages, key=lambda each: partial_ratio(prompt.Annotations, each.text))
        if partial_ratio(prompt.Annotations, passage.text) < 90 or len(passage.text) > 1000:
            continue
        letters = {}
        for direction in (1, -1):
            claim, denial = effect_statements(prompt, direction)
            letters[claim] = "Y" if direction == prompt.direction else "N"
            if rng.random() < 0.4:
                letters[denial] = "N" if direction == prompt.direction else "Y"
        yield Example("trials", source.title, PassagePrompts(source).prefix(passage), letters)
