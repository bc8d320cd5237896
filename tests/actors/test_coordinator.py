"""The coordinator on real Ray, with workers that inject faults. Nested functions travel to Ray by value."""

import os
from pathlib import Path

import pytest

from predcouncil.actors.cluster import visible_nodes
from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.graph import Task
from predcouncil.actors.placement import Needs
from predcouncil.actors.roles import Role
from predcouncil.actors.session import ray_session
from predcouncil.actors.work import Observer
from predcouncil.errors import CrashError, InputError, MemberError, StallError, UnitError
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


def built(name, build, memory=0.1, after=()):
    class Echo(Role):
        activity = "Echoing"

        def load(self):
            return build()

        def needs(self):
            return Needs(self.memory_gb, head_only=bool(self.model))

    Echo.name, Echo.after = name, tuple(map(type, after))
    return Echo(memory_gb=memory)


def role(name="echo", before=lambda item: None, memory=0.1, after=()):
    def work(shared, items):
        return [before(item) or Study(id=item) for item in items]

    return built(name, lambda: work, memory, after)


def served(member, url, model="judge"):
    member.model = Model(engine="server", model=model, url=url)
    return member


def batch(echo, *items):
    def payload(_):
        return None

    return [Task(echo, item, item, payload) for item in items]


def run(coordinator, echo, *items):
    """As a job of its own."""
    Coordinator(coordinator.graph.store, coordinator.observer).run(batch(echo, *items))
    return [item for item in items if coordinator.graph.store.has(item)]


def test_ray_listens_on_loopback_and_workers_get_the_real_home(ray, coordinator):
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    run(coordinator, role(before=lambda item: Study(id=str(Path.home()))), "home")
    assert coordinator.graph.store.result("home", Study).id == str(Path.home())


def test_finished_work_starts_no_actor(coordinator):
    coordinator.graph.store.save("a", Study(id="a"))
    assert run(coordinator, role(), "a") == ["a"]
    assert coordinator.observer.roles == []


def test_one_bad_unit_does_not_fail_its_batch_and_is_tried_again_later(coordinator):
    def refuse(item):
        if item == "b":
            raise UnitError("too long")

    assert run(coordinator, role(before=refuse), "a", "b", "c") == ["a", "c"]
    assert coordinator.graph.store.fault("b").cause == "too long"
    assert run(coordinator, role(), "b") == ["b"]
    assert coordinator.graph.store.fault("b") is None


def test_a_unit_whose_actor_died_is_retried(coordinator, tmp_path):
    def die_once(item):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)

    assert run(coordinator, role(before=die_once), "a", "b") == ["a", "b"]
    assert coordinator.observer.roles == ["echo", "echo"]


def test_a_unit_that_always_kills_its_actor_fails_alone(coordinator):
    echo, followed = role(before=lambda item: item == "b" and os._exit(1)), []

    def plan():
        yield batch(echo, *"abc")
        followed.append(True)

    coordinator.run(plan())
    assert [coordinator.graph.store.has(item) for item in "abc"] == [True, False, True]
    assert "died 3 times: its process died by a crash or a kill" in coordinator.graph.store.fault("b").cause
    assert followed == [True]


@pytest.mark.parametrize(
    ("build", "cause"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os._exit(1), "died")]
)
def test_a_role_that_cannot_load_fails_without_stopping_the_others(coordinator, build, cause):
    coordinator.run([batch(built("broken", build), "x"), batch(role(), "a")])
    assert coordinator.graph.store.has("a")
    assert "could not be loaded" in coordinator.graph.store.fault("x").cause
    assert cause in coordinator.graph.store.fault("x").cause


def test_a_role_that_fits_nowhere_is_refused_before_any_work(coordinator):
    first = role("first")
    huge = role("huge", memory=1e6, after=(first,))
    with pytest.raises(InputError, match="huge cannot run: it needs 1000000"):
        Coordinator(coordinator.graph.store, coordinator.observer, [first, huge]).run(batch(first, "a"))
    assert coordinator.observer.roles == []


def test_roles_that_do_not_fit_together_take_turns_and_load_once(coordinator):
    order = []
    reader = role("reader")
    large = [role(name, memory=0.6 * visible_nodes()[0].memory_gb, after=(reader,)) for name in "xy"]

    def score(each, paper):
        yield batch(each, each.name + paper)
        order.append(each.name)

    def plan(paper):
        yield batch(reader, paper)
        order.append("reader")
        yield [score(each, paper) for each in large]

    Coordinator(coordinator.graph.store, coordinator.observer, [reader, *large]).run(list(map(plan, "123")))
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
    first, second = batch(reader, "first"), batch(reader, "second")
    coordinator.run([first, second, Task(scorer, "s", "s", inputs=first)])
    assert coordinator.graph.store.has("second")


