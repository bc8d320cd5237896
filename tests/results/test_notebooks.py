"""The example notebooks run from top to bottom, and find what they planted."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "examples/notebooks"
CHECKS = {
    "explore_map": """
assert literature.metrics.distances.outliers == ("simulated-24",)
assert abs(literature.metrics.contrasts[0].shifts["H2"].mixed.value + 0.4) < 0.1
assert without.studies.study.nunique() == 23
""",
    "brain_sweep": """
best = sweep.best.set_index(["kind", "region"]).best
assert best["layer", "present"] == 8 and best["distance", "forecast"] == 8, best
assert not sweep.cautions
""",
}


def test_each_notebook_is_checked_and_holds_no_outputs():
    assert {file.stem for file in FOLDER.glob("*.ipynb")} == set(CHECKS)
    for file in FOLDER.glob("*.ipynb"):
        assert not any(cell.get("outputs") for cell in nbformat.read(file, 4).cells)


@pytest.mark.heavy
@pytest.mark.parametrize("name", CHECKS)
def test_a_notebook_runs(name, tmp_path_factory, monkeypatch):
    scratch = tmp_path_factory.mktemp("nb")
    for variable in ("TMPDIR", "IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(variable, str(scratch))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS[name]))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": FOLDER}}).execute()
    shown = {
        kind for cell in notebook.cells for each in cell.get("outputs", ()) for kind in each.get("data", ())
    }
    assert {"image/png", "text/html"} <= shown
