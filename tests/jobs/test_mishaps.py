"""A full disk, a damaged store, a failed download or an odd terminal: nothing finished is lost."""

import os
import shutil

import pandas as pd
import pytest

import predcouncil as jobs
from predcouncil.store.database import FILE_NAME
from tests.hub import serving
from tests.jobs.commands import predcouncil, write_yaml
from tests.stored import unpack


@pytest.fixture
def stored(tmp_path):
    return unpack(tmp_path)


def with_room(size):
    """No file may grow past this size, which fails a write as a full disk does."""
    return ["sh", "-c", f'ulimit -f {size // 512} && exec "$@"', "sh"]


def test_a_store_that_cannot_grow_keeps_what_it_had(stored):
    out, cells = stored / "imported", pd.read_csv(stored / "scores.csv")
    pd.concat(cells.assign(study=cells["study"] + str(n)) for n in range(3)).to_csv(stored / "more.csv")
    arguments = ["import", stored / "more.csv", "--out", out, "--permutations", 0]
    output = predcouncil(*arguments, status=2, prefix=with_room((out / FILE_NAME).stat().st_size))
    assert f"{out / FILE_NAME} cannot be used" in output
    assert "make room" in output
    assert jobs.status(out).studies == 6
    jobs.import_scores(stored / "more.csv", out, permutations=0)
    assert jobs.status(out).studies == 24


def test_a_report_that_cannot_be_written_leaves_the_last_one(stored):
    (report := stored / "map/report.html").write_text("the last one")
    output = predcouncil("report", report.parent, "--permutations", 0, status=2, prefix=with_room(2**20))
    assert str(report) in output
    assert "Finished work is kept" in output
    assert report.read_text() == "the last one"
    assert not list(report.parent.glob(".partial*"))


def test_a_store_that_was_cut_short_is_named(stored):
    os.truncate(stored / "map" / FILE_NAME, 100_000)
    with pytest.raises(jobs.InputError, match=r"malformed.*copy it again"):
        jobs.status(stored / "map")


@pytest.mark.heavy
def test_a_failed_download_leaves_the_map_as_it_was_and_is_not_taken_for_a_model(stored, monkeypatch):
    before = jobs.status(shutil.copytree(stored / "map", stored / "before"))
    member = {"name": "judge", "model": "lab/judge", "protocol": "deliberate"}
    council = write_yaml(stored / "new.yaml", {"members": [member], "retriever": {"model": "lab/judge"}})
    files = dict.fromkeys(("config.json", "model.safetensors", "tokenizer.json"), b"{}")
    with serving({"lab/judge": files}, refuses="tokenizer.json") as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HOME", str(stored / "hub"))
        output = predcouncil(
            "map", stored / "papers", "--out", stored / "map", "--council", council, status=2
        )
        assert "lab/judge could not be downloaded" in output
        assert jobs.status(stored / "map") == before
        assert list(stored.glob("hub/**/snapshots/*/model.safetensors"))
        assert "to download" in " ".join(predcouncil("doctor", "--council", council).split())


def test_a_terminal_that_lacks_a_letter_still_gets_the_quote(stored):
    arguments = "explain", stored / "map", "null-results", 6
    assert "\\u201c" in predcouncil(*arguments, prefix=["env", "PYTHONIOENCODING=ascii"])
