"""Agreement of a council's cells with each set's answers. A pair is a study and a factor."""

import numpy as np
import pandas as pd
from agreement.sets import DEVELOPMENT_STUDIES, UNRELATED, published_scores
from sklearn.metrics import f1_score, roc_auc_score

REFUTING_STUDY = "Westerberg&Xiong2025"


def pair_scores(cells: pd.DataFrame, answers: pd.DataFrame) -> pd.Series:
    """For each answer, the mean over members and contexts. It is missing if none of them gave a score."""
    means = cells.groupby(["study", "factor"]).score.mean()
    return pd.Series(
        means.reindex(pd.MultiIndex.from_frame(answers[["study", "factor"]])).array, answers.index
    )


def counted(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells behind a map's figures, which leave out a member that failed the exam."""
    return cells[cells.left_out.ne(True)] if "left_out" in cells else cells


def judges(cells: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {"council": counted(cells), "all members": cells, **dict(list(cells.groupby("model")))}


def expert(cells: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    raters = {name: pair_scores(own, answers) for name, own in judges(cells).items()}
    raters["the paper's council"] = pair_scores(
        published_scores("published-scores/hpc_table_final.csv"), answers
    )
    raters["no reading"] = _usual_scores(answers)
    raters["null: the council, on the wrong study"] = pair_scores(_rotated(counted(cells)), answers)
    subsets = {"all": answers.index, "without W&X": answers.index[answers.study != REFUTING_STUDY]}
    rows = {
        (subset, name): _against_expert(scores[kept], answers.label[kept])
        for subset, kept in subsets.items()
        for name, scores in raters.items()
    }
    return pd.DataFrame(rows).T


def landmarks(cells: pd.DataFrame) -> str:
    refuting = counted(cells[cells.study == REFUTING_STUDY])
    own = refuting.groupby(["context", "hypothesis", "model"]).score.mean()
    position = own.groupby(["context", "hypothesis"]).mean().unstack().round(2)
    unrelated = cells[cells.study.isin(UNRELATED)].score
    scored = f"{unrelated.count()} of {len(unrelated)} cells scored"
    return f"{REFUTING_STUDY}:\n{position}\nUnrelated papers: {scored}."


def fields(cells: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    def measured(scores: pd.Series) -> dict[str, str]:
        hits = {
            "supports": scores > 0,
            "refutes": scores < 0,
            "mixed": scores.notna(),
            "silent": scores.notna(),
        }
        counts = {label: hit[answers.label == label] for label, hit in hits.items()}
        wrong = ((answers.label == "supports") & (scores < 0)) | ((answers.label == "refutes") & (scores > 0))
        return {
            f"{label} {'found' if label in ('supports', 'refutes') else 'scored'}": (
                f"{hit.sum()}/{len(hit)} ({hit.mean():.0%})"
            )
            for label, hit in counts.items()
        } | {"reversed": str(wrong.sum())}

    raters = {name: pair_scores(own, answers) for name, own in judges(cells).items()}
    raters["no reading: all supported"] = pd.Series(1.0, answers.index)
    return pd.DataFrame({name: measured(scores) for name, scores in raters.items()}).T


def abstracts(cells: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Sign AUC ranks by the score, and a pair that is not addressed stands at 0."""
    truth = answers.label.map({"supports": 1, "refutes": -1, "neutral": 0})
    raters = {name: pair_scores(own, answers).fillna(0) for name, own in judges(cells).items()}
    raters["no reading: all supported"] = pd.Series(1.0, answers.index)
    rows = {
        name: {
            "pairs": len(truth),
            "macro F1": f1_score(truth, np.sign(scores), average="macro"),
            "sign AUC": roc_auc_score(truth[truth != 0], scores[truth != 0]),
        }
        for name, scores in raters.items()
    }
    return pd.DataFrame(rows).T


def trials(cells: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """A direction is the better supported effect, or none if both are refuted. No score is always wrong."""

    def directions(own: pd.DataFrame) -> np.ndarray:
        up, down = (pair_scores(own, answers.assign(factor=answers.factor + step)) for step in (0, 1))
        unread, up, down = up.isna() & down.isna(), up.fillna(0), down.fillna(0)
        return np.select([unread, np.maximum(up, down) <= 0, up > down], [2, 0, 1], -1)

    raters = {name: directions(own) for name, own in judges(cells).items()}
    raters["no reading: no difference"] = np.zeros(len(answers), int)
    rows = {
        name: {
            "prompts": len(found),
            "direction F1": f1_score(answers.label, found, labels=[-1, 0, 1], average="macro"),
            "not addressed": (found == 2).sum(),
        }
        for name, found in raters.items()
    }
    return pd.DataFrame(rows).T


def _against_expert(scores: pd.Series, expert: pd.Series) -> dict[str, float]:
    return {
        "r": scores.corr(expert),
        "pairs": (scores.notna() & expert.notna()).sum(),
        "refutations": ((scores < 0) & (expert < 0)).sum(),
        "of": (expert < 0).sum(),
        "false refutations": ((scores < 0) & (expert > 0)).sum(),
        "F1": f1_score(expert.notna(), scores.notna()),
    }


def _usual_scores(answers: pd.DataFrame) -> pd.Series:
    """Each factor that the expert scored in 30% of the other studies gets its mean score there."""
    rows = published_scores("expert-scored/experts.csv").query("model == 'hexp02'")
    table = rows.groupby(["study", "factor"]).score.mean().unstack()
    guesses = {
        study: others.mean().where(others.notna().mean() >= 0.3)
        for study in answers.study.unique()
        for others in [table.drop(study)]
    }
    return pd.Series([guesses[row.study].get(row.factor) for row in answers.itertuples()], dtype=float)


def _rotated(cells: pd.DataFrame) -> pd.DataFrame:
    following = dict(zip(DEVELOPMENT_STUDIES, np.roll(DEVELOPMENT_STUDIES, 1), strict=True))
    return cells.assign(study=cells.study.map(following))
