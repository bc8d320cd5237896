"""What is refused, what is kept aside, and what is still cleaned up."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import predcouncil as jobs
from predcouncil.files.owned import RECORD, OwnFiles
from predcouncil.store.database import FILE_NAME, open_store
from tests.jobs.commands import predcouncil
from tests.owned.user import HERE, listing
from tests.stored import unpack


@pytest.fixture
def released(tmp_path):
    return unpack(tmp_path / "released", 1)


def test_an_import_never_moves_its_own_input(released):
    shutil.copy(released / "scores.csv", HERE)
    before = listing()
    with pytest.raises(jobs.InputError, match=r"scores\.csv is in the way"):
        jobs.import_scores("scores.csv", HERE)
    assert listing() == before
    with pytest.raises(jobs.InputError, match=r"scores\.csv is in the way"):
        jobs.import_scores(released / "imported/scores.csv", released / "imported")


def test_the_command_names_an_edited_table_that_it_keeps(released):
    (table := released / "imported/scores.csv").write_text("mine")
    output = predcouncil("report", table.parent, "--permutations", 0)
    assert f"{table} may hold work of yours, so it is kept as scores.csv.kept." in output
    assert table.with_name("scores.csv.kept").read_text() == "mine"
    assert not table.with_name("table.csv.kept").exists()


def test_removing_deletes_our_files_and_an_edited_one_is_not_read_as_a_paper():
    Path("papers").mkdir()
    for name in "ab":
        Path(f"papers/{name}.md").write_text(f"# {name}\n\n" + f"Cell {name} answered the tone. " * 40)
    jobs.read_papers("papers", HERE, figures=False)
    Path("papers/b/paper.md").write_text("# Mine\n\n" + "I doubt this result. " * 40)
    for name in "ab":
        jobs.remove(HERE, name)
    assert sorted(map(str, Path("papers").glob("*/*"))) == ["papers/b/paper.md.kept"]
    assert not Path("papers/a").exists()
    assert jobs.read_papers("papers", HERE, figures=False).studies == ("a", "b")


def test_removing_from_a_released_map_deletes_only_what_is_provably_ours(released):
    (folder := released / "map/papers/off-topic").joinpath("data.csv").write_text("mine")
    jobs.remove(released / "map", "off-topic")
    assert sorted(file.name for file in folder.iterdir()) == ["data.csv", "figure-1.png.kept"]


def test_a_submitted_export_outlives_its_job(released, monkeypatch):
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    monkeypatch.setenv("PREDCOUNCIL_HOME", str(released))
    jobs.export_review("imported", "sheet.csv")
    assert (released / "sheet.csv").is_file()
    assert not listing()
    with pytest.raises(jobs.InputError, match="temporary copy"):
        jobs.export_review("imported", released / "runtime_resources/sheet.csv")


def test_files_are_known_after_a_kill_and_a_damaged_record_deletes_nothing(caplog):
    OwnFiles(HERE).write("a/first", "1")
    Path("../outside").write_text("1")
    lines = Path(RECORD).read_text()
    Path(RECORD).write_text(lines + lines.replace("a/first", "a/../../outside") + '\n["a/cut", "12')
    OwnFiles(HERE).write("a/second", "2")
    OwnFiles(HERE).clear("a")
    assert (Path("a").exists(), Path("../outside").exists(), caplog.messages) == (False, True, [])


def test_another_programs_database_is_left_alone():
    with closing(sqlite3.connect(FILE_NAME)) as db:
        db.execute("CREATE TABLE mine (x)")
    before = Path(FILE_NAME).read_bytes()
    with pytest.raises(jobs.InputError, match="another program's"), open_store(HERE, create=True):
        pass
    assert Path(FILE_NAME).read_bytes() == before
