"""The task graph alone. The tests play the coordinator, and finish batches in any order."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from predcouncil.actors.graph import Task, TaskGraph
from predcouncil.actors.roles import Reader, Retriever
from predcouncil.actors.work import Observer
from predcouncil.schemas.literature import Study
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.store.database import Fault, open_store


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path, create=True) as store:
        yield store


def drain(graph, outcome=lambda task: Study(id=task.key), pick=lambda batches: batches[0]):
    """Returns the keys of each batch, in the order in which they ran."""
    ran = []
    while batches := [batch for queue in graph.queues.values() for batch in queue]:
        graph.queues[(batch := pick(batches)).role].remove(batch)
        assert all(graph.store.has(each.key) for task in batch.tasks for each in task.inputs)
        ran.append([task.key for task in batch.tasks])
        graph.settle({batch: list(map(outcome, batch.tasks))})
    assert not graph.unfinished_roles()
    return ran


def graph_of(store, work, observer=None):
    graph = TaskGraph(store, observer or Observer())
    graph.add(work)
    return graph


@settings(max_examples=60, deadline=None)
@given(st.data())
def test_any_graph_runs_just_what_is_missing_and_needed_once(tmp_path_factory, data):
    size, role = data.draw(st.integers(1, 10)), Reader()
    subset = st.sets(st.integers(0, size - 1))
    inputs = [data.draw(st.sets(st.integers(0, n - 1))) if n else set() for n in range(size)]
    wanted, stored, failing = (data.draw(subset) for _ in range(3))
    tasks = []
    for n in range(size):
        tasks.append(Task(role, str(n), n, inputs=[tasks[each] for each in inputs[n]]))

    def needed(n):
        return set() if n in stored else {n}.union(*map(needed, inputs[n]))

    def succeeds(n):
        return n in stored or (n not in failing and all(map(succeeds, inputs[n])))

    with open_store(tmp_path_factory.mktemp("graph"), create=True) as store, store.transaction():
        for n in stored:
            store.save(str(n), Study(id="stored"))
        ran = drain(
            graph_of(store, [tasks[n] for n in wanted]),
            lambda task: Fault("bad", lasting=True) if task.item in failing else Study(id="new"),
            lambda batches: batches[data.draw(st.integers(0, len(batches) - 1))],
        )
        missing = set().union(*map(needed, wanted))
        assert sorted(int(key) for [key] in ran) == sorted(
            n for n in missing if all(map(succeeds, inputs[n]))
        )
        assert {n for n in missing if store.fault(str(n))} == {n for n in missing if not succeeds(n)}


def test_inputs_with_one_payload_make_one_batch_though_different_tasks_need_them(store):
    extractor, fitter = Reader(), Reader()
    layers = [Task(extractor, f"layer {n}", n, len) for n in range(3)]
    fits = [Task(fitter, f"fit {n}", n, inputs=[layers[n]]) for n in (0, 2)]
    assert sorted(drain(graph_of(store, fits))) == [["fit 0"], ["fit 2"], ["layer 0", "layer 2"]]


def test_a_failed_input_is_named_and_spares_the_rest_of_the_batch(store):
    reader, retriever = Reader(), Retriever()
    tasks = [Task(retriever, f"use {n}", n, len, [Task(reader, f"read {n}", n)]) for n in range(2)]
    drain(graph_of(store, tasks), lambda task: Fault("bad", True) if task.key == "read 0" else Study(id="x"))
    assert store.fault("use 0") == ("reading failed: bad", False)
    assert store.has("use 1")


def test_a_long_chain_needs_no_recursion(store):
    role, chain = Reader(), []
    for n in range(3000):
        chain.append(Task(role, str(n), n, inputs=chain[-1:]))
    with store.transaction():
        assert len(drain(graph_of(store, chain[-1]))) == 3000


def test_a_result_whose_file_was_deleted_is_computed_again(store):
    artifacts = ArtifactStore(store)
    task = Task(Reader(), "key", None, save=artifacts.save)
    runs = [drain(graph_of(store, task), lambda _: {"r": np.ones(2)}) for _ in range(2)]
    (store.folder / artifacts.find("key").file).unlink()
    runs.append(drain(graph_of(store, task), lambda _: {"r": np.ones(2)}))
    assert runs == [[["key"]], [], [["key"]]]


def test_a_step_of_a_plan_that_raises_is_undone_and_the_result_before_it_is_kept(store):
    def plan():
        yield Task(Reader(), "first", None)
        store.save("half done", Study(id="x"))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        drain(graph_of(store, plan()))
    assert (store.has("first"), store.has("half done")) == (True, False)


def test_a_total_is_called_final_only_when_it_can_no_longer_grow(store):
    reader, retriever, finals = Reader(), Retriever(), {}

    class Totals(Observer):
        def stage(self, role, activity, *, total_is_final=True):
            self.is_final = total_is_final

        def progress(self, role, done, total):
            if self.is_final:
                finals.setdefault(role, set()).add(total)

    def plan(paper):
        yield Task(reader, paper, None)
        yield [Task(retriever, paper + factor, None) for factor in "12"]

    drain(graph_of(store, list(map(plan, "abc")), Totals()))
    assert finals == {"reading": {3}, "retrieval": {6}}
