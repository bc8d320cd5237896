"""Describe the circuits' results in sentences."""

from collections.abc import Iterator, Sequence

from predcouncil.analysis.cerebellum import by_variant, quartiles, top5_of
from predcouncil.report.cerebellum import paper
from predcouncil.schemas.cerebellum import (
    CircuitResults,
    CircuitRun,
    Controls,
    CorpusFacts,
    HeldOut,
    Kernel,
    Quartiles,
    find_probe,
)

_FEW_SENTENCES = 10_000
_MANY_REPEATS = 0.1


def percent(metric: Quartiles | None) -> str:
    if metric is None:
        return "undefined"
    return f"{metric.median:.1%}" + (f" (IQR {metric.lower:.1%} to {metric.upper:.1%})" * (metric.seeds > 1))


def probed(
    runs: Sequence[CircuitRun],
    controls: Controls | None,
    layer: str,
    source: str = "generated",
    kernel: Kernel = "rbf",
    held_out: HeldOut = "sentences and words",
) -> list[Quartiles | None]:
    """Each role's accuracy over these runs, or the controls' for a layer that is the same in all."""
    holders = [run.probes for run in runs if any(each.layer == layer for each in run.probes.get(source, ()))]
    holders = holders or ([controls.probes] if controls else [])
    found = [find_probe(probes, layer, source, kernel, held_out) for probes in holders]
    return [quartiles(getattr(each, role) for each in found) for role in paper.ROLES]


def findings(results: CircuitResults) -> Iterator[str]:
    if not results.runs:
        return
    (first, runs), *others = by_variant(results.runs).items()
    metrics = results.summary[first]
    books = f" In whole held-out books it is {percent(metrics['top5_books'])}." * bool(metrics["top5_books"])
    yield (
        f"The {first} circuit has the next word in its top 5 for {percent(metrics['top5'])} of held-out words"
        f"{_papers(first)}, and for {percent(metrics['top5_blocked'])} with its feedback blocked.{books}"
    )
    if results.controls:
        counted = [f"{name} {top5_of(each):.1%}" for name, each in results.controls.scores.items()]
        yield f"The n-gram baselines score: {', '.join(counted)}."
    if others:
        rest = [f"{name} {percent(results.summary[name]['top5'])}{_papers(name)}" for name, _ in others]
        yield f"The other variants: {', '.join(rest)}."
    for source, what in (("generated", "short generated sentences"), ("treebank", "the treebank")):
        if source in runs[0].probes:
            purkinje, untrained, position = (
                _three(probed(runs, results.controls, layer, source))
                for layer in ("Purkinje cells", "untrained circuit", "position only")
            )
            yield (
                f"In {what}, a probe reads subject, verb and object from its Purkinje cells at {purkinje},"
                f" for sentences and words that the probe never saw. An untrained circuit gives {untrained},"
                f" and position alone {position}. Chance is 50%."
            )


def _papers(variant: str) -> str:
    return f" (the paper: {paper.HEADLINES[variant]['top5']:.1%})" if variant in paper.HEADLINES else ""


def _three(metrics: Sequence[Quartiles | None]) -> str:
    subject, verb, object_ = (f"{each.median:.1%}" if each else "undefined" for each in metrics)
    return f"{subject}, {verb} and {object_}"


def cautions(corpus: CorpusFacts, controls: Controls | None, copies: int) -> Iterator[str]:
    if copies:
        yield f"Files left out as copies of others: {copies}."
    if corpus.training_sentences < _FEW_SENTENCES:
        yield (
            f"There are {corpus.training_sentences:,} training sentences and the paper had about 70,000, so"
            " these results are not a test of the paper's."
        )
    if controls and controls.repeated > _MANY_REPEATS:
        yield (
            f"{controls.repeated:.0%} of the held-out words are in sentences that training also has, so top-5"
            " partly measures memory."
        )
    if controls and "generated" not in controls.probes:
        yield (
            "The vocabulary has too few common English words to generate probe sentences, so `svo` is"
            " undefined. For another language, give a --treebank."
        )
