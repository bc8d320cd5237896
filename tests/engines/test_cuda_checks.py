"""The verdicts of benchmarks/cuda_paths.py, which need no GPU."""

import numpy as np
import pytest

from benchmarks.gpu.checking import Check, Measured, judged, measure

VALUES = np.arange(100.0, 106).reshape(3, 2)
RESULT = {"array": VALUES, "number": np.array(2.0), "text": np.array(["yes", "no"])}


def verdict(changes, gpu_bytes=1):
    cpu, gpu = Measured([RESULT], [1]), Measured([RESULT, RESULT | changes], [1, 1], gpu_bytes)
    return judged(Check("any", dict, 0.01), cpu, gpu)


def test_a_near_result_passes_only_if_the_gpu_was_used():
    assert verdict({"array": VALUES + 0.001})[1]
    assert not verdict({}, gpu_bytes=0)[1]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("array", VALUES + 0.1),
        ("array", VALUES[:1]),
        ("array", VALUES * np.nan),
        ("number", np.array(2.1)),
        ("text", np.array(["yes", "yes"])),
    ],
)
def test_a_result_that_differs_fails_and_is_named(name, value):
    row, passed = verdict({name: value})
    assert not passed
    assert f"{name} differs" in row


def test_an_error_fails_its_check(tmp_path):
    check = Check("any", lambda *_: lambda: 1 / 0, 0.01)
    row, passed = judged(check, Measured([RESULT], [1]), measure(check, tmp_path, reference=False))
    assert not passed
    assert "ZeroDivisionError" in row
