import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from predcouncil.api.importing import import_scores
from predcouncil.api.inspection import explain
from predcouncil.api.reporting import report_map
from predcouncil.errors import InputError
from predcouncil.files.tables import write_table
from predcouncil.pipelines.literature.publish import snapshot
from predcouncil.store.database import open_store
from predcouncil.store.literature import load_literature
from predcouncil.store.studies import remove_study
from tests.maps import glossary_of, random_scores, write_map

WIDE = "study_name,agent_,year_,LO-H1-avg,LO-F01,LO-F04,GO-F04,GO-F13\n"
LONG = "study,model,context,factor,status,score\n"


@pytest.fixture
def run(tmp_path):
    def import_text(text, **options):
        (tmp_path / "in.csv").write_text(text)
        return import_scores(tmp_path / "in.csv", tmp_path / "out", permutations=0, **options)

    return import_text


def held(folder):
    with open_store(folder) as store:
        return load_literature(store)


def scores_in(folder):
    cells = held(folder).cells.dropna(subset="score")
    return cells.set_index(["study", "model", "context", "factor"])["score"].to_dict()


def test_the_wide_table(run, tmp_path):
    result = run(WIDE + "A,m,2017.0,0.9,0.5,0,0.3,-1\nB,m,,0.0,,,,\n")
    assert (result.rows, result.empty_rows, result.scores, result.out_of_scope) == (2, 1, 3, 1)
    assert "1 row was empty, and 1 score was out of scope" in result.message
    assert scores_in(tmp_path / "out") == {
        ("A", "m", "LO", 1): 0.5,
        ("A", "m", "LO", 4): 0,
        ("A", "m", "GO", 13): -1,
    }
    assert [study.year for study in held(tmp_path / "out").studies] == [2017, None]
    assert result.metrics.positions["A"]["LO"]["H1"].value == 0.25
    assert result.metrics.positions["B"]["LO"]["H1"].value is None


def test_explain_tells_a_failed_cell_from_one_that_is_not_addressed(run, tmp_path):
    run(LONG + "A,m,LO,1,scored,0.1\nA,m,LO,2,not_addressed,\nA,m,GO,2,failed,\n")
    [opinion] = explain(tmp_path / "out", "A", 2).opinions
    assert [(cell.context, cell.score) for cell in opinion.cells] == [("LO", None)]
    assert opinion.trouble == "failed: GO"