def test_a_library_that_comes_with_a_role_finds_the_real_model_cache(coordinator):
    from huggingface_hub import constants

    def build():
        return lambda shared, items: [Study(id=constants.HF_HUB_CACHE)]

    assert run(coordinator, built("cache", build), "cache")
    assert coordinator.graph.store.result("cache", Study).id == constants.HF_HUB_CACHE


def test_a_stalled_server_is_named_and_fails_only_its_member(coordinator, monkeypatch, tmp_path):
    def stall(item):
        import time

        (tmp_path / f"asked-{item}").touch()
        time.sleep(1.2)
        raise StallError("the server made no progress")

    monkeypatch.setattr("predcouncil.actors.coordinator._QUIET_SECONDS_FOR_A_SERVER", 0.5)
    url = "http://127.0.0.1:8080/v1"
    stalled = served(role("stalled", before=stall), url)
    coordinator.run([[batch(stalled, item, item * 2) for item in "wxyz"], batch(role(), "a")])
    assert coordinator.graph.store.has("a")
    assert {coordinator.graph.store.fault(item) for item in "wxyz"} == {
        ("the server made no progress", False)
    }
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
    coordinator.run([batch(member, key) for key, member in keys.items()])
    assert all(map(coordinator.graph.store.has, keys))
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
    roles = [reader, built("scorer", build, after=(reader,))]
    Coordinator(coordinator.graph.store, coordinator.observer, roles).run(batch(reader, "a"))
    assert coordinator.graph.store.has("a")
    assert coordinator.observer.roles == ["reader", "scorer"]


def test_a_new_role_needs_only_its_class_and_ray_shows_it_by_name(coordinator):
    class Capitaliser(Role):
        name, activity = "capitals", "Capitalising"

        def load(self):
            import psutil

            title = " ".join(psutil.Process().cmdline())
            return lambda _, words: [Study(id=word.upper(), title=title) for word in words]

    coordinator.run(Task(Capitaliser(memory_gb=0.1), "key", "word"))
    result = coordinator.graph.store.result("key", Study)
    assert result.id == "WORD"
    assert result.title.startswith("ray::Capitaliser")


def test_a_job_says_that_it_waits_for_another_and_then_goes_on(ray, coordinator, monkeypatch):
    monkeypatch.setattr("predcouncil.actors.pool._RESERVATION_SECONDS", 2)
    memory = 0.6 * visible_nodes()[0].memory_gb
    other_job = ray.util.placement_group([{"memory": int(memory * 2**30)}])
    ray.get(other_job.ready())
    notices = []

    def end_the_other_job(message):
        notices.append((message, coordinator.graph.store.has("small"), coordinator.graph.store.has("large")))
        ray.util.remove_placement_group(other_job)

    coordinator.observer.notice = end_the_other_job
    small = batch(role("small"), "small")
    coordinator.run(Task(role("large", memory=memory), "large", "large", inputs=small))
    assert notices == [("large is waiting for memory or a GPU that another job is using.", True, False)]
    assert coordinator.graph.store.has("large")


def test_an_engine_that_has_died_is_replaced_and_costs_no_task(coordinator, tmp_path):
    def build():
        is_first = not (tmp_path / "loaded").exists()
        (tmp_path / "loaded").touch()

        def work(_, items):
            if is_first:
                raise CrashError("the engine ran out of memory")
            return [Study(id=item) for item in items]

        return work

    assert run(coordinator, built("echo", build), "a", "b") == ["a", "b"]
    assert coordinator.observer.notices == ["A worker for echo died: the engine ran out of memory"]


def test_a_member_that_cannot_answer_fails_at_once_and_alone(coordinator, tmp_path):
    def refuse(item):
        (tmp_path / f"asked-{item}").touch()
        raise MemberError("it writes prose")

    member = role("member", before=refuse)
    coordinator.run([[batch(member, item, item * 2) for item in "xyz"], batch(role(), "a")])
    assert coordinator.graph.store.has("a")
    assert {coordinator.graph.store.fault(item) for item in ("x", "yy", "z")} == {("it writes prose", False)}
    assert len(list(tmp_path.glob("asked-*"))) == 1


def test_a_server_is_not_made_to_switch_between_its_models(coordinator, tmp_path):
    def note(item):
        import time

        with (tmp_path / "asked").open("a") as asked:
            asked.write(item[0])
        time.sleep(0.7)

    members = [served(role(name, before=note), "http://127.0.0.1:11434/v1", model=name) for name in "xy"]
    coordinator.run([batch(member, member.name + paper) for member in members for paper in "123"])
    assert (tmp_path / "asked").read_text() in ("xxxyyy", "yyyxxx")
