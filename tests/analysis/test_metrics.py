"""The whole analysis: what counts, and that nothing undefined goes unexplained."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from predcouncil.analysis.literature.metrics import analyse
from predcouncil.analysis.literature.scores import FAILED
from predcouncil.errors import InputError
from predcouncil.report.literature.findings import findings
from predcouncil.schemas.metrics import Metrics
from predcouncil.schemas.summary import Explained
from tests.maps import exam_of, glossary_of, random_scores, scores_of

pytestmark = pytest.mark.filterwarnings("error")
GLOSSARY = glossary_of(3, 2)


def records_in(value):
    if isinstance(value, BaseModel):
        yield value
        value = dict(value)
    if isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from records_in(item)


def nulls_in(record):
    for name, value in record:
        if value is None:
            yield name
        elif isinstance(value, dict):
            yield from (f"{name}.{key}" for key, item in value.items() if item is None)


@settings(max_examples=60)
@given(
    glossary=st.builds(glossary_of, st.integers(1, 5), st.integers(0, 3)),
    studies=st.integers(0, 9),
    models=st.integers(1, 3),
    density=st.sampled_from([0, 0.05, 0.3, 1]),
    coarse=st.booleans(),
    passes=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_every_null_has_its_reason(glossary, studies, models, density, coarse, passes, seed):
    scores = random_scores(glossary, studies, models, density=density, seed=seed)
    scores = replace(scores, values=scores.values.round()) if coarse else scores
    metrics = analyse(scores, exam=exam_of(m0=passes), permutations=seed % 20)
    for record in records_in(metrics):
        if isinstance(record, Explained):
            assert set(nulls_in(record)) == set(record.reasons), type(record)
            assert all(record.reasons.values())
    assert Metrics.model_validate_json(metrics.model_dump_json()) == metrics
    sentences = list(findings(glossary, metrics))
    assert sentences
    assert not any(word in sentence for sentence in sentences for word in ("None", "nan", "  ", " ."))


def test_a_member_that_failed_the_exam_stays_out():
    scores = random_scores(GLOSSARY, 8, 3)
    metrics = analyse(scores, exam=exam_of(m0=True, m1=False), permutations=20)
    without, everyone = (analyse(one, permutations=20) for one in (scores.only(models=["m0", "m2"]), scores))
    assert metrics.selection.left_out == ("m1",)
    assert (metrics.ac, metrics.positions, metrics.shuffles) == (
        without.ac,
        without.positions,
        without.shuffles,
    )
    assert (metrics.with_all_members.ac, metrics.with_all_members.temperature) == (
        everyone.ac,
        everyone.temperature,
    )
    assert metrics.with_all_members.largest_move == everyone.without_member["m1"].largest_move > 0
    assert analyse(scores, exam=exam_of(m1=False), all_members=True, permutations=0).ac == everyone.ac


def test_with_no_member_passing_there_is_no_conclusion():
    metrics = analyse(random_scores(GLOSSARY, 8, 2), exam=exam_of(m0=False, m1=False))
    assert (metrics.ac, metrics.lc, *metrics.temperature.values()) == (None,) * 4
    assert "passed the exam" in metrics.reasons["lc"]
    assert metrics.with_all_members.lc > 0
    [sentence] = findings(GLOSSARY, metrics)
    assert "draws no conclusion" in sentence


def test_general_evidence_is_mapped_but_stays_out_of_the_context_tests():
    scores = random_scores(GLOSSARY, 10, 3, density=1, general=[0, 1])
    metrics, specific = (analyse(one, permutations=20) for one in (scores, scores.only(scores.ids[2:])))
    assert metrics.selection.general_only == ("s00", "s01")
    assert metrics.dispersion["C0"].placed == 10
    assert metrics.contrasts[0].shifts == specific.contrasts[0].shifts
    assert metrics.contrasts[0].temperature == specific.contrasts[0].temperature


def with_versions(scores, **same_as):
    studies = [study.model_copy(update={"same_as": same_as.get(study.id)}) for study in scores.studies]
    return replace(scores, studies=tuple(studies))


@pytest.mark.parametrize(
    ("same_as", "exclude", "versions"),
    [
        ({"s00": "s02"}, [], {"s00": "s02"}),
        ({"s00": "s02"}, ["s02"], {}),
        ({"s00": "s01", "s01": "s02"}, [], {"s00": "s02", "s01": "s02"}),
        ({"s00": "s01", "s01": "s02"}, ["s01"], {"s00": "s02"}),
        ({"s00": "s01", "s01": "s00"}, [], {"s01": "s00"}),
        ({"s00": "removed", "s01": "removed"}, [], {"s01": "s00"}),
    ],
)
def test_versions_of_a_study_count_once(same_as, exclude, versions):
    scores = with_versions(random_scores(GLOSSARY, 4, 2), **same_as)
    metrics = analyse(scores, exclude=exclude, permutations=0)
    assert metrics.selection.versions == versions
    assert set(metrics.positions) == set(scores.ids) - set(versions) - set(exclude)


def test_silence_is_told_from_failure():
    values = random_scores(GLOSSARY, 3, 2).values
    values[:2] = np.nan
    scores = scores_of(GLOSSARY, values)
    scores.states[1] = FAILED
    metrics = analyse(scores, permutations=0)
    assert (metrics.selection.silent, metrics.selection.unjudged) == (("s00",), ("s01",))
    assert metrics.members["m0"].failed == 12


def test_a_study_that_addresses_nothing_changes_no_figure():
    values = random_scores(GLOSSARY, 9, 3).values
    values[8] = np.nan
    before, after = (analyse(scores_of(GLOSSARY, table), permutations=30) for table in (values[:8], values))
    for name in ("shuffles", "dispersion", "contrasts"):
        assert getattr(before, name) == getattr(after, name)
    assert after.intervals["lc"].low == pytest.approx(before.intervals["lc"].low)


def test_subsets_equal_maps_of_those_studies_alone():
    scores = random_scores(GLOSSARY, 12, 2, density=1)
    metrics = analyse(scores, permutations=0)
    assert metrics.empirical.temperature == analyse(scores.only(scores.ids[::2]), permutations=0).temperature
    early = analyse(scores.only(scores.ids[:6]), permutations=0)
    assert {id_: cloud.temperature for id_, cloud in metrics.by_year[2005].items()} == early.temperature


def test_the_reference_may_be_chosen():
    scores = random_scores(GLOSSARY, 4, 2)
    apart = analyse(scores, reference="s01", permutations=0).distances
    assert set(apart.to_reference["C0"]) == {"s00", "s02", "s03"}
    with pytest.raises(InputError, match="s01 cannot be the reference"):
        analyse(scores, reference="s01", exclude=["s01"])


@pytest.mark.parametrize("option", [{"permutations": -1}, {"permutations": 10**9}, {"seed": -1}])
def test_bad_options_are_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        analyse(random_scores(GLOSSARY, 4, 2), **option)
