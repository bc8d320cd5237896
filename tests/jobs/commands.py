"""Running the command as a user does, on the demo's papers."""

import json
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml

from tests.scripted import AGAINST, FOR, says

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "predcouncil"]
CELL = ["study", "model", "context", "factor"]
STUDIES = ["laminar-support", "local-not-global", "null-results", "off-topic"]
# An edit that makes a factor of the off-topic paper's subject.
YEAST = {
    "name": "Salt and yeast",
    "definition": "Salt acts on the yeast in a dough.",
    "claim": "Salt suppresses the activity of yeast.",
    "opposite": "Salt does not suppress the activity of yeast.",
}

write_papers = runpy.run_path(str(ROOT / "examples/demo/typeset.py"))["write_papers"]


def predcouncil(*arguments, status=0, prefix=()):
    """Everything that the command printed."""
    done = subprocess.run(
        [*prefix, *COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=2400
    )
    output = done.stdout + done.stderr
    assert done.returncode == status, output
    assert "Traceback" not in output
    return output


def write_yaml(path, content):
    path.write_text(yaml.safe_dump(content))
    return path


def few_factors(hpc, path, numbers=(4, 6, 23, 27), **changes):
    """hpc-36 cut to a few factors, with `changes` to the first, and a short exam beside it."""
    content = hpc.model_dump(mode="json")
    content["factors"] = [factor for factor in content["factors"] if factor["number"] in numbers]
    content["factors"][0] |= changes
    rows = ["factor,evidence,label"]
    for factor in content["factors"][1:]:
        for opening in ("", "We show this: "):
            rows += [f"{factor['number']},{opening}{factor[pole]},{label}" for pole, label in _POLES.items()]
    path.with_suffix(".exam.csv").write_text("\n".join(rows))
    return write_yaml(path, content)


_POLES = {"claim": "supports", "opposite": "refutes"}


def demo_script(hpc):
    """The right answers about the demo's papers, and to the exam of `few_factors`."""
    local, global_ = hpc.contexts
    findings = [
        ("fired 31% less", 6, FOR),
        ("neurons responded at the moment", 12, FOR),
        ("were sent forward from each area", 23, FOR),
        ("errors are passed up the cortical hierarchy", 23, FOR),
        ("at all five levels", 27, FOR),
        ("were no weaker than", 6, AGAINST),
        ("evoked no response in any area", 12, AGAINST),
        ("no evidence that prediction errors are passed", 23, AGAINST),
        ("absent from seven", 27, AGAINST),
        ("were reduced when the tone", 6, FOR, local),
        ("local oddballs were passed forward", 23, FOR, local),
        ("were not reduced when the tone", 6, AGAINST, global_),
        ("global oddballs were not passed forward", 23, AGAINST, global_),
    ]
    script = says("Salt suppressed the activity", hpc.factors[0].model_copy(update=YEAST), FOR)
    for words, number, *finding in findings:
        script |= says(words, hpc.factors[number - 1], *finding)
    for factor in hpc.factors:
        script |= says(factor.claim, factor, FOR) | says(factor.opposite, factor, AGAINST)
    return script


def stalling_map(folder, papers, hpc, server):
    """The arguments of a map whose one member is behind `server`, to be run in `folder`."""
    member = {"name": "judge", "engine": "server", "model": "judge", "protocol": "deliberate"}
    write_yaml(folder / "server.yaml", {"members": [member | {"url": server.url}]})
    few_factors(hpc, folder / "few.yaml")
    shutil.copy(papers / "null-results.pdf", folder)
    return ["map", "null-results.pdf", "--council", "server.yaml", "--ontology", "few.yaml"]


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
