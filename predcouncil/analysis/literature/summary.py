"""The headline metrics and each study's position. Nothing here is resampled, so it is quick."""

from collections.abc import Collection

from predcouncil.analysis.arrays import Floats, defined, mean, number, standard_error
from predcouncil.analysis.literature.consistency import (
    grand_ac,
    grand_lac,
    grand_lc,
    lac_agent,
    lac_literature,
)
from predcouncil.analysis.literature.reasons import (
    NO_SHARED_HYPOTHESIS,
    Reasons,
    why_members_cannot_be_compared,
)
from predcouncil.analysis.literature.scores import Scores, council_means, membership, score_array
from predcouncil.analysis.literature.selection import counted, not_passed
from predcouncil.analysis.literature.temperature import temperature
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import Literature
from predcouncil.schemas.summary import Consistency, Coordinate, Headline, Positions, Summary


def summarise(literature: Literature, *, exclude: Collection[str] = (), all_members: bool = False) -> Summary:
    """The headline metrics of the studies and members that count."""
    everything = score_array(literature)
    left_out = () if all_members else not_passed(everything, literature.exam)
    return summary(counted(everything, exclude, left_out))


def summary(scores: Scores) -> Summary:
    return Summary(**dict(headline(scores.means, scores.glossary)), positions=positions(scores))


def headline(means: Floats, glossary: Glossary) -> Headline:
    metrics = consistency(means)
    reasons, points = Reasons(metrics.reasons), council_means(means)
    temperatures = {
        context: reasons.attempt(f"temperature.{context}", temperature, points[:, c])
        for c, context in enumerate(glossary.context_ids)
    }
    if not means.shape[1]:
        reasons = Reasons(dict.fromkeys(reasons, "There is no member that passed the exam."))
    return Headline(**{**dict(metrics), "reasons": reasons}, temperature=temperatures)


def consistency(means: Floats) -> Consistency:
    reasons, members = Reasons(), why_members_cannot_be_compared(means)
    by_one_member = "No member scored the same hypothesis in two studies."
    return Consistency(
        ac=reasons.unless_nan("ac", grand_ac(means), members),
        lc=reasons.unless_nan("lc", grand_lc(council_means(means)), NO_SHARED_HYPOTHESIS),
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
