"""The headline figures and each study's position. Nothing here is sampled, so it is quick."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from predcouncil.analysis.arrays import Floats, UndefinedError, defined, mean, number, standard_error
from predcouncil.analysis.consistency import grand_ac, grand_lac, grand_lc, lac_agent, lac_literature
from predcouncil.analysis.scores import Scores, council_means, membership, score_array
from predcouncil.analysis.selection import counted, failed_exam
from predcouncil.analysis.temperature import temperature
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import Literature
from predcouncil.schemas.summary import Consistency, Coordinate, Headline, Positions, Summary

T = TypeVar("T")

NO_MEMBER_PASSED = "No member passed the exam."
NO_SHARED_STUDY = "No two members scored the same hypothesis of the same study."
NO_SHARED_HYPOTHESIS = "No two studies have a score on the same hypothesis."


class Reasons(dict[str, str]):
    """Why a record's figures are null, gathered while the figures are computed."""

    def unless_nan(self, name: str, value: Any, reason: str) -> float | None:
        if (figure := number(value)) is None:
            self[name] = reason
        return figure

    def attempt(self, name: str, compute: Callable[..., T], *arguments: Any) -> T | None:
        try:
            return compute(*arguments)
        except UndefinedError as error:
            self[name] = str(error)
            return None


def summarise(literature: Literature, *, exclude: Collection[str] = (), all_members: bool = False) -> Summary:
    """The figures of the studies and members that count."""
    everything = score_array(literature)
    left_out = () if all_members else failed_exam(everything.models, literature.exam)
    return summary(counted(everything, exclude, left_out))


def summary(scores: Scores) -> Summary:
    return Summary(**dict(headline(scores.means, scores.glossary)), positions=positions(scores))


def headline(means: Floats, glossary: Glossary) -> Headline:
    figures = consistency(means)
    reasons, points = Reasons(figures.reasons), council_means(means)
    temperatures = {
        context: reasons.attempt(f"temperature.{context}", temperature, points[:, c])
        for c, context in enumerate(glossary.context_ids)
    }
    return Headline(**{**dict(figures), "reasons": reasons}, temperature=temperatures)


def consistency(means: Floats) -> Consistency:
    reasons = Reasons()
    members = NO_SHARED_STUDY if means.shape[1] > 1 else "It needs at least two members."
    studies = NO_SHARED_HYPOTHESIS if means.shape[0] > 1 else "It needs at least two studies."
    by_one_member = "No member scored the same hypothesis in two studies."
    return Consistency(
        ac=reasons.unless_nan("ac", grand_ac(means), members),
        lc=reasons.unless_nan("lc", grand_lc(council_means(means)), studies),
        lac_lit=reasons.unless_nan("lac_lit", mean(lac_literature(means)), members),
        lac_agent=reasons.unless_nan("lac_agent", mean(lac_agent(means)), by_one_member),
        lac=reasons.unless_nan("lac", grand_lac(means), members if "lac_lit" in reasons else by_one_member),
        reasons=reasons,
    )


def positions(scores: Scores) -> Positions:
    glossary, sem = scores.glossary, standard_error(scores.means, axis=1)
    factors = defined(scores.values).any(axis=1) @ membership(glossary)
    members = defined(scores.means).sum(axis=1)
    return {
        study: {
            context: {
                hypothesis: Coordinate(
                    value=number(scores.positions[s, c, h]),
                    sem=number(sem[s, c, h]),
                    factors=int(factors[s, c, h]),
                    members=int(members[s, c, h]),
                )
                for h, hypothesis in enumerate(glossary.hypothesis_ids)
            }
            for c, context in enumerate(glossary.context_ids)
        }
        for s, study in enumerate(scores.ids)
    }
