"""Ray's temporary folder: a path that Ray can use, and nothing removed that is not abandoned and ours."""

import shutil
import subprocess
import sys
import tempfile

import pytest

from predcouncil.files.scratch import scratch_folder

ABANDON = """
import os
from predcouncil.files.scratch import scratch_folder
with scratch_folder() as folder:
    print(folder, flush=True)
    os._exit(0)
"""


@pytest.fixture
def temporary(monkeypatch, tmp_path):
    (folder := tmp_path / ("é" * 62)).mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def test_files_go_to_tmpdir_by_a_short_plain_path(temporary):
    with scratch_folder() as folder:
        assert str(folder).isascii()
        assert len(f"{folder}/session_2027-01-05_18-45-07_123456_4194304/sockets/plasma_store") <= 103
        assert folder.resolve().parent == temporary
    assert not folder.is_symlink()
    assert not list(temporary.iterdir())


def test_only_an_abandoned_folder_is_removed(temporary):
    with scratch_folder() as in_use:
        name = subprocess.check_output([sys.executable, "-c", ABANDON], text=True).strip()
        [abandoned] = set(temporary.iterdir()) - {in_use.resolve()}
        assert name.endswith(abandoned.name)
        copy = shutil.copytree(abandoned, temporary / "predcouncil-copy")
        (notes := temporary / "predcouncil-notes").mkdir()
        with scratch_folder():
            pass
        assert set(temporary.iterdir()) == {in_use.resolve(), copy, notes}
