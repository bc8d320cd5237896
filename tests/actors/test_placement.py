from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from predcouncil.actors import placement
from predcouncil.actors.placement import Needs, Node, misfit
from predcouncil.pipelines.literature.councils import preset_for

BASIC = frozenset({"transformers", "server"})
HEAD = Node("head", cores=8, memory_gb=200, engines=BASIC)
CUDA = Node("cuda", cores=16, memory_gb=100, engines=BASIC | {"vllm"}, gpus=4, gpu_gb=80, is_head=False)
MAC = Node("mac", cores=24, memory_gb=150, engines=BASIC | {"mlx"}, apple=True, is_head=False)
NODES = [HEAD, CUDA, MAC]


def place(*given):
    return next(iter(placement.place(*given)), None)


def place_replica(*given):
    return next(iter(placement.place_replica(*given)), None)


def test_a_role_goes_to_the_node_with_its_engine():
    assert place(Needs(40, "mlx"), NODES, []).node is MAC
    assert place(Needs(40, "vllm", gpus=1), NODES, []).node is CUDA


def test_a_role_that_fits_a_gpu_waits_for_it_and_does_not_take_a_cpu():
    needs = Needs(80, "transformers", gpus=1)
    held = [place(needs, NODES, [])] * 4
    assert held[0].gpus == 1
    assert place(needs, NODES, held) is None


def test_a_loopback_server_is_called_from_the_head():
    busy = [place(Needs(1), [HEAD], [])]
    assert place(Needs(0.2, head_only=True), NODES, busy).node is HEAD
    assert place_replica(Needs(0.2, head_only=True), NODES, busy) is None


def test_replicas_take_idle_nodes_and_idle_gpus_only():
    needs, held = Needs(30, "vllm", gpus=1), []
    while claim := place_replica(needs, NODES, held):
        held.append(claim)
    assert [claim.node for claim in held] == [CUDA] * 4
    on_mac = place(Needs(1, "mlx"), NODES, [])
    assert place_replica(Needs(1, "mlx"), NODES, [on_mac]) is None


@pytest.mark.parametrize(
    ("needs", "nodes", "cause"),
    [
        (Needs(1, "mlx"), [HEAD], "pip install '.[mlx]'"),
        (Needs(160, "mlx"), NODES, "it needs 160.0 GB, and the nodes with its engine have 150.0 GB"),
        (Needs(140, "vllm", gpus=1), NODES, "4 × 80 GB GPU"),
        (Needs(400, "vllm", gpus=4), NODES, "over 4 GPUs"),
    ],
)
def test_a_misfit_is_explained(needs, nodes, cause):
    assert cause in misfit(needs, nodes)


@given(st.lists(st.tuples(st.floats(0.1, 170), st.sampled_from([None, "mlx", "vllm"]), st.integers(0, 2))))
def test_no_node_is_ever_overbooked(wishes):
    held = []
    for memory, engine, gpus in wishes:
        if claim := place(Needs(memory, engine, gpus), NODES, held):
            held.append(claim)
    for node in NODES:
        assert sum(claim.memory_gb for claim in held if claim.node is node) <= node.memory_gb
        assert sum(claim.gpus for claim in held if claim.node is node) <= node.gpus + 1e-6


@pytest.mark.parametrize(
    ("node", "preset"),
    [
        (HEAD, "light"),
        (replace(HEAD, engines=BASIC | {"mlx"}), "light"),
        (replace(MAC, memory_gb=6), "light"),
        (replace(MAC, memory_gb=25), "mid-mlx"),
        (replace(MAC, memory_gb=400), "paper-mlx"),
        (replace(CUDA, gpus=1, gpu_gb=32), "mid-cuda"),
        (CUDA, "paper-cuda"),
        (replace(CUDA, engines=BASIC), "light"),
    ],
)
def test_the_default_council_follows_the_hardware(node, preset):
    assert preset_for([node]) == preset
