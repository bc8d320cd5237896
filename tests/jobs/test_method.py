"""What the job asks of which model, and what it keeps. The judge is scripted, and all else is real."""

from types import SimpleNamespace

import pytest

import predcouncil as jobs
from predcouncil import councils
from predcouncil.actors.work import Observer
from predcouncil.agents.scorer import rate
from predcouncil.agents.scorer.paper_text import GENERATED
from predcouncil.pipelines.literature import method
from predcouncil.schemas.literature import METHOD, MapSettings
from predcouncil.store.database import open_store
from predcouncil.store.studies import load_paper
from tests.jobs.commands import (
    assert_same_scores,
    demo_script,
    few_factors,
    predcouncil,
    scores,
    write_yaml,
)
from tests.scripted import DESCRIPTION, Scripted, calibration_script, run_here, scripted_model
from tests.stored import unpack

RATER = {"name": "rater", **scripted_model("rater")}
WRITER = {"name": "writer", "protocol": "deliberate", **scripted_model("writer")}
EYE = scripted_model("eye")


class Notices(Observer):
    def __init__(self):
        self.heard = []

    def notice(self, message):
        self.heard.append(message)


@pytest.fixture
def desk(tmp_path, monkeypatch, hpc):
    """The rater says yes to everything until it is calibrated."""
    engine = Scripted(demo_script(hpc) | calibration_script(), biases=(9, 0, 0, 0))
    loaded = run_here(monkeypatch, engine, tmp_path / "cache")
    # The released map was read where Tesseract was installed, and that is part of its keys.
    monkeypatch.setenv("TESSDATA_PREFIX", "unused")

    def map_(papers, out=tmp_path / "out", observer=None, **council):
        loaded.clear()
        chosen = write_yaml(tmp_path / "council.yaml", {"members": [RATER]} | council)
        glossary = few_factors(hpc, tmp_path / "few.yaml")
        return jobs.map_papers(papers, out, council=chosen, ontology=glossary, observer=observer)

    return SimpleNamespace(map=map_, out=tmp_path / "out", engine=engine, loaded=loaded)


def descriptions(out, study):
    with open_store(out) as store:
        return [figure.description for figure in load_paper(store, study).figures]


def test_calibration_is_automatic_recorded_and_reused_by_another_map(desk, demo_papers, tmp_path):
    mapped = desk.map(demo_papers / "null-results.pdf")
    scaling = jobs.status(desk.out).settings.scalings["rater"]
    assert scaling.biases[0] < min(scaling.biases[1:]) - 3
    assert mapped.metrics.members["rater"].exam.passed
    assert scores(desk.out)["score"].max() < 0
    assert f"yes {scaling.biases[0]:+.2f}" in (desk.out / "report.html").read_text()
    desk.engine.asked.clear()
    desk.map(demo_papers / "null-results.pdf", tmp_path / "other")
    assert jobs.status(tmp_path / "other").settings.scalings == {"rater": scaling}
    assert {"No sign of predictive coding" in prefix for prefix, *_ in desk.engine.asked} == {True}


def test_an_unrelated_paper_gets_no_passage_and_loads_no_member(desk, demo_papers, tmp_path):
    desk.map(demo_papers / "null-results.pdf")
    (paper := tmp_path / "bread.md").write_text(
        "# Bread\n\n" + "Rye flour gave a denser loaf than wheat. " * 30
    )
    desk.map(paper)
    assert desk.loaded == ["reading", "retrieval"]
    assert set(scores(desk.out).loc["bread", "status"]) == {"not_addressed"}
    assert "found no passage" in predcouncil("explain", desk.out, "bread", 6)


def test_only_the_figures_that_a_judge_is_shown_are_described(desk, demo_papers):
    studies = ["laminar-support", "null-results", "off-topic"]
    desk.map([demo_papers / f"{study}.pdf" for study in studies], vision=EYE)
    shown = {}
    for study in studies:
        found = [jobs.explain(desk.out, study, factor) for factor in (4, 6, 23, 27)]
        [caption] = [passage.id for passage in found[0].paper.passages if passage.figure]
        shown[study] = any(caption in cell.shown for each in found for cell in each.opinions[0].cells)
        assert descriptions(desk.out, study) == [DESCRIPTION if shown[study] else None]
    assert set(shown.values()) == {True, False}
    assert any(f"{GENERATED} {DESCRIPTION}" in prefix for prefix, *_ in desk.engine.asked)


