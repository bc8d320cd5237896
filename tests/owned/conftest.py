import pytest

from tests.in_process import run_in_process
from tests.speech.conftest import tiny_speech as tiny_speech
from tests.training.conftest import gpt2 as gpt2


@pytest.fixture(autouse=True)
def in_process(monkeypatch, tmp_path):
    """Runs the real workers here, which saves starting Ray. Work that needs a model from the hub fails."""
    run_in_process(monkeypatch, can_run=lambda role: not role.model or role.model.model.startswith("/"))
    # The released map was read where Tesseract was installed, and that is part of its keys.
    monkeypatch.setenv("TESSDATA_PREFIX", "unused")
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
