"""The coordinator on real Ray, with workers that inject faults. Nested functions travel to Ray by value."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.placement import Needs
from predcouncil.actors.session import ray_session, visible_nodes
from predcouncil.actors.work import Batch, Observer, Role
from predcouncil.errors import InputError, StallError, UnitError
from predcouncil.schemas.council import Model
from predcouncil.schemas.literature import Study
from predcouncil.store.database import open_store


class Loads(Observer):
    def __init__(self):
        self.roles, self.notices = [], []

    def notice(self, message):
        self.notices.append(message)

    def loading(self, role, node):
        self.roles.append(role)


@pytest.fixture(scope="module", autouse=True)
def ray():
    with ray_session():
        import ray

        yield ray


@pytest.fixture
def coordinator(tmp_path):
    with open_store(tmp_path, create=True) as store:
        yield Coordinator(store, Loads())


def role(name="echo", before=lambda item: None, memory=0.1, after=()):
    def work(shared, items):
        return [before(item) or Study(id=item) for item in items]

    return Role(name, lambda: work, lambda: Needs(memory), after)


def served(member, url):
    needs = Needs(0.1, "server", head_only=True)
    return replace(member, model=Model(engine="server", model="judge", url=url), needs=lambda: needs)


def run(coordinator, echo, *items):
    coordinator.submit(Batch(echo, {item: item for item in items}))
    coordinator.run([echo])
    return [item for item in items if coordinator.store.has(item)]


def test_ray_listens_on_loopback_and_workers_get_the_real_home(ray, coordinator):
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    run(coordinator, role(before=lambda item: Study(id=str(Path.home()))), "home")
    assert coordinator.store.result("home", Study).id == str(Path.home())


def test_finished_work_starts_no_actor(coordinator):
    coordinator.store.save("a", Study(id="a"))
    assert run(coordinator, role(), "a") == ["a"]
    assert coordinator.observer.roles == []


def test_one_bad_unit_does_not_fail_its_batch_and_is_tried_again_later(coordinator):
    def refuse(item):
        if item == "b":
            raise UnitError("too long")

    assert run(coordinator, role(before=refuse), "a", "b", "c") == ["a", "c"]
    assert coordinator.store.fault("b").cause == "too long"
    assert run(coordinator, role(), "b") == ["b"]
    assert coordinator.store.fault("b") is None


def test_a_unit_whose_actor_died_is_retried(coordinator, tmp_path):
    def die_once(item):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)

    assert run(coordinator, role(before=die_once), "a", "b") == ["a", "b"]
    assert coordinator.observer.roles == ["echo", "echo"]


def test_a_unit_that_always_kills_its_actor_fails_alone(coordinator):
    echo, followed = role(before=lambda item: item == "b" and os._exit(1)), []
    coordinator.submit(Batch(echo, {item: item for item in "abc"}, then=lambda: followed.append(True)))
    coordinator.run([echo])
    assert [coordinator.store.has(item) for item in "abc"] == [True, False, True]
    assert "died 3 times: its process died by a crash or a kill" in coordinator.store.fault("b").cause
    assert followed == [True]


@pytest.mark.parametrize(
    ("build", "cause"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os._exit(1), "died")]
)
def test_a_role_that_cannot_load_fails_without_stopping_the_others(coordinator, build, cause):
    broken, echo = Role("broken", build, lambda: Needs(0.1)), role()
    coordinator.submit(Batch(broken, {"x": "x"}))
    coordinator.submit(Batch(echo, {"a": "a"}))
    coordinator.run([broken, echo])
    assert coordinator.store.has("a")
    assert "could not be loaded" in coordinator.store.fault("x").cause
    assert cause in coordinator.store.fault("x").cause


def test_a_role_that_fits_nowhere_is_refused_before_any_work(coordinator):
    first = role("first")
    huge = role("huge", memory=1e6, after=(first,))
    coordinator.submit(Batch(first, {"a": "a"}))
    with pytest.raises(InputError, match="huge cannot run: it needs 1000000"):
        coordinator.run([first, huge])
    assert coordinator.observer.roles == []


def test_roles_that_do_not_fit_together_take_turns_and_load_once(coordinator):
    order = []
    reader = role("reader")
    large = [role(name, memory=0.6 * visible_nodes()[0].memory_gb, after=(reader,)) for name in "xy"]

    def score(paper):
        order.append("reader")
        for each in large:
            key = each.name + paper
            coordinator.submit(Batch(each, {key: key}, then=lambda name=each.name: order.append(name)))

    for paper in "123":
        coordinator.submit(Batch(reader, {paper: paper}, then=lambda paper=paper: score(paper)))
    coordinator.run([reader, *large])
    assert coordinator.observer.roles == ["reader", "x", "y"]
    assert [name for name in order if name != "reader"] == list("xxxyyy")


def test_a_later_role_starts_while_the_earlier_one_still_works(coordinator, tmp_path):
    def wait_for_scoring(item):
        import time

        deadline = time.monotonic() + 60
        while item == "second" and not (tmp_path / "scored").exists():
            assert time.monotonic() < deadline, "scoring waited for reading to end"
            time.sleep(0.05)

    reader = role("reader", before=wait_for_scoring)
    scorer = role("scorer", before=lambda item: (tmp_path / "scored").touch(), after=(reader,))
    coordinator.submit(
        Batch(reader, {"first": "first"}, then=lambda: coordinator.submit(Batch(scorer, {"s": "s"})))
    )
    coordinator.submit(Batch(reader, {"second": "second"}))
    coordinator.run([reader, scorer])
    assert coordinator.store.has("second")


def test_a_library_that_comes_with_a_role_finds_the_real_model_cache(coordinator):
    from huggingface_hub import constants

    def build():
        return lambda shared, items: [Study(id=constants.HF_HUB_CACHE)]

    assert run(coordinator, Role("cache", build, lambda: Needs(0.1)), "cache")
    assert coordinator.store.result("cache", Study).id == constants.HF_HUB_CACHE


def test_a_stalled_server_is_named_and_fails_only_its_member(coordinator, monkeypatch, tmp_path):
    def stall(item):
        import time

        (tmp_path / f"asked-{item}").touch()
        time.sleep(1.2)
        raise StallError("the server made no progress")

    monkeypatch.setattr("predcouncil.actors.fleet._QUIET_SECONDS_FOR_A_SERVER", 0.5)
    url = "http://127.0.0.1:8080/v1"
    stalled = served(role("stalled", before=stall), url)
    for item in "wxyz":
        coordinator.submit(Batch(stalled, {item: item, item * 2: item * 2}))
    coordinator.submit(Batch(echo := role(), {"a": "a"}))
    coordinator.run([stalled, echo])
    assert coordinator.store.has("a")
    assert {coordinator.store.fault(item) for item in "wxyz"} == {("the server made no progress", False)}
    assert len(list(tmp_path.glob("asked-*"))) == 2
    assert f"stalled: waiting for the server at {url} (0 min)." in coordinator.observer.notices
    assert coordinator.observer.notices[-1].endswith("Giving up.")


def test_members_that_stall_by_sharing_a_server_take_turns(coordinator, tmp_path):
    def one_at_a_time(item):
        import time

        deadline = time.monotonic() + 60
        (tmp_path / f"ready-{item[0]}").touch()
        while len(list(tmp_path.glob("ready-*"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        try:
            (tmp_path / "busy").mkdir()
        except FileExistsError:
            raise StallError("the server made no progress") from None
        time.sleep(1)
        (tmp_path / "busy").rmdir()

    members = [served(role(name, before=one_at_a_time), "http://127.0.0.1:8080/v1") for name in "xy"]
    keys = {member.name + paper: member for member in members for paper in "12"}
    for key, member in keys.items():
        coordinator.submit(Batch(member, {key: key}))
    coordinator.run(members)
    assert all(map(coordinator.store.has, keys))
    assert sum("Trying again" in notice for notice in coordinator.observer.notices) == 1


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs a spare core")
def test_a_spare_core_loads_the_next_role_before_its_work_comes(coordinator, tmp_path):
    def wait_for_loading(item):
        import time

        deadline = time.monotonic() + 60
        while not (tmp_path / "loaded").exists():
            assert time.monotonic() < deadline, "loading waited for reading to end"
            time.sleep(0.05)

    def build():
        (tmp_path / "loaded").touch()
        raise InputError("it has no work, so this troubles no one")

    reader = role("reader", before=wait_for_loading)
    coordinator.submit(Batch(reader, {"a": "a"}))
    coordinator.run([reader, Role("scorer", build, lambda: Needs(0.1), (reader,))])
    assert coordinator.store.has("a")
    assert coordinator.observer.roles == ["reader", "scorer"]
