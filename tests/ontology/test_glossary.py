from pathlib import Path

import pandas as pd
import pytest
import yaml

from predcouncil.councils import load_council
from predcouncil.errors import InputError
from predcouncil.ontology import load_glossary
from predcouncil.ontology.exam import exam_for, load_cases

REEF = Path(__file__).parents[2] / "examples/reef/reef.csv"
HEADER = "number,name,hypothesis,claim,opposite,contexts,evidence\n"


def test_hpc_36_has_the_papers_shape(hpc):
    assert [factor.number for factor in hpc.factors] == list(range(1, 37))
    assert [factor.hypothesis for factor in hpc.factors] == ["H1"] * 12 + ["H2"] * 12 + ["H3"] * 12
    assert [factor.number for factor in hpc.factors if hpc.scope(factor) == ("LO",)] == [4, 5]
    assert sum(len(hpc.scope(factor)) for factor in hpc.factors) == 70
    qualitative = [factor.number for factor in hpc.factors if factor.evidence == "qualitative"]
    assert qualitative == [9, 10, 23, 25, 26, 30, 31, 32, 34, 35, 36]


def test_a_spreadsheet_needs_no_contexts_and_reads_alike_in_any_form(tmp_path):
    glossary = load_glossary(REEF)
    assert (glossary.context_ids, glossary.hypothesis_ids) == (("all",), ("Warming", "Recovery"))
    table = pd.read_csv(REEF).rename(columns=str.title)
    table.to_excel(tmp_path / "reef.xlsx", index=False, startrow=2)
    table.to_csv(tmp_path / "reef.csv", index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n")
    assert load_glossary(tmp_path / "reef.xlsx") == load_glossary(tmp_path / "reef.csv") == glossary


def test_a_spreadsheet_names_its_contexts_in_its_rows(tmp_path):
    (tmp_path / "g.csv").write_text(
        HEADER + "1,A,H,Up.,Down.,mice + rats,\n2,B,h,In.,Out.,Rats,\n3,C,H,On.,Off.,,\n"
    )
    glossary = load_glossary(tmp_path / "g.csv")
    assert [glossary.scope(factor) for factor in glossary.factors] == [
        ("mice", "rats"),
        ("rats",),
        ("mice", "rats"),
    ]
    assert glossary.hypothesis_ids == ("H",)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,B,H,,Out.,,", "row 3: claim: Field required"),
        ("two,B,H,In.,Out.,,", "row 3: number"),
        ("1,B,H,In.,Out.,,", "row 3, number: row 2 has it too"),
        ("2,B,H,In.,in.,,", "row 3: opposite: it repeats the claim"),
        ("2,B,H,In.,Out.,,numeric", "row 3: evidence"),
    ],
)
def test_a_spreadsheets_error_names_the_row_and_field(tmp_path, row, message):
    (tmp_path / "g.csv").write_text(f"{HEADER}1,A,H,Up.,Down.,,\n{row}\n")
    with pytest.raises(InputError, match=message):
        load_glossary(tmp_path / "g.csv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"oposite": "x"}, r"factors, entry 3, oposite: unknown key \(did you mean 'opposite'"),
        ({"hypothesis": "H9"}, "factor 3 .*hypothesis: 'H9' is not one of H1, H2, H3"),
        ({"contexts": ["XO"]}, "factor 3 .*contexts: 'XO'"),
        ({"number": 1}, "factor number 1 is used 2 times"),
    ],
)
def test_a_yaml_error_names_the_entry_and_field(tmp_path, hpc, change, message):
    content = hpc.model_dump(mode="json")
    content["factors"][2] |= change
    (tmp_path / "g.yaml").write_text(yaml.safe_dump(content))
    with pytest.raises(InputError, match=message):
        load_glossary(tmp_path / "g.yaml")


def test_a_key_given_twice_is_an_error(tmp_path):
    (tmp_path / "c.yaml").write_text("members:\n- {name: a, model: x}\nmembers:\n- {name: b, model: y}\n")
    with pytest.raises(InputError, match="members"):
        load_council(tmp_path / "c.yaml")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="one of hpc-36"):
        load_glossary("hpc36")


def test_a_glossary_takes_the_exam_beside_it_or_else_the_built_in_one(tmp_path):
    assert exam_for(REEF) == exam_for()
    assert {case.label for case in exam_for().cases} == {"supports", "refutes", "neutral"}
    (tmp_path / "reef.csv").write_bytes(REEF.read_bytes())
    (tmp_path / "reef.exam.csv").write_text("Factor,Evidence,Label\n2,Depth gave no shelter.,Refutes\n")
    [case] = exam_for(tmp_path / "reef.csv").cases
    assert (case.claim, case.label) == ("Deep reefs bleach less than shallow reefs.", "refutes")


def test_a_bad_label_names_its_row(tmp_path):
    (tmp_path / "l.csv").write_text("claim,evidence,label\nA.,B.,Supports\nA.,C.,maybe\n")
    with pytest.raises(InputError, match=r"row 3: label: .*'maybe'"):
        load_cases(tmp_path / "l.csv")
