"""The SQLite file of a run folder: results by the key of their work, and the slots that they fill.

A *key* hashes everything that decides a result. A *slot* says what a result is for, and points at the key
that is current. Reports follow slots, so they never depend on how a later version computes keys.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from predcouncil.errors import InputError
from predcouncil.files.owned import OwnFiles
from predcouncil.schemas.record import Record
from predcouncil.schemas.reported import REPORT_FILE

R = TypeVar("R", bound=Record)

FILE_NAME = "predcouncil.sqlite"
FORMAT_VERSION = 1

Job = Literal["map", "sweep", "speech", "training", "cerebellum", "imlepp"]
_JOBS: dict[Job, str] = {
    "map": "a literature map",
    "sweep": "a brain sweep",
    "speech": "speech probes",
    "training": "a training run",
    "cerebellum": "cerebellar circuits",
    "imlepp": "IM-LEPP experiments",
}
# A job does not start in a new folder where these are taken: they may well be its inputs.
_RESULTS: dict[Job, tuple[str, ...]] = {
    "map": ("scores.csv", "table.csv", "metrics.json", "answer.schema.json"),
    "sweep": ("summary.csv", "group.csv", "best.csv", "permutations.csv"),
    "speech": ("abx.csv", "abx_speakers.csv", "link.csv", "probes.csv"),
    "training": ("curves.csv",),
    "cerebellum": ("results.json",),
    "imlepp": ("results.json",),
}

_TABLES = f"""
BEGIN;
CREATE TABLE records (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE results (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE failures (key TEXT PRIMARY KEY, cause TEXT NOT NULL, lasting INTEGER NOT NULL);
CREATE TABLE slots (
    subject TEXT, role TEXT, model TEXT, part TEXT, key TEXT NOT NULL,
    PRIMARY KEY (subject, role, model, part)
) WITHOUT ROWID;
CREATE TABLE studies (id TEXT PRIMARY KEY, study TEXT NOT NULL, paper TEXT);
CREATE TABLE sources (digest TEXT PRIMARY KEY, study TEXT NOT NULL);
CREATE TABLE imported (study TEXT, model TEXT, cells TEXT NOT NULL, PRIMARY KEY (study, model));
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Fault(NamedTuple):
    """Why a task failed. A lasting fault lies in the input, so another try would end the same way."""

    cause: str
    lasting: bool


class Tally(NamedTuple):
    role: str
    model: str
    done: int
    failed: int
    pending: int


@dataclass(frozen=True)
class Store:
    folder: Path
    db: sqlite3.Connection
    files: OwnFiles

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's writes or none. Blocks may nest."""
        if self.db.in_transaction:
            yield
            return
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    def record(self, name: str, kind: type[R]) -> R | None:
        query = "SELECT value FROM records WHERE name = ? AND value != 'null'"
        row = self.db.execute(query, (name,)).fetchone()
        return kind.model_validate_json(row[0]) if row else None

    def set_record(self, name: str, value: Record | None) -> None:
        if value is None:
            self.db.execute("DELETE FROM records WHERE name = ?", (name,))
        else:
            self.db.execute("REPLACE INTO records VALUES (?, ?)", (name, value.model_dump_json()))

    def has(self, key: str) -> bool:
        return self.db.execute("SELECT 1 FROM results WHERE key = ?", (key,)).fetchone() is not None

    def result(self, key: str, kind: type[R]) -> R | None:
        row = self.db.execute("SELECT value FROM results WHERE key = ?", (key,)).fetchone()
        return kind.model_validate_json(row[0]) if row else None

    def fault(self, key: str) -> Fault | None:
        row = self.db.execute("SELECT cause, lasting FROM failures WHERE key = ?", (key,)).fetchone()
        return Fault(row[0], bool(row[1])) if row else None

    def save(self, key: str, outcome: Record | Fault) -> None:
        self.save_all({key: outcome})

    def save_all(self, outcomes: Mapping[str, Record | Fault]) -> None:
        faults = [(key, *each) for key, each in outcomes.items() if isinstance(each, Fault)]
        results = {
            key: each.model_dump_json() for key, each in outcomes.items() if not isinstance(each, Fault)
        }
        with self.transaction():
            self.db.executemany("REPLACE INTO failures VALUES (?, ?, ?)", faults)
            self.db.executemany("REPLACE INTO results VALUES (?, ?)", results.items())
            self.db.executemany("DELETE FROM failures WHERE key = ?", zip(results))

    def forget(self, key: str) -> None:
        self.db.execute("DELETE FROM results WHERE key = ?", (key,))

    def slots(self, subject: str, role: str) -> dict[tuple[str, str], str]:
        """The current key of each (model, part)."""
        query = "SELECT model, part, key FROM slots WHERE subject = ? AND role = ?"
        return {(model, part): key for model, part, key in self.db.execute(query, (subject, role))}

    def set_slots(self, subject: str, role: str, keys: Mapping[tuple[str, str], str]) -> None:
        """Replace what a role owes a subject. Results that no slot names are kept, for an edit undone."""
        if keys == self.slots(subject, role):
            return
        with self.transaction():
            self.db.execute("DELETE FROM slots WHERE subject = ? AND role = ?", (subject, role))
            self.db.executemany(
                "INSERT INTO slots VALUES (?, ?, ?, ?, ?)",
                [(subject, role, *slot, key) for slot, key in keys.items()],
            )

    def tallies(self) -> list[Tally]:
        rows: Iterable[tuple[str, str, int, int, int]] = self.db.execute(
            """SELECT role, model, count(results.key), count(failures.key), count(*)
               FROM slots LEFT JOIN results USING (key) LEFT JOIN failures USING (key)
               GROUP BY role, model"""
        )
        return [Tally(role, model, done, bad, total - done - bad) for role, model, done, bad, total in rows]


@contextmanager
def open_store(
    folder: Path, *, write: bool = False, create: bool = False, holds: Job = "map"
) -> Iterator[Store]:
    """Open a run folder. A writer holds its lock, which the system frees even after kill -9."""
    path = folder / FILE_NAME
    if not create and not path.is_file():
        raise InputError(f"{folder} holds no map: there is no {FILE_NAME} in it.")
    if not path.is_file():
        OwnFiles(folder).refuse_others([*_RESULTS[holds], REPORT_FILE, FILE_NAME])
    with ExitStack() as stack, _naming_faults(path):
        if write or create:
            stack.enter_context(_lock(folder))
        db = stack.enter_context(closing(sqlite3.connect(path, timeout=600, isolation_level=None)))
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{folder} is in format {version}; this predcouncil reads up to {FORMAT_VERSION}. Upgrade it."
            )
        if version == 0:
            if not create:
                raise InputError(f"{folder} holds no map: {FILE_NAME} is empty.")
            if db.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise InputError(f"{path} is another program's database. Use another folder.")
            db.executescript(_TABLES)
        _claim(db, folder, holds)
        yield Store(folder, db, stack.enter_context(closing(OwnFiles(folder))))


def _lock(folder: Path) -> AbstractContextManager[object]:
    # Slow to import, and `status` has no use for it.
    from filelock import FileLock, Timeout

    try:
        folder.mkdir(parents=True, exist_ok=True)
        return FileLock(folder / ".predcouncil.lock", timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another job is writing to {folder}. Run this again when it has ended.") from None
    except OSError as error:
        raise InputError(f"{folder} cannot be written to: {error.strerror}.") from error


@contextmanager
def _naming_faults(path: Path) -> Iterator[None]:
    """Those of the file or its disk. Any other is a bug, and keeps its traceback."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                cure = "Finished work is kept: make room on its disk, and run this again."
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                cure = "If it is a copy, copy it again while no job writes to it."
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_BUSY:
                cure = "Check its permissions, and that no other program has it open."
            case _:
                raise
        raise InputError(f"{path} cannot be used: {error}. {cure}") from error


def _claim(db: sqlite3.Connection, folder: Path, job: Job) -> None:
    """A folder serves one kind of job. Each but a map marks it with a record under the job's name."""
    names = {name for (name,) in db.execute("SELECT name FROM records")}
    used = names or db.execute("SELECT 1 FROM slots UNION ALL SELECT 1 FROM results").fetchone()
    marked: list[Job] = [each for each in _JOBS if each in names]
    held: Job = marked[0] if marked else "map" if used else job
    if held != job:
        raise InputError(f"{folder} holds {_JOBS[held]}, not {_JOBS[job]}. Use another folder.")
    if not used and job != "map":
        db.execute("INSERT INTO records VALUES (?, 'null')", (job,))
