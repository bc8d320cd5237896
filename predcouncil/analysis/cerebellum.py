"""Summarise a cerebellar circuit's metrics over seeds by medians and quartiles, as the paper does."""

from collections.abc import Callable, Iterable, Sequence

from predcouncil.analysis.seeds import over_seeds
from predcouncil.schemas.cerebellum import CircuitRun, Quartiles, Scores


def top5_of(scores: Scores, test: str = "sentences", kind: str = "all") -> float | None:
    return scores[test][kind].top5 if test in scores else None


_HEADLINES: dict[str, Callable[[CircuitRun], float | None]] = {
    "top5": lambda run: run.top5,
    "top5_blocked": lambda run: run.top5_blocked,
    "top5_books": lambda run: top5_of(run.scores, "books"),
    "top5_treebank": lambda run: top5_of(run.scores, "treebank"),
    "top5_all_modules": lambda run: run.top5_all_modules,
    "subject": lambda run: run.svo.subject,
    "verb": lambda run: run.svo.verb,
    "object": lambda run: run.svo.object,
}


def quartiles(values: Iterable[float | None]) -> Quartiles | None:
    spread = over_seeds([value for value in values if value is not None])
    if not spread.seeds:
        return None
    return Quartiles(
        median=spread.median, lower=spread.lower_quartile, upper=spread.upper_quartile, seeds=spread.seeds
    )


def by_variant(runs: Sequence[CircuitRun]) -> dict[str, list[CircuitRun]]:
    return {run.variant: [each for each in runs if each.variant == run.variant] for run in runs}


def summarise(runs: Sequence[CircuitRun]) -> dict[str, dict[str, Quartiles | None]]:
    return {
        variant: {name: quartiles(map(metric, seeds)) for name, metric in _HEADLINES.items()}
        for variant, seeds in by_variant(runs).items()
    }
