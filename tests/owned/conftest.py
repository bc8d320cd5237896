from contextlib import contextmanager

import pytest

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.host import Host
from tests.speech.conftest import tiny_speech as tiny_speech
from tests.training.conftest import gpt2 as gpt2


@pytest.fixture(autouse=True)
def in_process(monkeypatch, tmp_path):
    """Runs the real workers here, which saves starting Ray. Work that needs a model from the hub fails."""

    def work_off(coordinator, role):
        host, queue = Host(), coordinator.queues[role]
        able = not role.model or role.model.model.startswith("/")
        assert not able or host.load(role.build) is None
        while queue:
            ticket = queue.popleft()
            if able:
                items = list(ticket.batch.units.values())
                coordinator.settle(ticket, host.run(ticket.batch.shared(), items, 1))
            else:
                coordinator.fail(ticket, "no model in this test")

    @contextmanager
    def ready(coordinator, roles):
        def run():
            while coordinator.has_work:
                work_off(coordinator, next(role for role in roles if coordinator.queues.get(role)))

        yield run

    monkeypatch.setattr(Coordinator, "ready", ready)
    # The released map was read where Tesseract was installed, and that is part of its keys.
    monkeypatch.setenv("TESSDATA_PREFIX", "unused")
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
