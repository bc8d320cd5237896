"""Describe a map's findings and cautions in plain sentences."""

from collections.abc import Iterator

from predcouncil.analysis.literature.effects import holm
from predcouncil.analysis.literature.intervals import FEWEST_STUDIES
from predcouncil.schemas.glossary import Glossary, Hypothesis
from predcouncil.schemas.literature import Literature
from predcouncil.schemas.metrics import Contrast, Effect, Metrics, Shift
from predcouncil.wording import (
    EARLIER_METHOD,
    LEVEL,
    clause,
    counted,
    decimal,
    listing,
    p_value,
    signed,
)

# The first two are Krippendorff's customary thresholds.
_RELIABLE, _TENTATIVE, _SLIGHT = 0.8, 0.667, 0.2
_NAMES = 6


def cautions(literature: Literature, metrics: Metrics) -> Iterator[str]:
    council, chosen = literature.settings.council, metrics.selection
    if literature.settings.scored_by_earlier_method:
        yield EARLIER_METHOD
    if literature.pending:
        yield (
            f"This map is unfinished, with {counted(literature.pending, 'task')} still to do."
            " Run the same command again to finish it."
        )
    for kind, name in literature.edited.items():
        yield f"The {kind} {name} was edited after these scores were made. Run `map` to apply the edit."
    if literature.failures:
        yield f"{counted(len(literature.failures), 'item')} failed. A failure is never counted as a score."
    if partial := [study for study, paper in literature.papers.items() if paper.unread_pages]:
        yield f"Some scanned pages gave no text in {listing(partial, _NAMES)}."
    if council and council.first_pass:
        yield (
            "This is a first-pass council of small models. Use it to find the papers and passages worth"
            " reading, and check the quotes before you rely on a score."
        )
    if council and len({one.protocol for one in council.members if one.name in chosen.members}) > 1:
        yield (
            "The council mixes the rate and deliberate protocols, which scale their scores differently. That"
            " alters AC and temperature, and lowers alpha but not the members' correlation."
        )
    if chosen.left_out:
        yield f"Left out for not passing the exam: {listing(chosen.left_out)}. {_if_included(metrics)}"
    if failed := [name for name in literature.standing.left_out if name not in chosen.left_out]:
        yield f"Counted on request, despite not passing the exam: {listing(failed)}."
    if chosen.repeats:
        repeats = [f"{other} (with {first})" for other, first in chosen.repeats.items()]
        yield f"Members that are one model, or give the same scores, share one vote: {listing(repeats)}."
    mute = [name for name in chosen.members if not metrics.members[name].scored]
    if mute and len(mute) < len(chosen.members):
        yield f"{listing(mute, _NAMES)} gave no score at all."
    if chosen.excluded:
        yield f"Excluded on request: {listing(chosen.excluded, _NAMES)}."
    if chosen.versions:
        versions = [f"{other} (as {kept})" for other, kept in chosen.versions.items()]
        yield f"Other versions of a study are counted once: {listing(versions, _NAMES)}."


def _if_included(metrics: Metrics) -> str:
    other = metrics.with_all_members
    if not other or other.mean_move is None or other.largest_move is None:
        return f"With every member, {_studies(other.scored_studies if other else 0)} would have a score."
    return (
        f"With every member, a study would move by {other.mean_move:.2f} on average and"
        f" {other.largest_move:.2f} at most, and {_studies(other.scored_studies)} would have a score."
    )


def findings(glossary: Glossary, metrics: Metrics) -> Iterator[str]:
    chosen = metrics.selection
    if chosen.left_out and not chosen.members:
        yield (
            "No member passed the exam, so this report draws no conclusion. The members' scores and quotes"
            " are kept, but nothing shows that they tell support from contradiction."
        )
        return
    scored = len(chosen.studies) - len(chosen.silent) - len(chosen.unjudged)
    if scored < len(chosen.studies) or not scored:
        yield " ".join(_coverage(metrics, scored))
    if scored:
        yield from (_support(hypothesis, metrics) for hypothesis in glossary.hypotheses)
        yield " ".join(_agreement(metrics))
        yield from (" ".join(_shifts(contrast, glossary, metrics)) for contrast in metrics.contrasts)
        yield " ".join(_temperature(metrics))
        yield from _outliers(metrics)


