"""The real papers that labels point into, and the halves of SciFact."""

import os
from functools import cache
from pathlib import Path

import pandas as pd
from agreement.trials import trial_reports

from predcouncil.agents.reader.read import read_paper
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import digest

_FOLDERS = ("papers/pdf", "papers/jats", "more-papers", "expert-scored/papers")


def data_folder() -> Path:
    if "PREDCOUNCIL_TEST_DATA" not in os.environ:
        raise SystemExit("Set PREDCOUNCIL_TEST_DATA to the folder of public data.")
    return Path(os.environ["PREDCOUNCIL_TEST_DATA"])


def paper_file(name: str) -> tuple[str, bytes]:
    """A paper's file name and content."""
    if name.startswith("PMC"):
        return f"{name}.md", trial_reports(data_folder())[name].encode()
    file = next(file for folder in _FOLDERS for file in (data_folder() / folder).glob(f"{name}.*"))
    return file.name, file.read_bytes()


@cache
def paper(name: str) -> Paper:
    return read_paper(*paper_file(name)).paper


def scifact(half: str) -> pd.DataFrame:
    """The pairs of the `training` or the `unseen` half. An abstract's title decides its half."""
    table = pd.read_csv(data_folder() / "scifact" / "train.csv")
    order = table.title.map(digest)
    is_unseen = order.map(lambda hashed: int(hashed, 16) % 2 == 1)
    return table.assign(order=order)[is_unseen == (half == "unseen")].sort_values("order", kind="stable")


def abstract_markdown(title: str, abstract: str) -> str:
    text = " ".join(abstract.split()).replace("<", r"\<").replace("*", r"\*")
    return f"# {title}\n\n## Abstract\n\n{text}\n"
