"""A model has one vote, under however many names, and keeps its standing in an import."""

import json
from dataclasses import replace

import numpy as np
import pytest

import predcouncil as jobs
from predcouncil.analysis.literature.metrics import analyse
from predcouncil.analysis.literature.repeats import repeats
from predcouncil.schemas.council import Council
from tests.maps import exam_of, glossary_of, random_scores, scores_of, write_map

GLOSSARY = glossary_of(3, 2)
SCORES = random_scores(GLOSSARY, 8, 3, density=1)


def test_a_copy_of_a_member_changes_no_figure():
    values = SCORES.values[:, [0, 1, 0]]
    values[0, 2] = np.nan
    twice, once = (analyse(scores_of(GLOSSARY, each), permutations=20) for each in (values, values[:, :2]))
    assert twice.selection.repeats == {"m2": "m0"}
    figures = {"positions", "agreement", "shuffles", "contrasts", "ac"}
    found, expected = (
        json.loads(each.model_dump_json(include=figures), parse_float=lambda text: round(float(text), 5))
        for each in (twice, once)
    )
    assert found == expected


def test_one_model_under_two_names_has_no_agreement(tmp_path):
    seeds = [{"name": f"m{n}", "model": "org/one", "sampling": {"seed": n}} for n in range(2)]
    scores = scores_of(GLOSSARY, SCORES.values[:, :2])
    metrics = jobs.report_map(write_map(tmp_path, scores, council=Council(members=seeds)), permutations=20)
    assert (metrics.agreement.alpha.value, metrics.ac, metrics.shuffles["study"].p) == (None, None, None)
    assert "share one vote: m1 (with m0)" in metrics.cautions[0]
    assert metrics.positions["s00"]["C0"]["H0"].value == pytest.approx(scores.values[0, :, 0, ::3].mean())


def test_members_that_match_on_a_few_plain_scores_are_two():
    assert repeats(scores_of(GLOSSARY, np.ones((9, 2, 2, 6)))) == {}
    assert repeats(scores_of(glossary_of(3, 0), SCORES.values[:1, [0, 0], :1])) == {}
    assert not any(repeats(random_scores(GLOSSARY, 3, 10, density=0.3, seed=seed)) for seed in range(50))


@pytest.mark.parametrize("table", ["scores.csv", "table.csv"])
def test_an_import_of_a_maps_table_counts_members_and_studies_as_the_map_does(tmp_path, table):
    scores = random_scores(GLOSSARY, 8, 4, density=1)
    preprint = scores.studies[0].model_copy(update={"same_as": "s01"})
    scores = replace(scores, studies=(preprint, *scores.studies[1:]))
    council = Council(members=[{"name": f"m{n}", "model": f"org/{min(n, 2)}"} for n in range(4)])
    exam = exam_of(m0=True, m1=False, m2=True, m3=True)
    before = jobs.report_map(write_map(tmp_path / "a", scores, council=council, exam=exam), permutations=0)
    (own := tmp_path / "own.yaml").write_text(GLOSSARY.model_dump_json())
    after = jobs.import_scores(tmp_path / "a" / table, tmp_path / "b", ontology=own, permutations=0).metrics
    assert (after.selection.left_out, after.selection.repeats) == (("m1",), {"m3": "m2"})
    assert (after.positions, after.cautions) == (before.positions, before.cautions)
    assert jobs.report_map(tmp_path / "b", all_members=True).selection.members == ("m0", "m1", "m2")
