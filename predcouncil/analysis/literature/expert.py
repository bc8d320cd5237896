"""Draw a blind sample of cells for an expert, and measure agreement. A missing score is *not addressed*."""

from itertools import combinations

import numpy as np
import pandas as pd

from predcouncil.schemas.cells import CELL
from predcouncil.schemas.review import RaterAgreement


def stratified_sample(cells: pd.DataFrame, size: int, seed: int) -> pd.DataFrame:
    """Cells drawn evenly from the council's verdicts, and within each from its hypotheses and contexts.

    Most cells are not addressed, so a plain sample would test little else. The order gives nothing away.
    """
    council = cells.groupby([*CELL, "hypothesis"], as_index=False)["score"].mean()
    drawn = council.assign(verdict=verdicts(council["score"])).sample(frac=1, random_state=seed)
    for strata in (["verdict", "hypothesis", "context"], ["verdict"]):
        drawn = drawn.iloc[drawn.groupby(strata).cumcount().argsort(kind="stable")]
    return drawn.head(size).sort_values(["study", "factor", "context"])[CELL]


def verdicts(scores: pd.Series) -> pd.Series:
    return np.sign(scores).map({1: "for", -1: "against", 0: "neutral"}).fillna("not addressed")


def rater_agreement(pairs: pd.DataFrame) -> RaterAgreement:
    """Agreement between the columns `first` and `second`."""
    from sklearn.metrics import cohen_kappa_score

    first, second = verdicts(pairs["first"]), verdicts(pairs["second"])
    squares = ((pairs["first"] - pairs["second"]) ** 2).dropna()
    return RaterAgreement(
        pairs=len(pairs),
        same_verdict=(first == second).mean() if len(pairs) else None,
        kappa=cohen_kappa_score(first, second) if len({*first, *second}) > 1 else None,
        scored_pairs=len(squares),
        msd=squares.mean() if len(squares) else None,
    )


def paired(first: pd.Series, second: pd.Series) -> pd.DataFrame:
    """The cells that both raters judged."""
    return pd.concat({"first": first, "second": second}, axis=1, join="inner")


def all_rater_pairs(raters: list[pd.Series]) -> pd.DataFrame:
    pairs = [paired(*pair) for pair in combinations(raters, 2)]
    return pd.concat(pairs) if pairs else pd.DataFrame({"first": [], "second": []}, dtype=float)
