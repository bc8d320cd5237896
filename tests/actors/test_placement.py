from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from predcouncil.actors import hardware, placement
from predcouncil.actors.hardware import Node
from predcouncil.actors.placement import Claim, Needs, misfit, needs_of
from predcouncil.councils import load_council, preset_for
from predcouncil.schemas.council import Model

BASIC = frozenset({"transformers", "server"})
HEAD = Node("head", cores=8, memory_gb=200, engines=BASIC)
CUDA = Node("cuda", cores=16, memory_gb=100, engines=BASIC | {"vllm"}, cards=(80,) * 4, is_head=False)
MAC = Node("mac", cores=24, memory_gb=150, engines=BASIC | {"mlx"}, metal_gb=150, is_head=False)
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
    held = []
    for _ in range(4):
        held.append(place(needs, NODES, held))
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
        for card in range(node.gpus):
            shares = [min(claim.gpus, 1) for claim in held if claim.node is node and card in claim.cards]
            assert sum(shares) <= 1 + 1e-6
    assert all(len(claim.cards) >= claim.gpus for claim in held)


def test_shares_that_add_up_on_the_node_but_fit_no_one_card_wait():
    node, held = replace(CUDA, cards=(80, 80)), []
    while claim := place(Needs(48, "vllm", gpus=1), [node], held):
        held.append(claim)
    assert [(claim.gpus, claim.cards) for claim in held] == [(0.6, (0,)), (0.6, (1,))]


def test_a_model_too_large_for_a_small_gpu_takes_the_cpu_unless_its_engine_cannot():
    laptop = replace(CUDA, cards=(8,), memory_gb=25)
    assert place(Needs(13, "transformers", gpus=1), [laptop], []) == Claim(laptop, 13)
    assert "1 × 8 GB GPU" in misfit(Needs(13, "vllm", gpus=1), [laptop])


def mac(memory, engines=MAC.engines):
    """Metal lets the GPU hold two thirds of a small Mac's memory, and three quarters of a large one's."""
    return replace(
        MAC, memory_gb=0.8 * memory, metal_gb=memory * (2 / 3 if memory <= 36 else 3 / 4), engines=engines
    )


def pc(monkeypatch, *cards, memory=64):
    monkeypatch.setattr(hardware, "_cuda_cards", lambda: cards)
    return replace(hardware.this_machine(), memory_gb=0.8 * memory, engines=CUDA.engines)


def together(preset, node):
    """The claims of as many of a preset's members as load at once."""
    held = []
    for member in load_council(preset).members:
        held += placement.place(needs_of(member), [node], held)[:1]
    return held


def test_a_16_gb_mac_takes_one_member_at_a_time():
    assert preset_for([mac(16)]) == "mid-mlx"
    assert len(together("mid-mlx", mac(16))) == 1
    assert preset_for([mac(16, BASIC)]) == "light"
    assert "have 10.7 GB" in misfit(Needs(12, "mlx"), [mac(16)])


def test_a_128_gb_mac_gets_no_paper_preset_unasked_and_stays_within_metals_limit():
    assert preset_for([mac(128)]) == "mid-mlx"
    assert len(together("mid-mlx", mac(128))) == 3
    assert 60 < sum(claim.memory_gb for claim in together("paper-mlx", mac(128))) <= 96


def test_a_laptop_gpu_runs_the_measured_models_in_turn(monkeypatch):
    laptop = pc(monkeypatch, 7.6, memory=16)
    assert preset_for([laptop]) == "light"
    assert [claim.cards for claim in together("light", laptop)] == [(0,)]
    assert preset_for([pc(monkeypatch, 3.7, memory=16)]) == "small"
    assert preset_for([pc(monkeypatch, 2, memory=16)]) == "light"


@pytest.mark.parametrize(("cards", "kept"), [((2, 24), "GPU-7f"), ((24, 2), "GPU-3a")])
def test_a_display_card_beside_a_24_gb_one_is_left_out(monkeypatch, cards, kept):
    monkeypatch.setattr(hardware, "_ask_torch", lambda _: ("3a", "7f"))
    node = pc(monkeypatch, *cards)
    assert (node.cards, preset_for([node])) == ((24,), "mid-cuda")
    assert hardware.cuda_environment() == {"CUDA_VISIBLE_DEVICES": kept}
    # A Ray that someone else started may hand out either card.
    assert hardware.this_machine(gpus=2).gpu_gb == 2


def test_one_h100_holds_the_mid_council_and_four_hold_each_member_of_the_papers(monkeypatch):
    one, four = pc(monkeypatch, 79.2), pc(monkeypatch, *[79.2] * 4)
    assert preset_for([one]) == preset_for([four]) == "mid-cuda"
    assert [claim.cards for claim in together("mid-cuda", one)] == [(0,)] * 3
    needs = [needs_of(member) for member in load_council("paper-cuda").members]
    assert [bool(misfit(each, [one])) for each in needs] == [each.gpus > 1 for each in needs]
    assert not any(misfit(each, [four]) for each in needs)
    assert [claim.cards for claim in together("paper-cuda", four)] == [(0, 1), (2, 3)]


@pytest.mark.parametrize(
    ("node", "preset"),
    [
        (HEAD, "light"),
        (replace(HEAD, engines=BASIC | {"mlx"}), "light"),
        (replace(HEAD, memory_gb=4.5), "small"),
        (mac(8), "light"),
        (replace(CUDA, engines=BASIC), "light"),
    ],
)
def test_the_default_council_needs_its_engine_and_its_hardware(node, preset):
    assert preset_for([node]) == preset


def test_a_driver_counts_for_nothing_if_torch_sees_no_card(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(hardware, "_ask_torch", hardware._ask_torch.__wrapped__)
    assert hardware.has_unusable_gpu()


@pytest.mark.parametrize(("memory", "share"), [(None, 1), (20, 0.25)])
def test_a_vllm_member_shares_a_card_only_if_it_is_told_its_memory(tmp_path, memory, share):
    (tmp_path / "model.safetensors").write_bytes(b"small")
    member = Model(engine="vllm", model=str(tmp_path), memory_gb=memory)
    assert place(needs_of(member), [CUDA], []).gpus == share


def test_the_questions_to_torch_are_answered():
    import torch

    ask = hardware._ask_torch.__wrapped__
    assert ask(f"[len(list({hardware._CUDA_CARDS})), 'answered']") == (torch.cuda.device_count(), "answered")
    assert ask(f"[len({hardware._METAL_SIZE})]") == (int(torch.backends.mps.is_available()),)
