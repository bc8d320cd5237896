"""The council paper's public table, against values from an independent implementation."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from predcouncil.analysis.arrays import mean
from predcouncil.analysis.literature.consistency import pairwise_lc
from predcouncil.analysis.literature.scores import council_means
from predcouncil.api.importing import import_scores
from predcouncil.api.reporting import report_map

OUTLIER = "Westerberg&Xiong2025"


@pytest.fixture(scope="module")
def table(data):
    return data / "published-scores" / "hpc_table_final.csv"


@pytest.fixture(scope="module")
def published(table, tmp_path_factory):
    out = tmp_path_factory.mktemp("published")
    return out, import_scores(table, out)


def test_counts(published):
    _, result = published
    assert (result.rows, result.empty_rows, result.scores, result.out_of_scope) == (304, 127, 5594, 196)


def test_headline_figures_in_metrics_json(published):
    metrics = json.loads((published[0] / "metrics.json").read_text())
    expected = {"ac": 0.099403, "lc": 0.099891, "lac_lit": 0.061521, "lac_agent": 0.082186, "lac": 0.071854}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert metrics["temperature"] == pytest.approx({"LO": 0.0032947, "GO": 0.0203616}, rel=1e-4)


def test_the_outlier_and_the_temperature_without_it(published):
    out, result = published
    assert result.metrics.distances.outliers == (OUTLIER,)
    assert result.metrics.distances.mean[OUTLIER] == pytest.approx(0.549903, abs=1e-6)
    expected = pytest.approx({"LO": 0.0015792, "GO": 0.0084020}, rel=1e-4)
    assert {
        id_: one.temperature for id_, one in result.metrics.dispersion_without_outliers.items()
    } == expected
    assert {id_: one.low for id_, one in result.metrics.dispersion.items()} == expected
    assert report_map(out, exclude=[OUTLIER.lower()], permutations=0).temperature == expected


def test_shifts(published, table):
    shifts = published[1].metrics.contrasts[0].shifts
    assert [shift.by_pair.value for shift in shifts.values()] == pytest.approx(
        [-0.049, -0.2284, -0.0342], abs=5e-4
    )
    rows = pd.read_csv(table)
    for h, shift in enumerate(shifts.values()):
        factors = [f"F{f:02}" for f in range(12 * h + 1, 12 * h + 13) if f not in (4, 5)]
        local, global_ = (rows[[f"{context}-{f}" for f in factors]].mean(axis=1) for context in ("LO", "GO"))
        expected = ttest_rel(global_, local, nan_policy="omit")
        assert (shift.by_pair.value, shift.by_pair.p) == pytest.approx(
            ((global_ - local).mean(), expected.pvalue)
        )


@pytest.mark.parametrize(
    ("shuffle", "mean_ac", "sd"),
    [("full", 0.070, 0.005), ("hypothesis", 0.096, 0.005), ("study", 0.181, 0.010)],
)
def test_shuffles(published, shuffle, mean_ac, sd):
    test = published[1].metrics.shuffles[shuffle]
    assert (test.mean, test.sd) == pytest.approx((mean_ac, sd), abs=0.0015)
    assert (test.p < 0.001) == (shuffle == "study")


def test_the_avg_columns_give_the_papers_distance(table):
    columns = [f"{context}-H{h}-avg" for context in ("LO", "GO") for h in (1, 2, 3)]
    averages = pd.read_csv(table).pivot(index="study_name", columns="agent_", values=columns)
    means = np.moveaxis(averages.to_numpy().reshape(len(averages), 2, 3, -1), -1, 1)
    distances = mean(pairwise_lc(council_means(means)), axis=1)
    assert distances[averages.index.get_loc(OUTLIER)] == pytest.approx(0.463998, abs=1e-6)
