"""Running the command as a user does, on the demo's papers."""

import json
import runpy
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "predcouncil"]
CELL = ["study", "model", "context", "factor"]

write_papers = runpy.run_path(str(ROOT / "examples/demo/typeset.py"))["write_papers"]


def predcouncil(*arguments, status=0, prefix=()):
    """Everything that the command printed."""
    done = subprocess.run(
        [*prefix, *COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=1200
    )
    output = done.stdout + done.stderr
    assert done.returncode == status, output
    assert "Traceback" not in output
    return output


def write_yaml(path, content):
    path.write_text(yaml.safe_dump(content))
    return path


def few_factors(hpc, path, **changes):
    """hpc-36 cut to four factors, with `changes` to the first, and a short exam beside it."""
    content = hpc.model_dump(mode="json")
    content["factors"] = [factor for factor in content["factors"] if factor["number"] in (4, 6, 23, 27)]
    content["factors"][0] |= changes
    rows = ["factor,evidence,label"]
    for factor in content["factors"][1:]:
        for opening in ("", "We show this: "):
            rows += [f"{factor['number']},{opening}{factor[pole]},{label}" for pole, label in _POLES.items()]
    path.with_suffix(".exam.csv").write_text("\n".join(rows))
    return write_yaml(path, content)


_POLES = {"claim": "supports", "opposite": "refutes"}


def scores(folder):
    return pd.read_csv(folder / "scores.csv").set_index(CELL).sort_index()


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def assert_same_scores(found, expected):
    pd.testing.assert_frame_equal(found, expected, atol=1e-3, rtol=0, check_dtype=False)


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
