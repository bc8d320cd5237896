"""`load_map`, against pandas on the exported files and against the published table's reference values."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from scipy import stats

import predcouncil as jobs
from predcouncil.store.database import FILE_NAME, open_store
from predcouncil.store.studies import remove_study
from tests.maps import exam_of, glossary_of, random_scores, write_map
from tests.stored import unpack


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """m3 failed the exam, m2 repeats m0, and s08 addresses nothing."""
    scores = random_scores(glossary_of(2, 2), 9, 4, density=0.6)
    scores.values[:, 2], scores.values[8] = scores.values[:, 0], np.nan
    exam = exam_of(m0=True, m1=True, m2=True, m3=False)
    folder = write_map(tmp_path_factory.mktemp("map"), scores, exam=exam)
    jobs.report_map(folder, permutations=20)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "map")


def contents(folder):
    return {
        file: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.rglob("*") if file.is_file()
    }


def is_outdated(found):
    return "predcouncil report" in " ".join(found.cautions)


def assert_rests_on(found, rows):
    """The tables are what pandas makes of these rows of scores.csv."""
    keys = ["study", "context", "hypothesis"]
    members = rows.groupby([*keys, "model"]).score.mean().groupby(keys)
    studies = found.studies.set_index(keys).sort_index()
    assert studies.index.equals(members.mean().index)
    np.testing.assert_allclose(studies[["score", "sem", "members"]], members.agg(["mean", "sem", "count"]))
    means = members.mean().groupby(["context", "hypothesis"]).agg(["mean", "count"])
    np.testing.assert_allclose(found.hypotheses[["mean", "studies"]], means)
    claims = rows.groupby(["context", "factor", "study"]).score.mean().groupby(["context", "factor"])
    expected = claims.agg(["mean", "count", lambda x: (x > 0).sum(), lambda x: (x < 0).sum()])
    np.testing.assert_allclose(found.claims[["mean", "studies", "supporting", "opposing"]], expected)
    student = stats.t.interval(0.95, claims.count() - 1, claims.mean(), claims.sem())
    low, high = np.clip(student, -1, 1)
    enough = found.claims.studies >= 5
    assert found.claims.low.notna().equals(enough)
    assert ((found.claims.low <= low + 1e-9) & (found.claims.high >= high - 1e-9))[enough].all()


def test_the_tables_agree_with_the_files_and_count_the_same_members(folder):
    found, exported = jobs.load_map(str(folder)), pd.read_csv(folder / "scores.csv")
    columns = ["study", "model", "context", "factor", "status", "score", "quote"]
    pd.testing.assert_frame_equal(found.scores[columns], exported[columns], check_dtype=False)
    assert list(found.scores) == [*exported, "counted", "counts_as"]
    assert found.scores.counted.equals(exported.model != "m3")
    assert set(found.scores.query("model == 'm2'").counts_as) == {"m0"}
    assert_rests_on(found, exported.query("model in ['m0', 'm1']"))
    assert found.studies.query("study == 's08'").score.isna().all()
    assert found.metrics.model_dump(mode="json") == json.loads((folder / "metrics.json").read_text())
    assert (found.report, found.cautions) == (folder / "report.html", found.metrics.cautions)


def test_it_follows_the_options_of_the_last_report(folder):
    reported = jobs.report_map(folder, exclude=["s01"], all_members=True, permutations=20, seed=3)
    found, exported = jobs.load_map(folder), pd.read_csv(folder / "scores.csv")
    assert (found.metrics, is_outdated(found)) == (reported, False)
    assert found.scores.counted.equals(exported.study != "s01")
    assert_rests_on(found, exported.query("model != 'm2' and study != 's01'"))


def test_scores_that_changed_after_the_last_report_are_analysed_again_with_its_options(folder):
    options = {"exclude": ["s01"], "all_members": True, "permutations": 30, "seed": 3, "reference": "s04"}
    jobs.report_map(folder, **options)
    with open_store(folder, write=True) as store:
        remove_study(store, "s02")
    before, found = contents(folder), jobs.load_map(folder)
    assert is_outdated(found)
    assert contents(folder) == before
    assert found.metrics == jobs.report_map(folder, **options)
    assert_rests_on(found, pd.read_csv(folder / "scores.csv").query("model != 'm2' and study != 's01'"))


def test_a_member_that_failed_the_exam_after_the_last_report_does_not_count(folder):
    with open_store(folder, write=True) as store:
        store.set_record("exam", None)
    jobs.report_map(folder, permutations=0)
    with open_store(folder, write=True) as store:
        store.set_record("exam", exam_of(m0=True, m1=False, m2=True, m3=True))
    assert jobs.load_map(folder).metrics.selection.members == ("m0", "m3")


def test_a_job_stopped_between_the_metrics_and_the_report_is_noticed(folder, original):
    reported = jobs.report_map(folder, exclude=["s01"], permutations=20)
    shutil.copy(original / "report.html", folder)
    found = jobs.load_map(folder)
    assert (found.metrics, is_outdated(found)) == (reported, True)


@pytest.mark.parametrize("damage", ["edit", "cut", "delete"])
def test_edited_files_are_not_what_is_read(folder, original, damage):
    pd.read_csv(folder / "scores.csv").assign(score=1).to_csv(folder / "scores.csv")
    file = folder / "metrics.json"
    file.write_text("{" if damage == "cut" else json.dumps(json.loads(file.read_text()) | {"ac": 9}))
    if damage == "delete":
        file.unlink()
    found, intact = jobs.load_map(folder), jobs.load_map(original)
    pd.testing.assert_frame_equal(found.scores, intact.scores)
    assert (found.metrics.ac, is_outdated(found)) == (intact.metrics.ac, True)


def test_it_reads_beside_a_job_writes_nothing_and_imports_neither_ray_nor_torch(folder):
    script = """
