"""The findings, the cautions and the methods."""

import numpy as np
import pandas as pd
import pytest

from predcouncil.analysis.literature.intervals import resample
from predcouncil.analysis.literature.metrics import _agreement, analyse
from predcouncil.analysis.literature.shuffles import shuffle_test
from predcouncil.api.reporting import report_map
from predcouncil.errors import InputError
from predcouncil.report.literature.findings import findings
from predcouncil.schemas.calibration import LabelScaling
from predcouncil.schemas.council import Council, Member
from predcouncil.store.database import Fault, open_store
from predcouncil.store.studies import SCORE, WHOLE_PAPER
from tests.maps import exam_of, glossary_of, random_scores, scores_of, write_map

GLOSSARY = glossary_of(3, 2)


def test_the_findings_say_what_was_planted():
    rng = np.random.default_rng(0)
    stance = np.array([[0.5, -0.5, 0], [0.1, -0.5, 0]]) + rng.normal(0, [[0.04], [0.12]], (24, 1, 2, 3))
    stance[..., 2] *= np.sign(stance[..., 2]) * np.resize([1, -1], (24, 1, 1))
    stance[5, ..., 1] = 0.9
    values = np.tile(stance, 2) + rng.normal(0, 0.02, (24, 3, 2, 6))
    values[23] = np.nan
    text = " ".join(findings(GLOSSARY, analyse(scores_of(GLOSSARY, values), permutations=99)))
    for expected in (
        "23 of 24 studies have a score. s23 addresses no factor",
        "Idea 0 (H0) is supported in C0",
        "Idea 1 (H1) is opposed in C0",
        "1 study for, 22 against",
        "Idea 2 (H2) is unsettled in C0",
        "The members agree well",
        "beats chance",
        "support for H0 falls by 0.4",
        "no change is established for H1 and H2",
        "that of C1 is",
        "s05 (mean distance",
    ):
        assert expected in text


def test_a_high_alpha_on_few_studies_is_called_uncertain():
    metrics = analyse(random_scores(GLOSSARY, 3, 2, density=1, signal=0.8))
    assert metrics.agreement.alpha.value > 0.8
    assert "How far the members agree is uncertain" in " ".join(findings(GLOSSARY, metrics))


def test_few_studies_get_no_verdict():
    text = " ".join(findings(GLOSSARY, analyse(scores_of(GLOSSARY, np.full((2, 1, 2, 6), 0.9)))))
    assert "too few studies for a verdict" in text
    assert "supported" not in text


def test_the_report_owns_up_to_how_the_map_was_made(tmp_path):
    members = [
        Member(name="m0", model="org/small", revision="abc123", note="A small judge."),
        Member(
            name="m1", model="big", engine="server", url="http://127.0.0.1/key-in-url", protocol="deliberate"
        ),
        Member(name="m2", model="org/tiny", head="tiny-head"),
    ]
    write_map(
        tmp_path,
        random_scores(GLOSSARY, 6, 3),
        council=Council(first_pass=True, members=members, vision={"model": "org/eye"}),
        exam=exam_of(m0=True, m2=False),
        rules=("Silence is not contradiction.",),
        prompts={"rate": "Does {paper} support it?"},
        versions={"torch": "9.9"},
        scalings={"m0": LabelScaling(temperature=2.5, biases=(-1, 0.25, 0, 0.75))},
    )
    with open_store(tmp_path, write=True) as store:
        store.set_slots("s00", SCORE, {("m0", WHOLE_PAPER): "broken", ("m1", WHOLE_PAPER): "to do"})
        store.save("broken", Fault("The model ran out of memory.", lasting=False))
    cautions = " ".join(report_map(tmp_path, exclude=["s01"], permutations=9).cautions)
    for expected in (
        "unfinished",
        "1 item failed",
        "first-pass",
        "mixes",
        "exam: m2",
        "would move",
        "request: s01",
    ):
        assert expected in cautions
    page = (tmp_path / "report.html").read_text()
    for expected in (
        "abc123",
        "A small judge.",
        "Silence is not",
        "Does {paper}",
        "torch 9.9",
        "m2 answered through the trained head tiny-head",
        "temperature of 2.50",
        "yes -1.00, no +0.25",
        "only the figures that were shown to a judge",
        "out of memory",
    ):
        assert expected in page
    assert "key-in-url" not in page
    cells, table = pd.read_csv(tmp_path / "scores.csv"), pd.read_csv(tmp_path / "table.csv")
    assert "m2" in set(cells["model"]) & set(table["agent_"])
    assert "s01" in set(cells["study"]) & set(table["study_name"])
    assert set(cells.query("study == 's00'")["status"]) == {"failed"}


def test_a_plain_map_has_no_cautions(tmp_path):
    assert report_map(write_map(tmp_path, random_scores(GLOSSARY, 3, 2)), permutations=0).cautions == ()
    with pytest.raises(InputError, match="No study 's0'"):
        report_map(tmp_path, exclude=["s0"])


def agreement(values, permutations=99):
    metrics = analyse(scores_of(GLOSSARY, values), permutations=permutations)
    return metrics, " ".join(findings(GLOSSARY, metrics))


@pytest.mark.parametrize("studies", [3, 4, 6, 20])
def test_members_who_only_rank_the_hypotheses_alike_are_not_said_to_agree(studies):
    own = np.random.default_rng(0).normal(0, 0.03, (studies, 1, 2, 6)) * np.array([1, -1])[:, None, None]
    metrics, text = agreement(np.tile([0.8, -0.8, 0], 2) + own)
    assert metrics.agreement.alpha.value > 0.95
    assert "How far the members agree is uncertain" in text
    assert ("correlation is −1.00" in text) == (studies > 4)


def test_independent_members_are_seldom_said_to_agree_at_all():
    rng, template = np.random.default_rng(0), agreement(random_scores(GLOSSARY, 6, 2).values)[0]
    said = []
    for _ in range(200):
        scores = scores_of(GLOSSARY, np.tile([0.5, -0.5, 0], 2) + rng.normal(0, 0.15, (6, 2, 2, 6)))
        figures = {
            "agreement": _agreement(scores, resample(scores.scored, 0)),
            "shuffles": {"study": shuffle_test(scores, "study", 99, 0)},
        }
        text = " ".join(findings(GLOSSARY, template.model_copy(update=figures)))
        said.append("is uncertain" not in text and "at best" not in text and "poorly" not in text)
    assert np.mean(said) <= 0.05


def test_a_member_that_only_scores_on_a_smaller_scale_is_not_said_to_disagree():
    stance = np.random.default_rng(0).uniform(0.4, 1, (30, 1, 2, 6))
    metrics, text = agreement(stance * np.array([1, 0.2])[:, None, None])
    assert metrics.agreement.alpha.high < 0
    assert "How far the members agree is uncertain" in text
