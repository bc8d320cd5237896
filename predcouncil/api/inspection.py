"""`status` and `explain`: looking into a map, even while a job writes to it."""

import difflib
from pathlib import Path
from typing import Any

from predcouncil.actors.output import output_folder
from predcouncil.errors import InputError
from predcouncil.results.literature import Explanation, Opinion, Status
from predcouncil.schemas.answer import Answer, Cell, Evidence
from predcouncil.schemas.glossary import Factor, Glossary
from predcouncil.schemas.literature import MapSettings
from predcouncil.store.database import Store, open_store
from predcouncil.store.studies import (
    SCORE,
    WHOLE_PAPER,
    find_study,
    load_failures,
    load_paper,
    load_settings,
    load_studies,
)


def status(out: str | Path) -> Status:
    """Say how far each stage of a map is, and what failed. It works while a job is running.

    Parameters
    ----------
    out
        The map's folder.

    Returns
    -------
    Status
        `.settings`, the number of `.studies`, each stage's `.tallies`, and `.failures`.

    Examples
    --------
    >>> status("out").tallies
    """
    with open_store(output_folder(out)) as store:
        settings = store.record("settings", MapSettings)
        return Status(settings, len(load_studies(store)), store.tallies(), load_failures(store))


def explain(out: str | Path, study: str, factor: int | str) -> Explanation:
    """Show each member's score and evidence for one study and one factor.

    Parameters
    ----------
    out
        The map's folder.
    study
        The study's id, in any letter case.
    factor
        The factor's number, code or name, or a part of the name that no other factor has.

    Returns
    -------
    Explanation
        `.factor`, `.paper`, and each member's `.opinions`.

    Examples
    --------
    >>> explain("out", "Smith2026", 6).opinions
    """
    with open_store(output_folder(out)) as store:
        settings, study = load_settings(store), find_study(store, study)
        found = find_factor(settings.glossary, str(factor))
        if settings.council:
            keys = store.slots(study, SCORE)
            opinions = [
                _opinion(
                    store, name, keys.get((name, found.code)) or keys.get((name, WHOLE_PAPER), ""), found
                )
                for name in (member.name for member in settings.council.members)
            ]
        else:
            opinions = _imported_opinions(store, settings.glossary, study, found)
        return Explanation(study, load_paper(store, study), found, opinions)


def find_factor(glossary: Glossary, wanted: str) -> Factor:
    """By number, code or name, or by a part of the name that only one factor has."""
    key = wanted.strip().casefold()
    for factor in glossary.factors:
        if key in (
            str(factor.number),
            factor.code.lower(),
            factor.code[1:],
            f"f{factor.number}",
            factor.name.casefold(),
        ):
            return factor
    matches = [factor for factor in glossary.factors if key in factor.name.casefold()]
    if len(matches) == 1 and not key.isdigit():
        return matches[0]
    names = [factor.name for factor in matches] or difflib.get_close_matches(
        wanted, [each.name for each in glossary.factors]
    )
    hint = f"Did you mean: {'; '.join(names[:5])}?" if names else "Give its number or its name."
    raise InputError(f"{glossary.name} has no factor {wanted!r}. {hint}")


def _opinion(store: Store, member: str, key: str, factor: Factor) -> Opinion:
    if answer := store.result(key, Answer):
        return Opinion(
            member, tuple(cell for cell in answer.cells if cell.factor == factor.number), answer.reasoning
        )
    fault = store.fault(key)
    return Opinion(member, trouble=f"failed: {fault.cause}" if fault else "not scored yet")


def _imported_opinions(store: Store, glossary: Glossary, study: str, factor: Factor) -> list[Opinion]:
    from predcouncil.store.imported import load_imported

    rows, reasoning = load_imported(store, glossary, [study])
    rows = rows[rows["factor"] == factor.number]
    rows = rows.astype(object).where(rows.notna(), None)

    def cell(row: Any) -> Cell:
        # Imported scores may come without evidence, which a council's never do.
        evidence = (
            Evidence.model_construct(passage=row.passage, section=row.section, page=row.page, quote=row.quote)
            if row.quote
            else None
        )
        return Cell.model_construct(
            context=row.context, factor=row.factor, score=row.score, evidence=evidence, general=row.general
        )

    def opinion(model: str, own: Any) -> Opinion:
        failed = own["status"] == "failed"
        trouble = f"failed: {', '.join(own['context'][failed])}" if failed.any() else ""
        cells = tuple(map(cell, own[~failed].itertuples()))
        return Opinion(model, cells, reasoning.get((study, model), ""), trouble)

    return [opinion(*each) for each in rows.groupby("model")]
