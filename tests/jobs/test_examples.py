"""The shipped council on the shipped examples, traced where the machine allows."""

import json
import subprocess
import sys

import pytest

from predcouncil.councils import load_council
from predcouncil.engines import hub
from tests.jobs.commands import ROOT, metrics, predcouncil, scores
from tests.jobs.isolation import assert_loopback_only, can_trace, require_tracing, traced

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def demo(demo_papers, tmp_path_factory):
    out, glossary = tmp_path_factory.mktemp("demo"), tmp_path_factory.mktemp("glossary") / "demo.yaml"
    subprocess.run([sys.executable, ROOT / "examples/demo/glossary.py", glossary], check=True)
    for model in load_council("light").models:
        hub.files(model)
    prefix = traced(out / "trace") if can_trace() else ()
    predcouncil("map", demo_papers, "--out", out, "--council", "light", "--ontology", glossary, prefix=prefix)
    return out


def test_a_whole_map_contacts_and_listens_on_loopback_only(demo):
    require_tracing()
    assert_loopback_only(demo / "trace")


def test_the_demos_papers_land_where_they_argue(demo):
    means = scores(demo).groupby(["study", "context", "hypothesis"])["score"].mean()
    assert (means["laminar-support"] > 0).all()
    assert (means["null-results"] < 0).all()
    assert means["interneuron-support"].mean() > 0 > means["feedback-errors"].mean()
    assert (means["local-not-global", "LO"] > 0).all()
    assert (means["local-not-global", "GO"] < 0).all()
    assert means["off-topic"].isna().all()
    assert all(value > 0 for value in metrics(demo)["temperature"].values())
    assert "first-pass" in (demo / "report.html").read_text()


def test_each_figure_has_a_crop_and_those_shown_a_description_marked_as_generated(demo):
    described = set()
    for folder in (demo / "papers").iterdir():
        [figure] = json.loads((folder / "paper.json").read_text())["figures"]
        assert (folder / figure["image"]).is_file()
        if figure.get("description"):
            assert len(figure["description"].split()) > 3
            assert "generated" in (folder / "paper.md").read_text().lower()
            described.add(folder.name)
    assert described
    assert "off-topic" not in described


def test_a_glossary_from_another_field_runs(demo, tmp_path):
    reef = ROOT / "examples/reef"
    predcouncil(
        "map", reef / "papers", "--out", tmp_path, "--ontology", reef / "reef.csv", "--council", "light"
    )
    signs = (scores(tmp_path).groupby(["study", "factor"])["score"].mean() // 1 * 2 + 1).unstack()
    assert signs.loc["open-reefs"].tolist() == [1, 1, 1, 1]
    assert signs.loc["closed-reefs"].tolist() == [1, -1, -1, -1]
