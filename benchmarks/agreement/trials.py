"""The clinical trial reports of Evidence Inference, as Markdown papers."""

import gzip
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd


@cache
def trial_reports(data: Path) -> dict[str, str]:
    """Each report's Markdown, by a name such as PMC32174."""
    with gzip.open(data / "evidence-inference" / "articles.jsonl.gz", "rt") as lines:
        return {f"PMC{each['pmcid']}": _markdown(each["text"]) for each in map(json.loads, lines)}


def _markdown(text: str) -> str:
    _, title, *lines = filter(None, map(str.strip, text.splitlines()))
    blocks, cells = [f"# {title}"], []
    for line in lines:
        heading = re.fullmatch(r"(ABSTRACT|BODY)\.?(.*):", line)
        # The source has a line for each cell of a table.
        if not heading and len(line.split()) < 12:
            cells.append(line)
            continue
        if cells:
            blocks.append("; ".join(cells))
            cells = []
        if heading:
            blocks.append("## " + ("Abstract" if heading[1] == "ABSTRACT" else heading[2].capitalize()))
        else:
            blocks.append(line.replace("<", r"\<").replace("*", r"\*"))
    return "\n\n".join(blocks) + "\n"


def trial_prompts(data: Path, split: str) -> pd.DataFrame:
    """A row for each prompt on whose direction the valid annotations agree: -1, 0 or 1."""
    table = pd.read_csv(data / "evidence-inference" / "annotations.csv")
    table = table[(table.Split == split) & table["Valid Label"] & table["Valid Reasoning"]]
    agreed = table[table.groupby("PromptID")["Label Code"].transform("nunique") == 1]
    prompts = agreed.drop_duplicates("PromptID").rename(columns={"Label Code": "direction"})
    return prompts.assign(paper="PMC" + prompts.PMCID.astype(str))


def effect_statements(prompt: Any, direction: int) -> tuple[str, str]:
    """The claim of an effect in one direction, and its denial, which a null result supports."""
    verb = "increase" if direction > 0 else "decrease"
    treatment, outcome, control = (
        " ".join(part.split()).rstrip(".")
        for part in (prompt.Intervention, prompt.Outcome, prompt.Comparator)
    )
    treatment, rest = treatment[0].upper() + treatment[1:], f"{outcome} compared with {control}."
    return f"{treatment} {verb}s {rest}", f"{treatment} does not {verb} {rest}"