def test_the_long_table_names_factors_in_several_ways(run, tmp_path):
    run(
        LONG
        + "A,m,lo,F01,,0.1\nA,m,Local oddball,2,,0.2\nA,m,GO,omission response,Scored,0.3\nA,m,GO,3,failed,\n"
    )
    assert scores_in(tmp_path / "out") == {
        ("A", "m", "LO", 1): 0.1,
        ("A", "m", "LO", 2): 0.2,
        ("A", "m", "GO", 12): 0.3,
    }
    assert list(held(tmp_path / "out").cells["status"]) == ["scored"] * 3 + ["failed"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE + "A,m,,,0.5,,,\n\nB,m,,,,1.5,,\n", r"row 4: LO-F04 of B by m is 1.5, outside \[-1, 1\]"),
        (
            WIDE + "A,m,,,0.5,,,\nA,m,,,0.6,,,\n",
            "row 3: LO-F01 of A by m is 0.6, which conflicts with 0.5 in .*row 2",
        ),
        (WIDE + "A,m,,,high,,,\n", "row 2, lo_f01: 'high' is not a number"),
        (WIDE + ",m,,,0.5,,,\n", "row 2: the study has no name"),
        (WIDE + "A,m,,,0.5,,,\nB,M,,,0.5,,,\n", "row 3: the model 'M' is also spelled 'm'"),
        (WIDE, "no rows"),
        ("study,model,LO-F01,LO-F37\nA,m,0.1,\nB,m,,0.2\n", "row 3, column LO_F37: unknown factor"),
        ("study,model,XO-F01\nA,m,0.1\n", "unknown context 'xo'"),
        ("study,model,H1\nA,m,0.1\n", "a column per factor, such as LO-F01"),
        (
            LONG + "A,m,LO,1,,0.1\nA,m,LO,Omision Response,,0.1\n",
            "row 3: unknown factor .* Expected omission_response",
        ),
        (LONG + "A,m,LO,37,,0.1\n", "row 2: unknown factor '37'"),
        (LONG + "A,m,LO,-1,,0.1\n", "row 2: unknown factor '-1'"),
        (LONG + "A,m,LO,1,failed,0.1\n", "row 2: the status is failed"),
        (LONG + "A,m,LO,1,scored,\n", "row 2: the status is scored"),
        (LONG + "A,m,GO,4,scored,0.2\n", "none of its cells is in scope"),
        ("study,model,factor,score\nA,m,1,0.1\n", "no column context"),
    ],
)
def test_a_bad_table_names_the_row_and_writes_nothing(run, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        run(text)
    assert not (tmp_path / "out").exists()


def test_an_identical_duplicate_counts_once(run):
    assert run(WIDE + "A,m,,,0.5,,,\nA,m,,,0.50,,,\n").scores == 1


def test_a_second_import_adds_and_never_overwrites(run, tmp_path):
    out = tmp_path / "out"
    run(WIDE + "A,m,2017,,0.5,,,\n")
    run("study,model,context,factor,score,quote\nA,m,LO,1,0.5,Words.\nA,m,LO,4,0.1,\nB,n,GO,2,-0.2,\n")
    run(WIDE + "A,m,,,0.5,,,\n")
    expected = {("A", "m", "LO", 1): 0.5, ("A", "m", "LO", 4): 0.1, ("B", "n", "GO", 2): -0.2}
    assert scores_in(out) == expected
    assert (list(held(out).cells["quote"].dropna()), held(out).studies[0].year) == (["Words."], 2017)
    page = (out / "report.html").read_bytes()
    with pytest.raises(InputError, match=r"row 3: LO-F01 of A by m conflicts with the 0\.5"):
        run(WIDE + "C,m,,,0.1,,,\nA,m,,,0.6,,,\n")
    assert (scores_in(out), (out / "report.html").read_bytes()) == (expected, page)
    with open_store(out, write=True) as store:
        remove_study(store, "A")
    assert run(WIDE + "A,m,,,0.6,,,\n").metrics.positions["A"]["LO"]["H1"].value == 0.6


def test_the_last_study_may_be_removed(run, tmp_path):
    run(WIDE + "A,m,,,0.5,,,\n")
    with open_store(tmp_path / "out", write=True) as store:
        remove_study(store, "A")
    assert report_map(tmp_path / "out").positions == {}


def test_a_councils_map_and_another_glossary_are_refused(run, tmp_path, hpc):
    run(WIDE + "A,m,,,0.5,,,\n")
    (tmp_path / "own.yaml").write_text(glossary_of(1, 0).model_dump_json())
    with pytest.raises(InputError, match="another glossary"):
        run("study,model,F01\nA,m,0.1\n", ontology=tmp_path / "own.yaml")
    write_map(tmp_path / "council", random_scores(hpc, 1, 1))
    (tmp_path / "in.csv").write_text(WIDE + "A,m,,,0.5,,,\n")
    with pytest.raises(InputError, match="council's map"):
        import_scores(tmp_path / "in.csv", tmp_path / "council")


@pytest.mark.parametrize("shape", [(3, 2), (1, 0)])
def test_our_own_tables_come_back(tmp_path, shape):
    glossary, first = glossary_of(*shape), tmp_path / "first"
    (tmp_path / "own.yaml").write_text(glossary.model_dump_json())
    before = report_map(write_map(first, random_scores(glossary, 6, 2, general=[1])), permutations=20)
    with open_store(first) as store:
        assert snapshot(store).positions == before.positions
    write_table(pd.read_csv(first / "scores.csv"), first / "scores.xlsx")
    for name in ("scores.csv", "scores.xlsx", "table.csv"):
        after = import_scores(
            first / name, tmp_path / name, ontology=tmp_path / "own.yaml", permutations=20
        ).metrics
        assert (after.positions, after.shuffles) == (before.positions, before.shuffles)
        if name != "table.csv":
            assert after == before
            assert (tmp_path / name / "scores.csv").read_text() == (first / "scores.csv").read_text()


def evaluation(folder, name, lo, **fields):
    folder.mkdir(exist_ok=True)
    content = {"lo_evaluations": lo, "go_evaluations": {"Habituation to Sequence": 0.2}, **fields}
    (folder / name).write_text(json.dumps(content), encoding="utf-8-sig")


def test_a_folder_of_evaluations(tmp_path):
    folder, lo = tmp_path / "json", {"Omission Response": 0.4, "Inhibition (GABA)": None}
    said = {
        "first_author": "Some One",
        "publication_year": "2020",
        "study_type": "Empirical",
        "agent_name": "Judge",
    }
    evaluation(folder, "A&B2020_gemma-4_HPC_run1.json", lo, **said, reasoning_log_text="Because.")
    evaluation(folder, "A&B2020_my_model.json", lo, agent_name="my_model")
    evaluation(folder, "eval_001.json", {"Omission Response": "0.4", "F01": "null"}, **said)
    evaluation(folder, "Other2001_x.json", {"Omission Response": None}, study_name="Given", model="named")
    result = import_scores(folder, tmp_path / "out", permutations=0)
    assert (result.rows, result.scores, result.out_of_scope) == (4, 3, 4)
    pairs = [("A&B2020", "gemma-4"), ("A&B2020", "my_model"), ("Some One2020", "Judge")]
    assert scores_in(tmp_path / "out") == {(*pair, "LO", 12): 0.4 for pair in pairs}
    literature = held(tmp_path / "out")
    assert literature.reasoning == {pairs[0]: "Because."}
    assert [(one.id, one.year, one.type) for one in literature.studies[:2]] == [
        ("A&B2020", 2020, "empirical"),
        ("Given", None, None),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "B2020_m.json",
            '{"lo_evaluations": {"Telepathy": 1}}',
            "B2020_m.json, lo_evaluations: unknown factor",
        ),
        (
            "B2020_m.json",
            '{"lo_evaluations": {"F01": -2}}',
            "B2020_m.json: LO-F01 of B2020 by m is -2, outside",
        ),
        ("B2020_m.json", '{"lo_evaluations": {"F01": true}}', "neither a number nor null"),
        ("B2020_m.json", '{"lo_evaluations": {"F01": 0.1, "F01": 0.2}}', "given twice"),
        ("B2020_m.json", '{"lo_evaluations": {"F01": 0.1', "cannot be read as JSON"),
        ("B2020_m.json", "[]", "not an evaluation"),
        (
            "A2020_m_run2.json",
            '{"lo_evaluations": {"F01": 0.2}}',
            "run2.json: .* conflicts with 0.1 in .*A2020_m.json",
        ),
        ("unnamed.json", '{"lo_evaluations": {"F01": 0.1}}', "does not say which study"),
    ],
)
def test_a_bad_evaluation_names_its_file(tmp_path, name, content, message):
    evaluation(tmp_path / "json", "A2020_m.json", {"F01": 0.1})
    (tmp_path / "json" / name).write_text(content)
    with pytest.raises(InputError, match=message):
        import_scores(tmp_path / "json", tmp_path / "out")


