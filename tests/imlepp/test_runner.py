"""The runner: what it does again and what it keeps, failures, data folders and refusals."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from typer.testing import CliRunner

from predcouncil import InputError, imlepp
from predcouncil.agents.imlepp.data import DataSets
from predcouncil.agents.imlepp.tasks import Task, sampler
from predcouncil.api import imlepp as experimenting
from predcouncil.cli.commands import app
from predcouncil.report.imlepp.outcome import exceeds, falls_below
from tests.imlepp import toy


@pytest.fixture
def run(monkeypatch, performed, tmp_path):
    monkeypatch.setattr(experimenting, "_module", lambda *_: toy)
    monkeypatch.setattr(experimenting, "experiment_names", lambda: ["toy"])
    return lambda **options: imlepp("toy", tmp_path / "out", **options)


def test_only_what_is_missing_is_done(run, performed):
    first = run()
    assert (performed.count("train"), performed.count("trial")) == (1, 6)
    assert first.results == json.loads((first.folder / "results.json").read_text())
    assert first.predictions[0].held
    assert len(pd.read_csv(first.folder / "experiments/toy/toy.csv")) == 3
    assert np.load(first.folder / first.results["checkpoints"]["model"])["letters"] == 0
    performed.clear()
    assert run().results == first.results
    assert not performed
    assert run(seed=1).results["seeds"] == [1, 2, 3]
    assert performed == ["trial"] * 2
    performed.clear()
    run(settings={"shift": 2})
    assert performed == ["trial"] * 3


def test_the_top_report_has_the_verdicts_of_every_experiment(run, monkeypatch):
    monkeypatch.setattr(experimenting, "experiment_names", lambda: ["toy", "other"])
    out = run(settings={"shift": 0}).folder
    assert (out / "report.html").read_bytes() == (out / "experiments/toy/report.html").read_bytes()
    tested = imlepp("other", out)
    page = tested.report.read_text()
    assert page.index("toy. Did not hold: A shift helps.") < page.index("other. Held: A shift helps.")
    assert 'href="experiments/toy/report.html"' in page
    every = json.loads((out / "results.json").read_text())["experiments"]
    assert {name: each["predictions"][0]["held"] for name, each in every.items()} == {
        "toy": False,
        "other": True,
    }
    (out / "experiments/toy/results.json").write_text("{")
    assert "experiments/toy/results.json cannot be read" in imlepp("other", out).report.read_text()
    assert "Predictions: 2 held." in run().report.read_text()


def test_changed_data_and_deleted_files_are_noticed(run, performed, tmp_path):
    (novels := tmp_path / "novels").mkdir()
    for text in ("four", "eleven more"):
        (novels / "a.txt").write_text(text)
        tested = run(data=tmp_path)
        assert tested.results["measures"]["control"]["mean"] == pytest.approx(len(text), abs=0.3)
    for file in (tested.folder / "work").rglob("*.npz"):
        file.unlink()
    assert run(data=tmp_path).results == tested.results
    assert performed.count("train") == 3


@pytest.mark.heavy
def test_on_ray_a_failed_trial_costs_only_its_seed_and_failed_training_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(experimenting, "_module", lambda *_: toy)
    tested = imlepp("memory", tmp_path, settings={"bad_seed": 1})
    assert [(each.item, each.cause) for each in tested.failures] == [("full", "a chain was lost")]
    assert tested.results["seeds"] == [0, 2]
    assert len(tested.results["measures"]["control"]["values"]) == 2
    assert "Seeds left out because a trial failed: 1." in tested.report.read_text()
    untrained = imlepp("memory", tmp_path, settings={"bad_training": True})
    assert [(each.item, each.cause) for each in untrained.failures] == [("model", "it diverged")]
    assert not untrained.results


def test_a_key_follows_content():
    def key(*arguments, **options):
        return Task("any", toy.train, *arguments, **options).key

    grid, table = np.arange(6).reshape(2, 3), pd.DataFrame({"word": ["a", "b"]})
    assert key(grid, table) == key(grid.copy(), table.copy())
    others = [key(grid.T, table), key(grid + 1, table), key(grid, table[::-1]), key(grid, table, version=2)]
    assert len({key(grid, table), *others}) == 5


def test_data_is_found_in_a_folder_beside_it_or_under_another_name(tmp_path):
    for file in ("novels/a.TXT", "stories/processed_wordinfo.tsv", "stories/LICENSE.txt"):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).touch()
    stories = DataSets(tmp_path / "stories")
    assert stories.find("natural-stories") == tmp_path / "stories"
    assert stories.find("novels") == DataSets(tmp_path).find("novels") == tmp_path / "novels"
    assert DataSets(tmp_path / "novels/a.TXT").find("novels") == tmp_path / "novels/a.TXT"
    with pytest.raises(InputError, match=r"'bistable'.*bistable/nc\.csv"):
        stories.require("bistable")


def test_the_rule_is_the_paired_t_test():
    random = np.random.default_rng(0)
    for _ in range(40):
        values, baseline = random.normal(size=(2, 5)) + random.normal(size=(2, 1))
        test = stats.ttest_rel(values, baseline)
        assert exceeds("", "", "", values, baseline).held == (test.pvalue < 0.05 and test.statistic > 0)
        assert falls_below("", "", "", values, baseline).held == (test.pvalue < 0.05 and test.statistic < 0)
    assert exceeds("", "", "", [1.0]).held is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": 0}, "seeds must be from 1"),
        ({"seed": -1}, "seed must be from 0"),
        ({"data": "no-such-folder"}, "does not exist"),
        ({"settings": {"shifts": 1}}, "did you mean 'shift'"),
    ],
)
def test_bad_requests_are_refused_before_any_work(run, performed, options, message):
    with pytest.raises(InputError, match=message):
        run(**options)
    assert not performed


def test_the_command_changes_settings(run, tmp_path):
    command = ["imlepp", "toy", "--out", str(tmp_path), "--set"]
    assert CliRunner().invoke(app, [*command, "shift=0"]).stdout.startswith("Did not hold: A shift helps.")
    assert "NAME=VALUE" in str(CliRunner().invoke(app, [*command, "shift"]).exception)


@pytest.mark.usefixtures("performed")
def test_a_result_does_not_depend_on_the_threads_that_its_worker_was_given():
    def long_sum():
        values = torch.randn(1_000_000)
        return {"sums": torch.stack([values.roll(shift).sum() for shift in range(20)])}

    def on(threads):
        torch.set_num_threads(threads)
        return sampler()(Task("sum", long_sum).call(None), [None])

    np.testing.assert_equal(on(1), on(2))