def test_a_council_that_only_deliberates_needs_no_retriever_and_sees_every_figure(desk, demo_papers):
    absent = {"model": "scripted/never-loaded"}
    mapped = desk.map(demo_papers / "off-topic.pdf", members=[WRITER], vision=EYE, retriever=absent)
    assert (desk.loaded, mapped.failures) == (["reading", "figures", "writer"], ())
    assert descriptions(desk.out, "off-topic") == [DESCRIPTION]
    assert jobs.status(desk.out).settings.scalings == {}
    assert "retrieves passages" not in (desk.out / "report.html").read_text()


def test_rewording_the_rules_rescores_nothing_and_a_new_method_rescores_all(desk, demo_papers, monkeypatch):
    desk.map(paper := demo_papers / "null-results.pdf")
    reworded = ("The rules, in other words.",)
    monkeypatch.setattr(rate, "RULES", reworded)
    monkeypatch.setitem(method._DESCRIPTIONS, "rate", ({}, reworded))
    desk.map(paper)
    assert desk.loaded == []
    assert reworded[0] in (desk.out / "report.html").read_text()
    for module in ("method", "scoring", "mapping"):
        monkeypatch.setattr(f"predcouncil.pipelines.literature.{module}.METHOD", METHOD + 1)
    desk.map(paper)
    assert desk.loaded == ["retrieval", "rater"]
    assert jobs.status(desk.out).settings.method == METHOD + 1


def test_a_member_whose_exam_was_never_answered_does_not_count(desk, demo_papers):
    assert desk.map(demo_papers).metrics.selection.members == ("rater",)
    with open_store(desk.out, write=True) as store:
        for key in store.slots("", "exam").values():
            store.forget(key)
    assert jobs.report_map(desk.out, permutations=0).selection.left_out == ("rater",)


@pytest.fixture
def old(tmp_path):
    """A map that the first method scored."""
    (folder := unpack(tmp_path / "old", 1)).joinpath("papers/damaged.pdf").unlink()
    return folder


def test_an_old_map_says_so_and_reading_keeps_its_scores(desk, old):
    before = scores(old / "map")
    jobs.read_papers(old / "papers", old / "map")
    cautions = jobs.report_map(old / "map", permutations=0).cautions
    assert_same_scores(scores(old / "map")[before.columns], before)
    assert desk.loaded == []
    assert "earlier method" in cautions[0]
    assert "next `map` or `add`" in predcouncil("status", old / "map")
    assert "earlier method" not in " ".join(jobs.report_map(old / "imported", permutations=0).cautions)


def test_the_next_map_says_that_it_rescores_and_never_mixes_methods(desk, old, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    paper, out, notices = old / "papers/null-results.pdf", old / "map", Notices()
    # The new member has an old one's name, so that an old cell could pass for its own.
    members = [RATER | {"name": "deberta"}]
    with monkeypatch.context() as patch:
        patch.setattr(desk.engine, "rate", stop)
        with pytest.raises(KeyboardInterrupt):
            desk.map(paper, out, notices, members=members)
    assert ["scored again, by deberta" in each and "earlier method" in each for each in notices.heard] == [
        True
    ]
    assert "unfinished" in jobs.report_map(out, permutations=0).cautions[0]
    assert scores(out)["score"].isna().all()
    mapped = desk.map(paper, out, notices, members=members)
    assert len(notices.heard) == 1
    assert "earlier method" not in " ".join(mapped.metrics.cautions)
    desk.map(sorted((old / "papers").iterdir()), members=members)
    assert_same_scores(scores(out), scores(desk.out))


@pytest.mark.parametrize("job", [jobs.map_papers, jobs.add_papers])
def test_the_first_light_council_gives_way_to_todays(desk, old, job, tmp_path, monkeypatch):
    (presets := tmp_path / "presets").mkdir()
    write_yaml(presets / "light.yaml", {"first_pass": True, "members": [RATER]})
    monkeypatch.setattr(councils, "PRESETS", presets)
    with open_store(old / "map", write=True) as store:
        settings = store.record("settings", MapSettings)
        assert method.current_council(settings) == settings.council
        light = settings.council.model_copy(update={"name": "light", "first_pass": True})
        store.set_record("settings", settings.model_copy(update={"council": light}))
    job(old / "papers/null-results.pdf", old / "map", observer=(notices := Notices()))
    assert "scored again, by rater" in notices.heard[0]
    assert scores(old / "map").index.unique("model").tolist() == ["rater"]
    assert len(scores(old / "map").index.unique("study")) == 6
    assert "reading" not in desk.loaded
