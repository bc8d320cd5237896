"""The main job end to end, on real Ray with a real small model."""

import json
import os
import shutil
import signal
import subprocess
from types import SimpleNamespace

import jsonschema
import pandas as pd
import pymupdf
import pytest

import predcouncil as jobs
from predcouncil.actors.work import Observer
from predcouncil.store.database import FILE_NAME, open_store
from tests.jobs.commands import (
    COMMAND,
    STUDIES,
    YEAST,
    assert_same_scores,
    few_factors,
    metrics,
    predcouncil,
    scores,
    wait_until,
    write_yaml,
)
from tests.judge import CASES
from tests.stored import unpack


class Work(Observer):
    """How many units each role was given."""

    def __init__(self):
        self.units = {}

    def progress(self, role, done, total):
        self.units[role] = total


def was_read(out, study, factor):
    """Where retrieval finds no passage, a member is given no work."""
    return bool(jobs.explain(out, study, factor).opinions[0].cells[0].shown)


@pytest.fixture(scope="module")
def first(tmp_path_factory, demo_papers, hpc, judge):
    root = tmp_path_factory.mktemp("map")
    papers = root / "papers"
    papers.mkdir()
    for study in STUDIES:
        shutil.copy(demo_papers / f"{study}.pdf", papers)
    shutil.copy(papers / "off-topic.pdf", papers / "renamed.pdf")
    with pymupdf.open(papers / "null-results.pdf") as document:
        document.save(papers / "saved again.pdf")
        document.save(papers / "locked.pdf", encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="secret")
    (papers / "corrupt.pdf").write_bytes(b"%PDF-1.7 and nothing more")
    (papers / "empty.pdf").touch()
    options = [
        *("--council", write_yaml(root / "council.yaml", {"members": [judge]})),
        *("--ontology", few_factors(hpc, root / "few.yaml")),
    ]
    output = predcouncil("map", papers, "--out", root / "out", *options, status=1)
    return SimpleNamespace(papers=papers, out=root / "out", options=options, output=output)


@pytest.fixture
def out(first, tmp_path):
    return shutil.copytree(first.out, tmp_path / "out")


def test_bad_files_are_named_and_copies_are_recognised(first):
    failed = [line for line in first.output.splitlines() if line.startswith("Failed")]
    for name, cause in {"corrupt.pdf": "corrupt", "empty.pdf": "empty", "locked.pdf": "password"}.items():
        assert [cause in line.partition(name)[2] for line in failed if name in line] == [True]
    assert len(failed) == 3
    assert sorted(scores(first.out).index.unique("study")) == STUDIES
    assert sorted(folder.name for folder in (first.out / "papers").iterdir()) == STUDIES


def test_every_cell_in_scope_is_answered_and_every_quote_is_on_its_page(first):
    cells = scores(first.out)
    assert len(cells) == len(STUDIES) * 7
    assert set(cells["status"]) == {"scored", "not_addressed"}
    assert (cells["score"].notna() == (cells["status"] == "scored")).all()
    for (study, *_), cell in cells.dropna(subset="score").iterrows():
        with pymupdf.open(first.papers / f"{study}.pdf") as document:
            page = document[int(cell["page"]) - 1].get_text(flags=0)
        assert cell["quote"] in " ".join(page.split())


def test_the_scores_follow_the_papers(first):
    means = scores(first.out).groupby(["study", "context"])["score"].mean()
    assert (means["laminar-support"] > 0.3).all()
    assert (means["null-results"] < -0.3).all()
    assert means["local-not-global", "LO"] > 0 > means["local-not-global", "GO"]
    assert means["off-topic"].isna().all()


def test_what_one_model_and_few_studies_leave_undefined_is_null_with_a_reason(first):
    found = metrics(first.out)
    assert found["lc"] > 0
    assert (found["ac"], found["temperature"]) == (None, {"LO": None, "GO": None})
    assert {"ac", "temperature.LO"} <= found["reasons"].keys()


def test_stored_answers_fit_the_exported_schema_and_the_revision_is_pinned(first):
    schema = json.loads((first.out / "answer.schema.json").read_text())
    with open_store(first.out) as store:
        answers = store.db.execute(
            "SELECT value FROM results JOIN slots USING (key) WHERE role = 'score'"
        ).fetchall()
    assert len(answers) == len(STUDIES) * 4
    for (answer,) in answers:
        jsonschema.validate(json.loads(answer), schema)
    assert len(jobs.status(first.out).settings.council.members[0].revision) == 40


def test_a_second_map_imports_neither_ray_nor_torch(first, out):
    output = predcouncil(
        "map",
        first.papers,
        "--out",
        out,
        *first.options,
        status=1,
        prefix=["env", "PYTHONPROFILEIMPORTTIME=1"],
    )
    imported = {line.split("|")[-1].strip() for line in output.splitlines() if line.startswith("import time")}
    assert "pandas" in imported
    assert not imported & {"ray", "torch", "transformers"}
    assert (out / "scores.csv").read_bytes() == (first.out / "scores.csv").read_bytes()


