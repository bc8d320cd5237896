"""A map's settings and studies."""

import difflib
from collections.abc import Container
from pathlib import Path

from predcouncil.errors import InputError
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.literature import MapSettings, Origin, Study
from predcouncil.schemas.names import readable
from predcouncil.schemas.paper import Paper
from predcouncil.store.database import Store

READ, DESCRIBE, RETRIEVE, SCORE, EXAM = "read", "describe", "retrieve", "score", "exam"
# A scoring slot's part is a factor's code, or this where one task answers for them all.
WHOLE_PAPER = "all factors"
_PAPERS = "papers"
_ORIGIN = "origin of "


def load_settings(store: Store) -> MapSettings:
    if settings := store.record("settings", MapSettings):
        return settings
    raise InputError(
        f"{store.folder} has no scores yet: run `predcouncil map` or `predcouncil import` on it."
    )


def paper_folder(store: Store, study: str) -> Path:
    return store.folder / _PAPERS / study


def paper_file(study: str, name: str) -> str:
    return f"{_PAPERS}/{study}/{name}"


def load_studies(store: Store) -> dict[str, Study]:
    rows = store.db.execute("SELECT id, study FROM studies ORDER BY id")
    return {id_: Study.model_validate_json(study) for id_, study in rows}


def load_study(store: Store, study: str) -> Study | None:
    row = store.db.execute("SELECT study FROM studies WHERE id = ?", (study,)).fetchone()
    return Study.model_validate_json(row[0]) if row else None


def load_paper(store: Store, study: str) -> Paper | None:
    row = store.db.execute("SELECT paper FROM studies WHERE id = ?", (study,)).fetchone()
    return Paper.model_validate_json(row[0]) if row and row[0] else None


def load_outlines(store: Store) -> dict[str, Paper]:
    """Every paper without its passages, which are nearly all of its size."""
    query = "SELECT id, json_replace(paper, '$.passages', json('[]')) FROM studies WHERE paper IS NOT NULL"
    return {id_: Paper.model_validate_json(paper) for id_, paper in store.db.execute(f"{query} ORDER BY id")}


def holds_paper(store: Store, study: str, paper: Paper) -> bool:
    query = "SELECT 1 FROM studies WHERE id = ? AND paper = ?"
    return store.db.execute(query, (study, paper.model_dump_json())).fetchone() is not None


def save_study(store: Store, study: Study, paper: Paper | None = None) -> None:
    store.db.execute(
        "REPLACE INTO studies VALUES (?, ?, ?)",
        (study.id, study.model_dump_json(), paper and paper.model_dump_json()),
    )


def load_sources(store: Store) -> dict[str, str]:
    """The study of each file that was given, by the digest of its bytes and by that of its text."""
    return dict(store.db.execute("SELECT digest, study FROM sources"))


def save_source(store: Store, digest: str, study: str) -> None:
    store.db.execute("REPLACE INTO sources VALUES (?, ?)", (digest, study))


def load_origins(store: Store) -> dict[str, Origin]:
    """Version 0.1.0 kept none, so a study may lack one."""
    rows = store.db.execute("SELECT name, value FROM records WHERE name GLOB ?", (f"{_ORIGIN}*",))
    return {name.removeprefix(_ORIGIN): Origin.model_validate_json(origin) for name, origin in rows}


def save_origin(store: Store, study: str, origin: Origin | None) -> None:
    store.set_record(_ORIGIN + study, origin)


def copy_slots(store: Store, study: str, to: str) -> None:
    query = "INSERT INTO slots SELECT ?, role, model, part, key FROM slots WHERE subject = ?"
    store.db.execute(query, (to, study))


def move_sources(store: Store, study: str, to: str) -> None:
    store.db.execute("UPDATE sources SET study = ? WHERE study = ?", (to, study))


def find_study(store: Store, name: str) -> str:
    """The id of the study, or of the unreadable file, that the user means."""
    ids = [row[0] for row in store.db.execute("SELECT id FROM studies UNION SELECT study FROM sources")]
    name = readable(name)
    if name in ids:
        return name
    folded = {id_.casefold(): id_ for id_ in ids}
    if name.casefold() in folded:
        return str(folded[name.casefold()])
    close = difflib.get_close_matches(name, ids, n=3)
    raise InputError(
        f"No study {name!r} in {store.folder}." + (f" Close: {', '.join(close)}." if close else "")
    )


def load_failures(store: Store, roles: Container[str] = (READ, DESCRIBE, SCORE, EXAM)) -> tuple[Failure, ...]:
    """What failed, with the parts that share a cause named together."""
    rows = store.db.execute(
        """SELECT subject, role, model, group_concat(part, ', '), cause
           FROM failures JOIN slots USING (key) GROUP BY subject, role, model, cause"""
    )
    items = {
        READ: "{2}",
        DESCRIBE: "{0}, {2}",
        SCORE: "{0}, {1}, {2}",
        EXAM: "the exam of {1}",
    }
    return tuple(
        Failure(item=items[role].format(subject, model, parts), cause=cause)
        for subject, role, model, parts, cause in rows
        if role in roles
    )


def remove_study(store: Store, study: str) -> None:
    """Drop a study with its text, its crops and its answers."""
    # Otherwise the text would linger in the file's free pages.
    store.db.execute("PRAGMA secure_delete = ON")
    with store.transaction():
        for table in ("results", "failures"):
            store.db.execute(
                f"""DELETE FROM {table} WHERE key IN (
                        SELECT key FROM slots WHERE subject = :id
                        EXCEPT SELECT key FROM slots WHERE subject != :id)""",
                {"id": study},
            )
        store.db.execute("DELETE FROM slots WHERE subject = ?", (study,))
        store.db.execute("DELETE FROM sources WHERE study = ?", (study,))
        store.db.execute("DELETE FROM imported WHERE study = ?", (study,))
        store.db.execute("DELETE FROM studies WHERE id = ?", (study,))
        save_origin(store, study, None)
    store.files.clear(f"{_PAPERS}/{study}")