def test_reporting_loads_no_heavy_library(run, tmp_path):
    run(WIDE + "A,m,,,0.5,,,\n")
    script = (
        "import sys; from predcouncil import report_map; report_map(sys.argv[1]);"
        "print({'ray', 'torch', 'plotly', 'sklearn', 'statsmodels', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "out"], text=True) == "set()\n"


def test_a_map_is_the_same_however_many_studies_are_held_at_once(tmp_path, monkeypatch, hpc):
    made = write_map(tmp_path / "made", random_scores(hpc, 7, 2, density=0.2))
    report_map(made, permutations=0)
    import_scores(made / "scores.csv", tmp_path / "whole", permutations=0)
    for module in ("schemas.cells", "store.literature"):
        monkeypatch.setattr(f"predcouncil.{module}.STUDIES_AT_ONCE", 2)
    import_scores(made / "scores.csv", tmp_path / "parts", permutations=0)
    report_map(shutil.copytree(made, tmp_path / "again"), permutations=0)
    for one, other in (("whole", "parts"), ("made", "again")):
        for name in ("scores.csv", "metrics.json", "report.html"):
            assert (tmp_path / one / name).read_bytes() == (tmp_path / other / name).read_bytes()
    cells = pd.read_csv(made / "scores.csv").dropna(subset="score")
    clash = cells.tail(1).assign(score=cells["score"].iloc[-1] / 2)
    pd.concat([cells.head(1).assign(model="new"), clash, cells[:-1]]).to_csv(tmp_path / "late.csv")
    with pytest.raises(InputError, match="conflicts"):
        import_scores(tmp_path / "late.csv", tmp_path / "parts")
    assert "new" not in set(held(tmp_path / "parts").cells["model"])
