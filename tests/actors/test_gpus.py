"""Shares of GPUs on real Ray, which is told that it has two cards."""

import os

from predcouncil.actors import hardware
from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.graph import Task
from predcouncil.schemas.literature import Study
from predcouncil.store.database import open_store
from tests.actors.test_coordinator import Loads


def test_each_actor_sees_only_its_card_and_one_on_the_cpu_sees_none(tmp_path, monkeypatch):
    from predcouncil.actors.roles import Role

    class Viewer(Role):
        activity = None

        def load(self):
            return lambda _, items: [Study(id=f"cards {os.environ['CUDA_VISIBLE_DEVICES']}")]

    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", '{"GPU": 2}')
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(hardware, "_cuda_cards", lambda: (1, 1))
    # The third share fits the node but neither card, so it takes its turn.
    memory, tasks = {"first": 0.6, "second": 0.6, "third": 0.6, "too large": 1.5}, []
    for name, size in memory.items():
        (role := Viewer(memory_gb=size)).name = name
        tasks.append(Task(role, name, None))
    with open_store(tmp_path, create=True) as store:
        Coordinator(store, observer := Loads()).run(tasks)
        seen = {name: store.result(name, Study).id for name in memory}
    assert {seen["first"], seen["second"]} == {"cards 0", "cards 1"}
    assert seen["third"] in ("cards 0", "cards 1")
    assert seen["too large"] == "cards "
    assert (observer.roles, observer.notices) == (["first", "second", "too large", "third"], [])
