"""The report of `fusion`: whether words help to predict frames, and frames help to predict words."""

import numpy as np

from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults, falls_below
from predcouncil.report.imlepp.plots import bars, curves
from predcouncil.report.imlepp.pretraining import SHARED_MODELS_NOTE, cautions
from predcouncil.report.sheet import Section

_SEEING = {"full": "with the hub", "cut": "hub cut", "other_words": "another video's words"}
_READING = {"full": "with the hub", "cut": "hub cut", "other_pictures": "another video's pictures"}
_CUT = "The same training with the central hub cut."
_LAGS = {"1 to 2": (1, 2), "3 to 4": (3, 4), "5 to 6": (5, 6), "7 to 8": (7, 8)}


def report(results: TrialResults) -> ExperimentReport:
    script = results.trials["script"][0]
    sentence, spoken = str(script["sentence"]), script["spoken"]
    words, lags = sentence.split(), results.stacked("fusion", "lag")
    errors = {name: results.stacked("fusion", f"error_{name}") for name in _SEEING}
    bits = {name: results.stacked("fusion", f"surprisal_{name}") / np.log(2) for name in _READING}
    error = {name: each.mean(1) for name, each in errors.items()}
    visible = {name: each[:, np.isin(words, ["COLOUR", "HEADING"])].sum(1) for name, each in bits.items()}
    by_lag = {
        _SEEING[name]: np.ma.stack(
            [np.ma.masked_where((lags < low) | (lags > high), each).mean(1) for low, high in _LAGS.values()],
            1,
        ).filled(np.nan)
        for name, each in errors.items()
    }
    rebound, surprisal = "the error at the rebound in pixels", "the surprisal of colour and heading in bits"
    predictions = [
        falls_below("A word improves the visual prediction.", _CUT, rebound, error["full"], error["cut"]),
        falls_below(
            "It is what the word says that helps.",
            "The trained model, hearing another video's sentence.",
            rebound,
            error["full"],
            error["other_words"],
        ),
        falls_below("A picture improves the next word.", _CUT, surprisal, visible["full"], visible["cut"]),
        falls_below(
            "It is what the picture shows that helps.",
            "The trained model, watching another video.",
            surprisal,
            visible["full"],
            visible["other_pictures"],
        ),
    ]
    change = results.stacked("fusion", "hub_change")
    method = (
        f"Three balls move, and a narrator says of the attended one: “{sentence}”. Vision reports to the hub"
        f" at every frame, and a word takes {spoken[1] - spoken[0]} frames. The side to which the ball will"
        " rebound cannot be seen. Neither pipeline is told what a word means: each learns by its own"
        f" prediction error to use the hub, and is tested on other videos. {SHARED_MODELS_NOTE}"
    )
    plots = [
        bars(
            "Effect of words on visual prediction",
            list(_LAGS),
            by_lag,
            "Error at the rebound (pixels)",
            "The distance from sampled moves to the real one. The benefit of a word fades with each frame.",
            xaxis={"type": "category", "title": {"text": "Frames from the last word to the rebound"}},
        ),
        bars(
            "Effect of pictures on word prediction",
            words,
            {_READING[name]: each for name, each in bits.items()},
            "Surprisal (bits)",
            "No picture shows the side, so that word should gain nothing.",
        ),
        curves(
            "The hub's response to frames and words",
            np.arange(1, change.shape[1] + 1),
            {"hub": change},
            "Frame",
            "Change of the hub's state",
            "The hub settles again at every frame. Each word is written over the frame in which it ends.",
            annotations=[
                {"x": frame, "y": 1.06, "yref": "paper", "text": word, "showarrow": False}
                for frame, word in zip(spoken, words, strict=True)
            ],
        ),
    ]
    measures = {f"rebound_error_{name}": each for name, each in error.items()}
    measures |= {f"visible_words_bits_{name}": each for name, each in visible.items()}
    measures |= {f"side_word_bits_{name}": each[:, words.index("SIDE")] for name, each in bits.items()}
    sections = [Section("Narrated videos", [method, *plots])]
    return ExperimentReport(
        "Fusion of words and frames", predictions, measures, sections, cautions=cautions(results)
    )
