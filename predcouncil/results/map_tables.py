"""A map's scores and metrics as tidy tables. A value that is undefined is NaN, never 0."""

import numpy as np
import pandas as pd

from predcouncil.analysis.literature.intervals import mean_estimate, resample
from predcouncil.analysis.literature.reasons import NO_SCORE
from predcouncil.analysis.literature.scores import Scores, council_means, in_scope
from predcouncil.report.literature.exports import long_table
from predcouncil.schemas.literature import Literature
from predcouncil.schemas.metrics import Estimate, Metrics

_ESTIMATE = {"mean": "float64", "low": "float64", "high": "float64", "studies": "int64"}


def score_table(literature: Literature, metrics: Metrics) -> pd.DataFrame:
    table, chosen = pd.concat(long_table(literature), ignore_index=True), metrics.selection
    votes = {name: name for name in chosen.members} | chosen.repeats
    counts_as = table["model"].map(votes).astype("str")
    table = table.assign(counted=table["study"].isin(chosen.studies) & counts_as.notna(), counts_as=counts_as)
    return table.astype({name: "str" for name in ("type", "same_as", "same_model") if name in table})


def study_table(scores: Scores, metrics: Metrics) -> pd.DataFrame:
    outliers, distances = set(metrics.distances.outliers), metrics.distances.mean
    rows = []
    for study in scores.studies:
        facts = (
            distances.get(study.id),
            study.id in outliers,
            study.title,
            study.year,
            study.type,
            study.doi,
        )
        rows += [
            (study.id, context, hypothesis, one.value, one.sem, one.factors, one.members, *facts)
            for context, position in metrics.positions[study.id].items()
            for hypothesis, one in position.items()
        ]
    columns = {
        "study": "str", "context": "str", "hypothesis": "str", "score": "float64", "sem": "float64",
        "factors": "int64", "members": "int64", "distance": "float64", "outlier": "bool",
        "title": "str", "year": "Int64", "type": "str", "doi": "str",
    }  # fmt: skip
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def hypothesis_table(scores: Scores, metrics: Metrics) -> pd.DataFrame:
    rows = [
        (context, each.id, each.name, *_estimate(means[each.id]))
        for context, means in metrics.means.items()
        for each in scores.glossary.hypotheses
    ]
    columns = {"context": "str", "hypothesis": "str", "name": "str", **_ESTIMATE}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def claim_table(scores: Scores, metrics: Metrics) -> pd.DataFrame:
    """Each factor is summarised as the report summarises a hypothesis, on the same resamples."""
    glossary, by_study = scores.glossary, council_means(scores.values)
    weights, rows = resample(scores.scored, metrics.seed), []
    for c, f in np.argwhere(in_scope(glossary)):
        factor, values = glossary.factors[f], by_study[:, c, f]
        names = (glossary.context_ids[c], factor.number, factor.hypothesis, factor.name, factor.claim)
        mean = mean_estimate(values, weights, NO_SCORE)
        rows.append((*names, *_estimate(mean), (values > 0).sum(), (values < 0).sum()))
    columns = {
        "context": "str", "factor": "int64", "hypothesis": "str", "name": "str", "claim": "str",
        **_ESTIMATE, "supporting": "int64", "opposing": "int64",
    }  # fmt: skip
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def _estimate(found: Estimate) -> tuple[float | None, ...]:
    return found.value, found.low, found.high, found.n
