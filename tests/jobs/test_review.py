from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import predcouncil as jobs
from predcouncil.errors import InputError
from tests.jobs.commands import predcouncil
from tests.maps import glossary_of, random_scores, scores_of, write_map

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


def worded(glossary, order=range(6), **changes):
    """Each factor has a claim of its own, and takes its number from its place in `order`."""
    factors = [
        glossary.factors[f].model_copy(
            update={"number": place + 1, "claim": f"Claim {f} holds.", "opposite": f"Claim {f} fails."}
            | (changes if f == 0 else {})
        )
        for place, f in enumerate(order)
    ]
    return glossary.model_copy(update={"factors": tuple(factors)})


@pytest.fixture
def filled(tmp_path):
    """A sheet whose expert agrees with the council everywhere."""
    write_map(tmp_path / "first", scores_of(worded(GLOSSARY), SCORES.values))
    jobs.export_review(tmp_path / "first", path := tmp_path / "sheet.xlsx")
    sheet = pd.read_excel(path)
    sheet["score"] = council_means(sheet).astype(object).fillna("not addressed")
    sheet.to_excel(path, index=False)
    return path


@pytest.mark.parametrize("edit", ["renumbered", "poles turned", "contexts swapped", "renamed"])
def test_a_row_follows_its_claim_through_an_edit_of_the_glossary(filled, tmp_path, edit):
    order, (first, second) = [3, 2, 5, 0, 1, 4], GLOSSARY.contexts
    swapped = (second.model_copy(update={"id": "C0"}), first.model_copy(update={"id": "C1"}))
    glossary, values = {
        "renumbered": (worded(GLOSSARY, order), SCORES.values[..., order]),
        "poles turned": (
            worded(GLOSSARY, claim="Claim 0 fails.", opposite="Claim 0 holds."),
            SCORES.values * [-1, 1, 1, 1, 1, 1],
        ),
        "contexts swapped": (
            worded(GLOSSARY).model_copy(update={"contexts": swapped}),
            SCORES.values[:, :, ::-1],
        ),
        "renamed": (worded(GLOSSARY, name="Another name"), SCORES.values),
    }[edit]
    review = jobs.import_review(write_map(tmp_path / "second", scores_of(glossary, values)), filled)
    assert (review.expert_council.pairs, review.expert_council.kappa, review.failures) == (60, 1, ())


def test_rows_about_a_claim_that_was_reworded_are_named_and_left_out(filled, tmp_path):
    out = write_map(tmp_path / "second", scores_of(worded(GLOSSARY, claim="Something else."), SCORES.values))
    rows = pd.read_excel(filled).query("factor == 1").index + 2
    review = jobs.import_review(out, filled)
    assert [each.item for each in review.failures] == [f"{filled}, row {row}" for row in rows]
    assert 0 < review.expert_council.pairs == 60 - len(rows) < 60
    assert "no factor is now worded" in predcouncil("review", "import", out, filled, status=1)


def test_a_sheet_about_other_papers_is_refused(tmp_path):
    for folder, title in (("first", "One paper"), ("second", "Another")):
        studies = tuple(study.model_copy(update={"title": title}) for study in SCORES.studies)
        write_map(tmp_path / folder, replace(SCORES, studies=studies))
    jobs.export_review(tmp_path / "first", path := tmp_path / "sheet.csv")
    pd.read_csv(path).assign(score=1).to_csv(path, index=False)
    assert jobs.import_review(tmp_path / "first", path).expert_council.pairs == 60
    with pytest.raises(InputError, match="is now the paper 'Another'"):
        jobs.import_review(tmp_path / "second", path)


def test_a_model_is_not_compared_with_itself(filled, tmp_path):
    out = write_map(tmp_path / "second", scores_of(worded(GLOSSARY), SCORES.values[:, [0, 0]]))
    review = jobs.import_review(out, filled)
    assert (list(review.by_member), review.council_council.kappa) == (["m0"], None)


@pytest.mark.parametrize("options", [{"cells": 0}, {"cells": -5}, {"seed": -1}])
def test_a_sample_that_cannot_be_drawn_is_refused(folder, tmp_path, options):
    with pytest.raises(InputError, match="or more"):
        jobs.export_review(folder, tmp_path / "sheet.csv", **options)
    assert not (tmp_path / "sheet.csv").exists()
