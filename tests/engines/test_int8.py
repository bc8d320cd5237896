"""The default number format on a CPU, against float32."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from predcouncil.engines.devices import best_device
from predcouncil.engines.transformers import int8
from predcouncil.engines.transformers.chat import ChatEngine
from tests.engines.test_contract import LABELS, PREFIX, QUESTIONS
from tests.engines.tiny import SMOL, tiny_model
from tests.jobs.commands import ROOT

pytestmark = pytest.mark.skipif(best_device().type != "cpu", reason="int8 is for CPUs")
needs_kernels = pytest.mark.skipif(not int8.has_kernels(), reason="this processor has no int8 kernels")

AUTO = SMOL.model_copy(update={"precision": "auto"})


def layer_error(inputs=96):
    """The relative error of one layer, on activations with a few outsized channels as a real model has."""
    torch.manual_seed(0)
    network, rows = (
        torch.nn.Sequential(torch.nn.Linear(inputs, 300)).requires_grad_(False),
        torch.randn(50, inputs),
    )
    rows[:, :3] *= 30
    exact = network(rows)
    int8.quantise(network, torch.nn.Identity(), lambda: network(rows[:20]))
    return float((network(rows) - exact).norm() / exact.norm())


@pytest.fixture(scope="module")
def exact():
    return np.array(ChatEngine(SMOL).rate(PREFIX, QUESTIONS, LABELS))


@needs_kernels
@pytest.mark.parametrize("inputs", [96, 100])
def test_a_layer_is_close_whether_or_not_its_channels_fill_whole_groups(inputs):
    assert 0 < layer_error(inputs) < 0.02


@needs_kernels
def test_a_real_model_is_in_int8_by_default_and_close_to_float32(exact):
    # Without VNNI the weights have one bit less, and the bound is that of the next test.
    bound = 0.05 if int8.weight_limit() == 127 else 0.08
    assert 1e-5 < np.abs(ChatEngine(AUTO).rate(PREFIX, QUESTIONS, LABELS) - exact).max() < bound


@needs_kernels
def test_sums_do_not_overflow_on_a_processor_with_only_avx2(exact):
    code = (
        "from tests.engines.test_int8 import *;"
        "print([int8.weight_limit(), layer_error(), ChatEngine(AUTO).rate(PREFIX, QUESTIONS, LABELS)])"
    )
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=environment, timeout=300)
    limit, error, rows = json.loads(printed)
    assert (limit, error < 0.02) == (63, True)
    np.testing.assert_allclose(rows, exact, atol=0.08)


def test_without_the_kernels_the_answers_are_those_of_float32(exact, monkeypatch):
    monkeypatch.setattr(int8, "has_kernels", lambda: False)
    monkeypatch.delattr(int8, "_PackedWeights")
    np.testing.assert_allclose(ChatEngine(AUTO).rate(PREFIX, QUESTIONS, LABELS), exact, atol=1e-3)


@pytest.mark.parametrize("family", ["granite", "gemma3_text", "mamba"])
def test_other_families_run_by_default_too(family, tmp_path):
    model = tiny_model(family, tmp_path)
    wide, narrow = (
        ChatEngine(model.model_copy(update={"precision": each})).rate(PREFIX, QUESTIONS, LABELS)
        for each in ("float32", "auto")
    )
    np.testing.assert_allclose(narrow, wide, atol=0.05)