def _studies(count: int) -> str:
    return counted(count, "study", "studies")


def _coverage(metrics: Metrics, scored: int) -> Iterator[str]:
    chosen = metrics.selection
    yield f"{scored:,} of {_studies(len(chosen.studies))} {'has' if scored == 1 else 'have'} a score."
    if chosen.silent:
        verb = "addresses" if len(chosen.silent) == 1 else "address"
        yield f"{listing(chosen.silent, _NAMES)} {verb} no factor, which is not evidence against any."
    if chosen.unjudged:
        yield f"Not fully judged: {listing(chosen.unjudged, _NAMES)}."


def _support(hypothesis: Hypothesis, metrics: Metrics) -> str:
    verdicts: dict[str, list[str]] = {}
    for context, means in metrics.means.items():
        found, where = means[hypothesis.id], f"in {context} " if len(metrics.means) > 1 else ""
        if found.value is None:
            verdicts.setdefault("is not addressed", []).append(where.strip())
            continue
        if found.low is None or found.high is None:
            verdict = "has too few studies for a verdict"
        else:
            verdict = "is supported" if found.low > 0 else "is opposed" if found.high < 0 else "is unsettled"
        values = [study[context][hypothesis.id].value or 0 for study in metrics.positions.values()]
        votes = f"{_studies(sum(x > 0 for x in values))} for, {sum(x < 0 for x in values):,} against"
        verdicts.setdefault(verdict, []).append(f"{where}(mean {signed(found.value)}; {votes})")
    clauses = [f"{verdict} {listing(places)}".strip() for verdict, places in verdicts.items()]
    name = hypothesis.name if hypothesis.name == hypothesis.id else f"{hypothesis.name} ({hypothesis.id})"
    return f"{name} {', and '.join(clauses)}."


def _agreement(metrics: Metrics) -> Iterator[str]:
    alpha, r, test = metrics.agreement.alpha, metrics.agreement.correlation, metrics.shuffles["study"]
    if alpha.value is None:
        yield f"Agreement among members cannot be measured: {clause(alpha.reasons['value'])}"
        return
    verdict = _agreement_verdict(metrics)
    bounds = [decimal(bound) for bound in (alpha.low, alpha.high) if bound is not None]
    interval = f" (95% interval {' to '.join(bounds)})" if bounds else f" (on {_studies(alpha.n)} only)"
    correlated = "" if r is None else f", and their mean correlation is {decimal(r)}"
    yield f"{verdict}: Krippendorff's alpha is {decimal(alpha.value)}{interval}{correlated}."
    if (overlap := metrics.agreement.overlap) is not None and overlap < 0.5:
        yield f"Only {overlap:.0%} of the scored factors have a score from more than one member."
    if test.p is not None:
        beyond = "beats" if test.p < LEVEL else "cannot be told from"
        yield (
            f"Their agreement about papers {beyond} chance: AC is {metrics.ac:.3f}, against"
            f" {test.mean:.3f} with the studies shuffled ({p_value(test.p)})."
        )


def _agreement_verdict(metrics: Metrics) -> str:
    """A verdict has to hold for all of alpha's interval, and for the correlation too.

    Alpha is raised by ranking the hypotheses alike in every study, and lowered by a difference of scale.
    """
    alpha, r, p = metrics.agreement.alpha, metrics.agreement.correlation, metrics.shuffles["study"].p
    if alpha.low is not None and alpha.high is not None and r is not None:
        low, high = min(alpha.low, r), max(alpha.high, r)
        if low >= _SLIGHT and p is not None and p < LEVEL:
            if low >= _TENTATIVE:
                return "The members agree well" + " enough for tentative conclusions" * (low < _RELIABLE)
            return f"The members agree {'only' if high < _TENTATIVE else 'at least'} in part"
        if high < _TENTATIVE:
            return f"The members agree {'poorly' if high < _SLIGHT else 'in part at best'}"
    return "How far the members agree is uncertain"


def _strictest_test(shift: Shift) -> Effect:
    """The test that lets both studies and members vary, or with too few members, the one over studies."""
    return shift.by_study if shift.mixed.p is None else shift.mixed


