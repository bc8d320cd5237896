"""However a job ends, it says why in a line, and leaves no process and no folder."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

import predcouncil as jobs
from tests.engines.faulty import stalled_server
from tests.jobs.commands import COMMAND, predcouncil, stalling_map, wait_until

pytestmark = pytest.mark.heavy


@pytest.fixture
def temporary(monkeypatch, tmp_path):
    """A TMPDIR that Ray could not use as it is: too long for a socket, and no ASCII."""
    (folder := tmp_path / ("temporär " * 8)).mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def waiting(demo_papers, hpc, temporary, tmp_path):
    """A map that has read its paper, and waits for a server."""
    with stalled_server() as server:
        arguments = stalling_map(tmp_path, demo_papers, hpc, server)
        process = subprocess.Popen(
            [*COMMAND, *arguments, "--out", "out"],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        family = []
        try:
            wait_until(lambda: server.has_stalled.is_set() or process.poll() is not None)
            assert process.poll() is None, process.stdout.read()
            family = psutil.Process(process.pid).children(recursive=True)
            yield SimpleNamespace(process=process, family=family, out=tmp_path / "out")
        finally:
            for each in [process, *family]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def ended(waiting, status, seconds=30):
    """What the job printed after its lines of progress."""
    output = waiting.process.communicate(timeout=30)[0]
    assert waiting.process.returncode == status, output
    wait_until(lambda: not any(map(is_running, waiting.family)), seconds)
    assert not jobs.status(waiting.out).failures
    progress = "Starting a worker for ", "Reading papers: ", "Scoring with judge: "
    return [line for line in output.splitlines() if not line.startswith(progress)]


def test_sigterm_stops_a_job_as_ctrl_c_does(waiting, temporary):
    waiting.process.terminate()
    assert ended(waiting, 143) == ["Stopped. Finished work is kept: run the same command to go on."]
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("name", ["raylet", "gcs_server"])
def test_the_death_of_ray_is_named_once_and_blamed_on_no_paper(waiting, temporary, name):
    next(process for process in waiting.family if is_running(process) and process.name() == name).kill()
    [line] = ended(waiting, 2)
    assert line.startswith(f"Error: Ray stopped under this job: its {name} ")
    assert not list(temporary.iterdir())


def test_what_a_killed_job_leaves_goes_with_the_next(waiting, temporary, demo_papers, tmp_path):
    waiting.process.kill()
    # Ray's two agents take a minute to end by themselves.
    ended(waiting, -signal.SIGKILL, seconds=120)
    assert list(temporary.iterdir())
    predcouncil("read", demo_papers / "off-topic.pdf", "--out", tmp_path / "next", "--no-figures")
    assert not list(temporary.iterdir())


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows only UTF-8 in names")
def test_the_command_and_ray_take_latin_1_in_every_path(demo_papers, monkeypatch, tmp_path):
    name = os.fsdecode("Müller".encode("latin-1"))
    (folder := tmp_path / name).mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TMPDIR", str(folder))
    shutil.copy(demo_papers / "off-topic.pdf", f"{name}.pdf")
    (folder / f"{name}2.pdf").touch()
    output = predcouncil("read", f"{name}.pdf", f"{name}2.pdf", "--out", name, "--no-figures", status=1)
    assert "Müller2.pdf: the file is empty" in output
    assert (folder / name / "papers/Müller/paper.md").is_file()
    assert {each.name for each in folder.iterdir()} == {name, f"{name}.pdf", f"{name}2.pdf"}