def test_add_scores_only_the_new_paper_even_under_a_name_that_is_taken(first, out, demo_papers, tmp_path):
    namesake, work = shutil.copy(demo_papers / "feedback-errors.pdf", tmp_path / "null-results.pdf"), Work()
    added = jobs.add_papers(namesake, out, observer=work)
    read = sum(was_read(out, "null-results-2", factor) for factor in (4, 6, 23, 27))
    assert work.units == {"reading": 1, "retrieval": 4, "judge": read}
    assert (added.studies, added.failures) == (("null-results-2",), ())
    assert_same_scores(scores(out).drop("null-results-2"), scores(first.out))
    assert "already in the map" in predcouncil("add", namesake, "--out", out)


def test_editing_one_factor_rescores_only_that_factor(first, out, hpc, tmp_path):
    work = Work()
    edited = few_factors(hpc, tmp_path / "few.yaml", **YEAST)
    jobs.map_papers(first.papers, out, ontology=edited, observer=work)
    read = sum(was_read(out, study, 4) for study in STUDIES)
    assert work.units == {"retrieval": len(STUDIES), "judge": read}
    assert scores(out).loc[("off-topic", "judge", "LO", 4), "score"] > 0.3
    assert_same_scores(scores(out).drop(4, level="factor"), scores(first.out).drop(4, level="factor"))


def test_a_job_that_is_stopped_twice_ends_with_the_scores_of_an_unbroken_one(first, tmp_path):
    out = tmp_path / "out"
    arguments = ["map", first.papers, "--out", out, *first.options]

    def hear_ctrl_c():
        """A shell that runs the tests in the background has them ignore it."""
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def done(role):
        if not (out / "papers").exists():
            return 0
        return sum(tally.done for tally in jobs.status(out).tallies if tally.role == role)

    # These are settled without the judge, so the second stop waits for more.
    unread = sum(not was_read(first.out, study, factor) for study in STUDIES for factor in (4, 6, 23, 27))
    for role, free, stop, status in (("read", 0, signal.SIGINT, 130), ("score", unread, signal.SIGKILL, -9)):
        job = subprocess.Popen(
            [*COMMAND, *arguments], start_new_session=True, stderr=subprocess.DEVNULL, preexec_fn=hear_ctrl_c
        )
        wait_until(lambda role=role, free=free: done(role) > free)
        if stop == signal.SIGINT:
            with pytest.raises(jobs.InputError, match="Another job"):
                jobs.report_map(out)
        os.killpg(job.pid, stop)
        assert job.wait(60) == status
    assert done("score") > unread
    predcouncil(*arguments, status=1)
    assert_same_scores(scores(out), scores(first.out))


def test_a_member_that_fits_nowhere_is_an_error_that_leaves_the_map_as_it_was(first, out, judge, tmp_path):
    council = write_yaml(
        tmp_path / "c.yaml", {"members": [{"name": "giant", "model": judge["model"], "memory_gb": 9000}]}
    )
    assert "giant cannot run" in predcouncil(
        "map", first.papers, "--out", out, "--council", council, status=2
    )
    assert "giant cannot run" in predcouncil("doctor", "--council", council, status=1)
    assert jobs.status(out) == jobs.status(first.out)


def test_an_encoder_member_is_refused_and_an_old_map_keeps_its_scores(tmp_path):
    out = unpack(tmp_path, 1) / "map"
    before = jobs.status(out)
    (tmp_path / "nli").mkdir()
    (tmp_path / "nli/config.json").write_text('{"architectures": ["DebertaV2ForSequenceClassification"]}')
    council = write_yaml(tmp_path / "c.yaml", {"members": [{"name": "nli", "model": "nli"}]})
    output = predcouncil("map", tmp_path / "papers", "--out", out, "--council", council, status=2)
    assert "must be a chat model" in output
    assert "scored again" not in output
    assert jobs.status(out) == before


def test_status_explain_and_remove(out):
    assert "locked.pdf" in predcouncil("status", out)
    quote = scores(out).loc[("null-results", "judge", "LO", 6), "quote"]
    assert quote in predcouncil("explain", out, "NULL-results", "activity suppression")
    assert "null-results" in predcouncil("explain", out, "null-result", "6", status=2)
    assert "no factor '99'" in predcouncil("explain", out, "null-results", "99", status=2)
    predcouncil("remove", out, "null-results")
    assert "null-results" not in scores(out).index
    assert not (out / "papers/null-results").exists()
    assert quote.encode() not in (out / FILE_NAME).read_bytes()
    jobs.remove(out, "locked")
    assert len(jobs.status(out).failures) == 2


def test_calibrate_takes_the_maps_council_and_a_users_labels(out, tmp_path):
    rows = [(case.claim, case.evidence, case.label.title()) for case in CASES]
    pd.DataFrame(rows, columns=["claim", "evidence", "label"]).to_csv(tmp_path / "labels.csv")
    predcouncil("calibrate", "--out", out, "--labels", tmp_path / "labels.csv")
    found = json.loads((out / "calibration.json").read_text())
    assert found["members"]["judge"]["auc_sign"] == found["council"]["auc_sign"] == 1
    assert found["council"]["cases"] == 3


def test_bad_usage_is_one_message_and_makes_no_folder(first, tmp_path):
    assert "does not exist" in predcouncil("map", tmp_path / "nowhere", "--out", tmp_path / "o", status=2)
    assert "light" in predcouncil("map", first.papers, "--out", tmp_path / "o", "--council", "lite", status=2)
    assert "holds no map" in predcouncil("add", first.papers, "--out", tmp_path / "o", status=2)
    assert not (tmp_path / "o").exists()
