"""`load_sweep`, against what `brain_sweep` returned."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import predcouncil as jobs
from predcouncil.store.database import open_store
from tests.brain import conftest as brain
from tests.brain.studies import array_study, write_sweep
from tests.stored import unpack

sent, tiny_model = brain.sent, brain.tiny_model
TABLES = ["summary", "group", "best", "permutations"]


def run(folder, model, subjects, **settings):
    rows = array_study(folder, len(subjects))
    rows = [row | {"subject": name} for row, name in zip(rows, subjects, strict=True)]
    (folder / "regions.csv").write_text("region\n007\n007\n=left $\\x{$\n=left $\\x{$\n")
    sweep = write_sweep(folder, model, rows, atlas="regions.csv", components=3, delays=3, **settings)
    return jobs.brain_sweep(sweep, folder / "out")


def assert_same_tables(found, swept):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(found, name), getattr(swept, name), check_exact=True)


def test_a_sweep_comes_back_as_it_was_returned_and_is_drawn(tmp_path, tiny_model, sent):
    settings = {"layers": [0, 2], "forecast": {"distances": [4, -2]}, "permutations": 20}
    swept = run(tmp_path, tiny_model, ["01", "02", "03"], **settings)
    found = jobs.load_sweep(tmp_path / "out")
    assert_same_tables(found, swept)
    assert set(found.summary.subject) == {"01", "02", "03"}
    assert (found.findings, found.cautions, found.report) == (swept.findings, (), swept.report)
    assert (found.settings.models[0].main_layer, found.settings.forecast.distances) == (2, (4, -2))
    assert max(len(repr(found)), len(repr(swept))) < 1000

    own = swept.summary.query("region == '007'")
    [ax] = found.plot_layers(region="007").axes
    scores = own.query("analysis == 'brain_score'").groupby("layer").r
    np.testing.assert_allclose(ax.lines[0].get_xydata(), scores.mean().reset_index().astype(float))
    np.testing.assert_allclose(
        [np.ptp(bar[:, 1]) / 2 for bar in ax.collections[0].get_segments()], scores.sem()
    )
    [ceiling] = [line for line in ax.lines if line.get_label() == "noise ceiling"]
    assert ceiling.get_ydata()[0] == pytest.approx(own.query("analysis == 'ceiling'").r.mean())
    for asked, layer in [(None, 2), (0, 0)]:
        figure, ax = plt.subplots()
        assert found.plot_forecast(region="007", layer=asked, ax=ax) is figure
        gains = own[own.analysis.eq("forecast") & own.layer.eq(layer)].groupby("distance").r.mean()
        np.testing.assert_allclose(ax.lines[0].get_xydata(), gains.reset_index().astype(float))
    found.plot_layers(region=None).canvas.draw()
    for options, cause in [
        ({"region": "V1"}, "region must be among all, 007"),
        ({"layer": 1}, "one of 0, 2"),
    ]:
        with pytest.raises(jobs.InputError, match=cause):
            found.plot_forecast(**options)


def test_a_bare_sweep_keeps_its_types_and_later_changes_are_noticed(tmp_path, tiny_model, sent):
    swept = run(tmp_path, tiny_model, ["only"], controls=[])
    found = jobs.load_sweep(swept.folder)
    assert found.best.empty
    assert_same_tables(found, swept)
    found.plot_layers().canvas.draw()
    with pytest.raises(jobs.InputError, match="no forecasts"):
        found.plot_forecast()

    # As a run with other settings leaves it, if it is stopped.
    with open_store(swept.folder, write=True, holds="sweep") as store:
        store.set_record("sweep", found.settings.model_copy(update={"folds": 3}))
    assert "may come from other settings" in jobs.load_sweep(swept.folder).cautions[0]

    swept.group.assign(r=1).to_csv(swept.folder / "group.csv", index=False)
    with pytest.raises(jobs.InputError, match=r"group\.csv was changed"):
        jobs.load_sweep(swept.folder)


def test_a_sweep_of_format_1_opens_and_is_left_as_it_is(tmp_path):
    folder = unpack(tmp_path, 1) / "sweep"
    before = {file: file.stat().st_mtime_ns for file in folder.rglob("*")}
    found = jobs.load_sweep(folder)
    np.testing.assert_allclose(found.group.r, pd.read_csv(folder / "group.csv").r)
    assert found.group.chance.isna().all()
    assert list(found.plot_forecast().axes[0].lines[0].get_xdata()) == [0, 4]
    assert {file: file.stat().st_mtime_ns for file in folder.rglob("*")} == before


def test_bad_folders_are_refused_with_the_cause(tmp_path):
    old = unpack(tmp_path, 1)
    with open_store(tmp_path / "stopped", create=True, holds="sweep"):
        (old / "sweep/best.csv").write_text("something,else\n1,2\n")
    causes = {
        "absent": "no brain sweep",
        "map": "load_map",
        "stopped": "no finished",
        "sweep": "no column kind",
    }
    for name, cause in causes.items():
        with pytest.raises(jobs.InputError, match=cause):
            jobs.load_sweep(tmp_path / name)