import sys, predcouncil
found = predcouncil.load_map(sys.argv[1])
found.scores, found.studies, found.claims, found.plot_claims(), predcouncil.load_sweep
assert not {"ray", "torch", "transformers"} & set(sys.modules)
"""
    with FileLock(folder / ".predcouncil.lock"):
        before = contents(folder)
        subprocess.run([sys.executable, "-c", script, folder], check=True)
        assert contents(folder) == before


@pytest.mark.parametrize("name", ["map", "imported"])
def test_a_map_of_format_1_gives_its_stored_scores_and_metrics(tmp_path, name):
    folder = unpack(tmp_path, 1) / name
    before, found = contents(folder), jobs.load_map(folder)
    stored = json.loads((folder / "metrics.json").read_text())
    assert [found.metrics.ac, found.metrics.lc] == pytest.approx([stored["ac"], stored["lc"]])
    np.testing.assert_allclose(found.scores.score, pd.read_csv(folder / "scores.csv").score)
    assert contents(folder) == before


def test_the_published_table_gives_its_reference_values(data, tmp_path):
    jobs.import_scores(data / "published-scores/hpc_table_final.csv", tmp_path, permutations=0)
    found = jobs.load_map(tmp_path)
    assert (found.scores.score.count(), len(found.claims), is_outdated(found)) == (5594, 70, False)
    [outlier] = found.studies.query("outlier")[["study", "distance"]].drop_duplicates().to_numpy().tolist()
    assert outlier == ["Westerberg&Xiong2025", pytest.approx(0.549903, abs=1e-6)]
    assert max(len(repr(found)), len(repr(found.metrics))) < 1000


def test_bad_folders_are_refused_with_the_cause(tmp_path, folder):
    with open_store(tmp_path / "unscored", create=True):
        (folder / FILE_NAME).write_text("not a database" * 20)
    causes = {
        tmp_path / "absent": "holds no map",
        folder / "scores.csv": "holds no map",
        tmp_path / "unscored": "no scores yet",
        unpack(tmp_path / "old") / "sweep": "holds a brain sweep",
        folder: "not a database",
    }
    for place, cause in causes.items():
        with pytest.raises(jobs.InputError, match=cause):
            jobs.load_map(place)
    assert not (tmp_path / "absent").exists()


def test_a_submitted_script_finds_a_map_where_its_job_wrote_it(folder, monkeypatch):
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    monkeypatch.setenv("PREDCOUNCIL_HOME", str(folder.parent))
    assert jobs.load_map(folder.name).folder == folder
