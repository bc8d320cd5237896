"""The report of `segmentation`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults, exceeds, falls_below
from predcouncil.report.imlepp.plots import bars
from predcouncil.report.sheet import Plot, Section
from predcouncil.report.tables import Table

_ALPHABETS = ("characters", "phonemes")
_EXAMPLES = 6
_METHOD = (
    "The models learn from text with no spaces or punctuation, and are never shown a boundary. A boundary"
    " is placed before a symbol that moves the latent far from its prediction, and the word before it is"
    " passed to the word pipeline. The model sets its own threshold as it learns, knowing only the mean"
    " length of a word. To compare signals fairly, each is also given as many boundaries as the held-out"
    " text has, at its highest values. The first symbol of a sentence is not scored."
)


def boundary_f1(marked: NDArray[np.bool_], true: NDArray[np.bool_]) -> float:
    return float(2 * (marked & true).sum() / max(marked.sum() + true.sum(), 1))


def report(results: TrialResults) -> ExperimentReport:
    scores = {alphabet: _scores(results, alphabet) for alphabet in _ALPHABETS}
    predictions, f1 = [], "boundary F1"
    for alphabet, of in scores.items():
        claim = f"In {alphabet}, prediction error finds words better than"
        predictions += [
            exceeds(
                f"{claim} chance.", "As many boundaries, at random.", f1, of["own threshold"], of["chance"]
            ),
            exceeds(
                f"{claim} a trigram.", "A Kneser–Ney trigram's surprisal.", f1, of["model"], of["3-gram"]
            ),
            exceeds(f"{claim} a 5-gram.", "A Kneser–Ney 5-gram's surprisal.", f1, of["model"], of["5-gram"]),
        ]
    full, alone = (results.stacked("characters", name).mean(1) for name in ("surprisal", "surprisal_alone"))
    claim = "The words that it finds help it to predict characters."
    predictions.append(
        falls_below(claim, "The word pipeline is cut off.", "the cost in bits per character", full, alone)
    )
    plots = [
        bars(f"Boundaries in {alphabet}", list(of), {"F1": np.column_stack(list(of.values()))}, "Boundary F1")
        for alphabet, of in scores.items()
    ]
    examples = [row for alphabet in _ALPHABETS for row in _examples(results, alphabet)]
    table = Table(
        "The first held-out sentences",
        dict.fromkeys(("Words", "As segmented by the first model"), "text"),
        examples,
    )
    return ExperimentReport(
        title="Does prediction error find the words?",
        predictions=predictions,
        measures={
            f"f1_{alphabet}_{name}".replace(" ", "_").replace("-", "_"): values
            for alphabet, of in scores.items()
            for name, values in of.items()
        }
        | {"bits_per_character": full, "bits_per_character_word_pipeline_cut": alone},
        sections=[Section("Boundaries", [_METHOD, *plots]), Section("Examples", [_trace(results), table])],
    )


def _scores(results: TrialResults, alphabet: str) -> dict[str, NDArray[Any]]:
    """F1 for each seed."""
    text = results.trials[f"{alphabet} text"][0]
    inside = np.diff(text["sentence"], prepend=-1) == 0
    true = text["opens_word"][inside]

    def at_true_rate(signal: NDArray[Any]) -> float:
        ranks = np.argsort(np.argsort(-signal[inside], kind="stable"))
        return boundary_f1(ranks < true.sum(), true)

    scores = {
        "own threshold": [boundary_f1(each[inside], true) for each in results.stacked(alphabet, "marked")]
    }
    for name in ("model", "3-gram", "5-gram", "untrained"):
        signals = results.stacked(alphabet if name == "model" else f"{alphabet} {name}", "signal")
        scores[name] = [at_true_rate(signal) for signal in signals]
    scores["chance"] = [true.mean()]
    return {name: np.broadcast_to(values, len(results.seeds)) for name, values in scores.items()}


def _examples(results: TrialResults, alphabet: str) -> list[tuple[str, str]]:
    text, marked = results.trials[f"{alphabet} text"][0], results.trials[alphabet][0]["marked"]
    sentences = [text["sentence"] == each for each in np.unique(text["sentence"])[:_EXAMPLES]]
    return [(_cut(text, text["opens_word"], rows), _cut(text, marked, rows)) for rows in sentences]


def _cut(text: Mapping[str, NDArray[Any]], opens: NDArray[Any], rows: NDArray[np.bool_]) -> str:
    words = np.split(text["symbol"][rows], np.flatnonzero(opens[rows][1:]) + 1)
    return " ".join(("·" if word[0].isupper() else "").join(word) for word in words)


def _trace(results: TrialResults) -> Plot:
    text, signal = results.trials["characters text"][0], results.trials["characters"][0]["signal"]
    shown = np.arange(min(len(signal), 60))
    traces = [
        {"name": name, "type": "bar", "x": shown[rows], "y": signal[shown][rows]}
        for name, rows in (
            ("starts a word", text["opens_word"][shown]),
            ("inside a word", ~text["opens_word"][shown]),
        )
    ]
    axis = {"tickvals": shown, "ticktext": text["symbol"][shown], "tickangle": 0}
    return Plot(
        "The error at each character", traces, y="‖z − x‖", layout={"xaxis": axis, "barmode": "overlay"}
    )
