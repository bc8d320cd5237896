"""A folder of each released format opens whole, and no work that still holds is done again."""

import json
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import predcouncil as jobs
from predcouncil.store.database import FILE_NAME, FORMAT_VERSION
from tests.in_process import run_in_process
from tests.stored import unpack


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def released(request, tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("released"), request.param)


@pytest.fixture
def copy(released, tmp_path, monkeypatch):
    def refuse(role):
        # Brain fits of format 1 had no test against chance.
        assert role.name == "fits", f"{role.name} would be done again"

    run_in_process(monkeypatch, on_load=refuse)
    # The papers were read where Tesseract was installed, and that is part of their keys.
    monkeypatch.setenv("TESSDATA_PREFIX", "unused")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return shutil.copytree(released, tmp_path / "moved é")


def assert_tables_return(names, old, new):
    """Later versions may add columns, and rows for new analyses."""
    for name in names:
        before, after = pd.read_csv(old / name), pd.read_csv(new / name)
        if "analysis" in before:
            after = after[after["analysis"].isin(before["analysis"])].reset_index(drop=True)
        assert len(before)
        pd.testing.assert_frame_equal(after[before.columns], before, atol=1e-6)


def without_tables(folder):
    for table in folder.glob("*.csv"):
        table.unlink()
    return folder


@pytest.mark.parametrize("name", ["map", "imported"])
def test_a_map_gives_back_its_scores_figures_and_quotes(released, copy, name):
    found = jobs.report_map(without_tables(copy / name), permutations=20)
    assert_tables_return(["scores.csv", "table.csv"], released / name, copy / name)
    before = json.loads((released / name / "metrics.json").read_text())
    assert [found.ac, found.lc, found.lac] == pytest.approx([before["ac"], before["lc"], before["lac"]])
    cell = pd.read_csv(released / name / "scores.csv").dropna(subset="quote").iloc[0]
    opinions = jobs.explain(copy / name, cell["study"], cell["factor"]).opinions
    assert cell["quote"] in [one.evidence.quote for each in opinions for one in each.cells if one.evidence]
    assert jobs.status(copy / name).studies == 6
    has_passages = '"span":[' in (copy / name / "report.html").read_text()
    assert has_passages == (name == "map")


def test_reading_again_redoes_nothing_and_restores_what_is_derived(released, copy):
    for file in copy.glob("map/papers/*/paper.*"):
        file.unlink()
    read = jobs.read_papers(copy / "papers", without_tables(copy / "map"))
    assert (len(read.studies), ["corrupt" in each.cause for each in read.failures]) == (6, [True])
    jobs.report_map(copy / "map", permutations=0)
    assert_tables_return(["scores.csv"], released / "map", copy / "map")
    for file in released.glob("map/papers/*/paper.json"):
        restored = json.loads((copy / file.relative_to(released)).read_text())
        assert restored.items() >= json.loads(file.read_text()).items()


def test_an_imported_map_takes_more_scores_though_the_shipped_glossary_was_reworded(copy):
    before = jobs.status(copy / "imported").settings.glossary
    pd.read_csv(copy / "scores.csv").query("study == 'null-results'").assign(study="new").to_csv(
        copy / "new.csv"
    )
    jobs.import_scores(copy / "new.csv", copy / "imported", permutations=0)
    after = jobs.status(copy / "imported")
    assert (after.studies, after.settings.glossary) == (7, before)


def test_sweeping_again_keeps_the_features_and_with_no_gap_gives_the_stored_scores(released, copy):
    (copy / "sweep.yaml").write_text((copy / "sweep.yaml").read_text() + "\ngap: 0\n")
    assert not jobs.brain_sweep(copy / "sweep.yaml", without_tables(copy / "sweep")).failures
    assert_tables_return(["summary.csv"], released / "sweep", copy / "sweep")


def test_a_newer_format_is_refused_and_left_as_it_is(copy):
    commands = {
        "map": lambda out: jobs.map_papers(copy / "papers", out),
        "imported": lambda out: jobs.import_scores(copy / "scores.csv", out),
        "sweep": lambda out: jobs.brain_sweep(copy / "sweep.yaml", out),
    }
    for name, command in commands.items():
        with closing(sqlite3.connect(store := copy / name / FILE_NAME)) as db:
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
        before = store.read_bytes()
        with pytest.raises(jobs.InputError, match=f"in format {FORMAT_VERSION + 1}.*Upgrade"):
            command(copy / name)
        assert store.read_bytes() == before
