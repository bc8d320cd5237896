"""The report of `garden-path`."""

import numpy as np
import pandas as pd

from predcouncil.analysis.imlepp.increments import interval_over
from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults, exceeds
from predcouncil.report.imlepp.plots import bars
from predcouncil.report.imlepp.regressions import HumanResponse, with_interval_over
from predcouncil.report.sheet import Plot, Section
from predcouncil.schemas.array import Array
from predcouncil.schemas.imlepp import Prediction

_UNAMBIGUOUS = "The same sentence, made unambiguous."
_EFFECTS = (
    "An effect is the cost of the ambiguous sentence minus that of its unambiguous control. In MV/RR a"
    " reduced relative looks like the main verb; in NP/S a clause looks like an object; in NP/Z the next"
    " clause's subject looks like an object. A trigram cannot see far enough back to tell the two sentences"
    " apart."
)
_AGAIN = (
    "After the error, other forms of the ambiguous verb are sampled from the word energy, warm-started at"
    " the retained form, and the sentence is read on from each. Re-sampling led by error weights each by"
    " how well it predicts what was read; blind re-sampling does not. That weighting favours a lower error"
    " in any sentence, so the test is whether it recovers more where there was a garden path. This test is"
    " lenient for NP/S and NP/Z, whose controls have an extra word or comma between the verb and the"
    " disambiguating word."
)


def report(results: TrialResults) -> ExperimentReport:
    items = results.trials["items"][0]
    kinds = {str(name): items["construction"] == name for name in np.unique(items["construction"])}
    effect = _effect(results, "surprisal")
    at_turn = {
        "model": effect[..., 0],
        "word pipeline cut": _effect(results, "surprisal_alone")[..., 0],
        "trigram": _effect(results, "surprisal", " trigram")[..., 0],
    }
    costs = {name: _effect(results, name)[..., 0] for name in ("settling", "mismatch")}
    recovered = {
        f"{form}, {name}": results.stacked(f"{form} again", "first") - results.stacked(f"{form} again", way)
        for way, name in (("led", "led by error"), ("blind", "blind"))
        for form in ("ambiguous", "control")
    }
    extra_recovery = recovered["ambiguous, led by error"] - recovered["control, led by error"]
    total, human = effect.sum(-1), items["human"].sum(-1)
    agreement = np.array([pd.Series(each).corr(pd.Series(human)) for each in total])

    def by_kind(values: Array) -> Array:
        """(seed, item) to (seed, construction)."""
        return np.column_stack([pd.DataFrame(values[:, rows]).mean(axis=1) for rows in kinds.values()])

    def plot(title: str, series: dict[str, Array], y: str, caption: str = "") -> Plot:
        return bars(title, list(kinds), {name: by_kind(each) for name, each in series.items()}, y, caption)

    predictions = [
        _in_items(
            f"{name} sentences lead the model astray.",
            "the extra surprisal at the disambiguating word (bits)",
            effect[:, rows, 0],
        )
        for name, rows in kinds.items()
    ]
    order = np.argsort(by_kind(human[None])[0])
    predictions += [
        exceeds(
            f"The constructions rank as they do for people: {' < '.join(np.array(list(kinds))[order])}.",
            "The human effects, over the disambiguating word and the next two.",
            "the smaller step in that order (bits)",
            np.diff(by_kind(total)[:, order]).min(1),
        ),
        *_reanalysis(kinds, effect[..., 0], extra_recovery),
    ]
    milliseconds, cautions = {"people": human[None]}, []
    if "natural-stories" in results.trials:
        time = HumanResponse(results.trials["natural-stories words"][0], "reading_time")
        milliseconds["model"] = (
            total * time.gains(results.stacked("natural-stories", "surprisal")).slopes[:, None]
        )
        share = np.nanmean(milliseconds["model"], 1) / np.nanmean(human)
        claim = "The model's effect is at least half the size of the human one."
        predictions.append(exceeds(claim, "The human effects.", "its share of the human effect", share, 0.5))
    else:
        cautions.append("Without natural-stories, the model's bits cannot be put into milliseconds.")
    sizes = "The model's bits are converted at the rate that they have in Natural Stories."
    named = {f"effect_bits_{name}": each for name, each in at_turn.items() if name != "trigram"}
    named |= {f"effect_{name}": each for name, each in costs.items()} | {
        "extra_recovery_bits": extra_recovery
    }
    named |= {f"effect_ms_{name}": each for name, each in milliseconds.items()}
    return ExperimentReport(
        title="Is the model led up the garden path?",
        predictions=predictions,
        measures={
            f"{name}_{kind}".lower().replace("/", "").replace(" ", "_"): column
            for name, values in named.items()
            for kind, column in zip(kinds, by_kind(values).T, strict=True)
        }
        | {"correlation_with_people_over_items": agreement},
        sections=[
            Section(
                "At the disambiguating word",
                [
                    _EFFECTS,
                    plot("Surprisal", at_turn, "Effect (bits)"),
                    plot("Settling time", {"model": costs["settling"]}, "Effect (steps)"),
                    plot("Word-level mismatch", {"model": costs["mismatch"]}, "Effect (nats)"),
                ],
            ),
            Section(
                "Comparison with human readers",
                [
                    plot("Over the disambiguating word and the next two", milliseconds, "Effect (ms)", sizes),
                    _by_item(kinds, total.mean(0), human),
                ],
            ),
            Section(
                "Re-sampling", [_AGAIN, plot("Error removed at the disambiguating word", recovered, "Bits")]
            ),
        ],
        tables={
            "garden-path-items.csv": pd.DataFrame(
                {name: items[name] for name in ("item", "construction", "ambiguous", "control")}
                | {name.replace(" ", "_"): values.mean(0) for name, values in named.items()}
            )
        },
        cautions=cautions,
    )


def _effect(results: TrialResults, measure: str, suffix: str = "") -> Array:
    """(seed, item, region)."""
    items = results.trials["items"][0]
    ambiguous, control = (
        results.stacked(form + suffix, measure)[:, items[f"{form}_regions"]]
        for form in ("ambiguous", "control")
    )
    return np.asarray((ambiguous - control) * items["alike"])


def _in_items(claim: str, measure: str, values: Array) -> Prediction:
    """`values` is (seed, item)."""
    low, high = interval_over(np.arange(values.shape[1]), list(values))
    return with_interval_over("items", exceeds(claim, _UNAMBIGUOUS, measure, values.mean(1)), low, high)


def _reanalysis(kinds: dict[str, Array], effect: Array, extra_recovery: Array) -> list[Prediction]:
    """Predictions about re-sampling, only for constructions that misled the model.

    In the others a negative effect would count as recovery.
    """
    misled = [name for name, rows in kinds.items() if effect[:, rows].mean() > 0]
    if not misled:
        return []
    rows = np.any([kinds[name] for name in misled], axis=0)
    where = f"Where it is misled ({', '.join(misled)}), re-sampling the verb removes"
    return [
        _in_items(f"{where} some of the effect.", "the extra recovery (bits)", extra_recovery[:, rows]),
        _in_items(
            f"{where} most of it.",
            "the extra recovery less half the effect (bits)",
            (extra_recovery - effect / 2)[:, rows],
        ),
    ]


def _by_item(kinds: dict[str, Array], model: Array, human: Array) -> Plot:
    traces = [
        {"name": name, "mode": "markers", "x": model[rows], "y": human[rows]} for name, rows in kinds.items()
    ]
    return Plot("Item by item", traces, "The model's effect (bits)", "The human effect (ms)")
