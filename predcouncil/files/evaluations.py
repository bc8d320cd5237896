"""The JSON files that the pipeline of Nejat et al. (2026) writes: one per study and model."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from predcouncil.errors import InputError
from predcouncil.files.documents import read_json
from predcouncil.files.scores import CELL_KEY, ScoreFile, context_names, factor_names, look_up, study_type
from predcouncil.files.tables import number_in
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import Study
from predcouncil.schemas.names import readable

_SUFFIX = "_evaluations"
_STUDY_AND_MODEL = re.compile(r"([^\W\d_][^_]*(?:1[89]|20)\d\d[a-z]*)_+([^_]+).*")
_YEAR = re.compile(r"\b(?:1[89]|20)\d\d\b")


def read_evaluations(path: Path, glossary: Glossary) -> ScoreFile:
    """One JSON file, or all of those in a folder and below it."""
    files = sorted(path.rglob("[!.]*.[jJ][sS][oO][nN]")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no JSON evaluations. To import a table, give its file.")
    rows: list[tuple[object, ...]] = []
    studies: dict[str, dict[str, object]] = {}
    reasoning = {}
    names = context_names(glossary), factor_names(glossary)
    for number, file in enumerate(files):
        content = _load(file)
        study, model = _identity(content, file)
        rows += [(number, study, model, *cell) for cell in _cells(content, file, *names)]
        year = _YEAR.search(_text(content, "publication_year"))
        facts = {"year": year and int(year[0]), "type": study_type(_text(content, "study_type"))}
        studies[study] = {name: value for name, value in facts.items() if value} | studies.get(study, {})
        if log := _text(content, "reasoning_log_text"):
            reasoning[study, model] = log
    if not rows:
        raise InputError(f"{path} holds no scores: every evaluation is empty.")
    return ScoreFile(
        cells=pd.DataFrame(rows, columns=["file", *CELL_KEY, "score"])
        .set_index("file")
        .astype({"score": float}),
        studies=tuple(Study.model_validate({"id": id_, **facts}) for id_, facts in studies.items()),
        place=lambda number: str(files[number]),
        reasoning=reasoning,
    )


def _load(file: Path) -> dict[str, Any]:
    def without_conflicts(entries: list[tuple[str, Any]]) -> dict[str, Any]:
        content = dict(entries)
        if clashes := [key for key, value in entries if value is not content[key] and value != content[key]]:
            raise InputError(f"{file}: {clashes[0]!r} is given twice, with values that conflict.")
        return content

    content = read_json(file, without_conflicts)
    if not isinstance(content, dict) or not any(key.casefold().endswith(_SUFFIX) for key in content):
        raise InputError(f"{file} is not an evaluation: it has no key such as lo{_SUFFIX}.")
    return {key.casefold(): value for key, value in content.items()}


def _text(content: dict[str, Any], *keys: str) -> str:
    """The first of these fields that says anything. Models also write null as a word."""
    texts = (str(content.get(key)).strip() for key in keys)
    return next((text for text in texts if text.casefold() not in ("", "none", "null")), "")


def _identity(content: dict[str, Any], file: Path) -> tuple[str, str]:
    """The study and the model.

    A name such as Rao2024_gemma_run1.json outranks `first_author` and `agent_name`, which the model wrote
    itself: it spells authors in many ways, and makes up names for itself.
    """
    author, year, agent = (_text(content, key) for key in ("first_author", "publication_year", "agent_name"))
    study, model = author and author + year, agent
    if named := _STUDY_AND_MODEL.fullmatch(readable(file.stem)):
        spelled_out = "_" in agent and named[0].startswith(agent, named.start(2))
        study, model = named[1], agent if spelled_out else named[2]
    study, model = _text(content, "study_name", "study") or study, _text(content, "model") or model
    if not study or not model:
        raise InputError(
            f'{file} does not say which {"model" if study else "study"} it is. Add the keys "study_name" and'
            ' "model", or name it like Rao2024_gemma.json.'
        )
    return study, model


def _cells(
    content: dict[str, Any], file: Path, contexts: dict[str, str], factors: dict[str, int]
) -> Iterator[tuple[str, int, float]]:
    for key, scores in content.items():
        if not key.endswith(_SUFFIX) or scores is None:
            continue
        context = look_up(key.removesuffix(_SUFFIX), contexts, "context", f"{file}, {key}")
        if not isinstance(scores, dict):
            raise InputError(f"{file}, {key}: it should map each factor's name to a score.")
        for name, score in scores.items():
            factor = look_up(name, factors, "factor", f"{file}, {key}")
            if (value := number_in(str(score))) is None:
                raise InputError(f"{file}, {key}, {name}: {score!r} is neither a number nor null.")
            yield context, factor, value
