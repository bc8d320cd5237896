import numpy as np
import pandas as pd
import pytest

import predcouncil as jobs
from predcouncil.errors import InputError
from tests.jobs.commands import predcouncil
from tests.maps import glossary_of, random_scores, write_map

GLOSSARY = glossary_of(hypotheses=3, contexts=2)
SCORES = random_scores(GLOSSARY, studies=20, models=3, density=0.2)


@pytest.fixture
def folder(tmp_path):
    write_map(tmp_path / "map", SCORES)
    return tmp_path / "map"


def council_means(sheet):
    values = [
        SCORES.values[int(row.study[1:]), :, int(row.context[1:]), row.factor - 1]
        for row in sheet.itertuples()
    ]
    return pd.DataFrame(values).mean(axis=1)


def test_the_sample_is_blind_even_over_verdicts_and_never_overwrites(folder, tmp_path):
    assert jobs.export_review(folder, tmp_path / "sheet.xlsx", cells=30) == 30
    sheet = pd.read_excel(tmp_path / "sheet.xlsx")
    assert sheet["score"].isna().all()
    assert "speaks of" not in sheet.to_csv()
    assert np.sign(council_means(sheet)).value_counts(dropna=False).tolist() == [10, 10, 10]
    with pytest.raises(InputError, match="exists"):
        jobs.export_review(folder, tmp_path / "sheet.xlsx")


def test_an_expert_who_differs_once_is_told_where(folder, tmp_path):
    predcouncil("review", "export", folder, tmp_path / "sheet.csv", "--cells", 30)
    sheet = pd.read_csv(tmp_path / "sheet.csv")
    expert = council_means(sheet).round(9)
    flipped = expert.idxmax()
    expert[flipped] = -1
    sheet["score"] = expert.astype(object).fillna("Not addressed")
    sheet.loc[expert.idxmin() if expert.idxmin() != flipped else 0, "score"] = ""
    sheet.to_csv(tmp_path / "sheet.csv", sep=";", index=False)
    review = jobs.import_review(folder, tmp_path / "sheet.csv")
    assert (review.expert_council.pairs, review.council_council.pairs) == (29, 29 * 3)
    assert review.expert_council.same_verdict == pytest.approx(28 / 29)
    [widest] = review.disagreements
    assert (widest.study, widest.factor, widest.expert) == (
        sheet["study"][flipped],
        sheet["factor"][flipped],
        -1,
    )
    assert widest.quote in predcouncil("review", "import", folder, tmp_path / "sheet.csv")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("s00,C0,1,", "no score yet"),
        ("s00,C0,1,5", "row 2, score: 5 is outside"),
        ("s00,C0,1,yes", "row 2, score: 'yes' is not a number"),
        ("s99,C0,1,1", "row 2: the map has no cell"),
        ("s00,C0,1,1\ns00,C0,1,0", "row 3: an earlier row"),
    ],
)
def test_a_bad_sheet_names_its_row(folder, tmp_path, rows, message):
    (tmp_path / "sheet.csv").write_text(f"study,context,factor,score\n{rows}\n")
    with pytest.raises(InputError, match=message):
        jobs.import_review(folder, tmp_path / "sheet.csv")