def _adjusted_shifts(contrast: Contrast, metrics: Metrics) -> dict[str, float]:
    """One contrast's p-values, adjusted for the shifts of all."""
    adjusted = holm(
        {
            (each.first, each.second, id_): p
            for each in metrics.contrasts
            for id_, shift in each.shifts.items()
            if (p := _strictest_test(shift).p) is not None
        }
    )
    return {id_: p for (*pair, id_), p in adjusted.items() if pair == [contrast.first, contrast.second]}


def _shifts(contrast: Contrast, glossary: Glossary, metrics: Metrics) -> Iterator[str]:
    tests = {id_: _strictest_test(shift) for id_, shift in contrast.shifts.items()}
    adjusted = _adjusted_shifts(contrast, metrics)
    changes = [
        f"{id_} {'falls' if value < 0 else 'rises'} by {abs(value):.2f} (adjusted {p_value(adjusted[id_])})"
        for id_, test in tests.items()
        if adjusted.get(id_, 1) < LEVEL and (value := test.value)
    ]
    comparable = {factor.hypothesis for factor in glossary.factors if factor.number in contrast.factors}
    unmoved = [
        id_ for id_, test in tests.items() if test.n >= FEWEST_STUDIES and not round(test.value or 0, 9)
    ]
    steady = [id_ for id_ in tests if adjusted.get(id_, 0) >= LEVEL or id_ in unmoved]
    untested = [id_ for id_ in tests if id_ in comparable and id_ not in (*adjusted, *steady)]
    apart = [id_ for id_ in tests if id_ not in comparable]
    parts = [
        changes and f"support for {listing(changes)}",
        steady and f"no change is established for {listing(steady)}",
        untested and f"too few studies tell the two apart to test {listing(untested)}",
        apart and f"no factor of {listing(apart)} applies to both",
    ]
    yield f"From {contrast.first} to {contrast.second}, {'; '.join(part for part in parts if part)}."
    if general := len(metrics.selection.general_only):
        yield f"This leaves out {_studies(general)} whose evidence is about no particular context."


def _temperature(metrics: Metrics) -> Iterator[str]:
    known = {context: value for context, value in metrics.temperature.items() if value is not None}
    if not known:
        reason = max(metrics.dispersion.values(), key=lambda cloud: cloud.placed).reasons["temperature"]
        yield f"Temperature, the spread of the map, is undefined: {clause(reason)}"
        return
    places = [f"{value:#.3g}" + f" in {id_}" * (len(metrics.temperature) > 1) for id_, value in known.items()]
    yield f"Temperature, the spread of the map, is {listing(places)}."
    tested = {n: p for n, each in enumerate(metrics.contrasts) if (p := each.temperature.p) is not None}
    adjusted, label = holm(tested), "adjusted " * (len(tested) > 1)
    for n, contrast in enumerate(metrics.contrasts):
        test, typical = contrast.temperature, contrast.temperature_without_outliers
        if test.ratio is None or test.p is None:
            continue
        power = 1 if test.ratio > 1 else -1
        hot, cold = (contrast.second, contrast.first)[::power]
        times = f"{test.ratio**power:.1f} times that of {cold} ({label}{p_value(adjusted[n])})"
        verdict = "" if adjusted[n] < LEVEL else ", which could be chance"
        basis = f"the {_studies(test.n)} placed in both and the factors that apply to both"
        yield f"On {basis}, that of {hot} is {times}{verdict}."
        if typical.n < test.n and typical.ratio is not None and typical.p is not None:
            yield f"Without outliers the ratio is {typical.ratio**power:.1f} ({p_value(typical.p)})."


def _outliers(metrics: Metrics) -> Iterator[str]:
    apart = metrics.distances
    if apart.fence is None:
        return
    far = [f"{id_} (mean distance {apart.mean[id_]:.2f})" for id_ in apart.outliers]
    verb = "lies" if len(far) == 1 else "lie"
    outliers = f"{listing(far, _NAMES)} {verb} far from the rest" if far else "No study is an outlier"
    pairs = f"The mean distance between two studies (LC) is {metrics.lc:.3f}"
    yield f"{pairs}. {outliers}. Most central: {listing(apart.central)}."


def with_sentences(metrics: Metrics, literature: Literature) -> Metrics:
    """The metrics with their findings and cautions."""
    sentences = {
        "findings": findings(literature.settings.glossary, metrics),
        "cautions": cautions(literature, metrics),
    }
    return metrics.model_copy(update={name: tuple(each) for name, each in sentences.items()})
