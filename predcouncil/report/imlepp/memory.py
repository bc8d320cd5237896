"""The report of `memory`: recall from partial cues, gating by surprise and valence, and object models."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults, exceeds, falls_below
from predcouncil.report.imlepp.plots import bars, curves
from predcouncil.report.imlepp.pretraining import SHARED_MODELS_NOTE, cautions
from predcouncil.report.sheet import Section

_CUE = 8


def report(results: TrialResults) -> ExperimentReport:
    parts = [_gating(results), _cues(results), _object_models(results)]
    return ExperimentReport(
        "Memory",
        [prediction for part in parts for prediction in part.predictions],
        {name: values for part in parts for name, values in part.measures.items()},
        [section for part in parts for section in part.sections],
        cautions=cautions(results),
    )


def _gating(results: TrialResults) -> ExperimentReport:
    of = partial(results.stacked, "episodes")
    swerves, charged = np.unique(of("swerve")), of("charged")

    def cells(name: str) -> NDArray[Any]:
        """(seed, charged or not, swerve)."""
        means = [
            [of(name).mean(1, where=(charged == kind) & (of("swerve") == swerve)) for swerve in swerves]
            for kind in (False, True)
        ]
        return np.moveaxis(np.array(means), -1, 0)

    recalled = {name: cells(f"recalled_{name}") for name in ("full", "no_valence", "shuffled")}
    by_surprise = {name: (each[..., -1] - each[..., 0]).mean(1) for name, each in recalled.items()}
    by_valence = {name: (each[:, 1] - each[:, 0]).mean(1) for name, each in recalled.items()}
    predictions = [
        exceeds(
            "Surprising events are remembered better.",
            "The same write signals, shuffled over the clips.",
            "the gain in recall from the sharpest swerve",
            by_surprise["full"],
            by_surprise["shuffled"],
        ),
        exceeds(
            "Events with a rewarded or punished object are remembered better.",
            "The gate without valence.",
            "the gain in recall from valence",
            by_valence["full"],
            by_valence["no_valence"],
        ),
    ]
    method = (
        "Four colours have been paired with reward or punishment, and three with nothing. Then, with no"
        " rewards, each clip shows a ball that swerves once while a word is heard. The gate multiplies"
        " surprise by valence, so the direction of both effects is by design. What is tested is that the"
        f" learned signals carry them: the gate is never told of a swerve or a reward. {SHARED_MODELS_NOTE}"
    )
    series = {
        "rewarded or punished": recalled["full"][:, 1],
        "neutral": recalled["full"][:, 0],
        "rewarded or punished, gate without valence": recalled["no_valence"][:, 1],
        "shuffled signals": recalled["shuffled"].mean(1),
    }
    plots = [
        curves(
            "Recall",
            swerves,
            series,
            "Swerve (degrees)",
            "Share of clips recalled",
            "The cue is one picture. In a full store, stronger episodes push out weaker ones.",
        ),
        curves(
            "Vision's surprise at the swerve",
            swerves,
            {"surprise": cells("surprise").mean(1)},
            "Swerve (degrees)",
            "Standard deviations",
            "An episode starts where surprise × (1 + |valence|) exceeds 4.",
        ),
    ]
    measures = {f"surprise_effect_{name}": each for name, each in by_surprise.items()}
    measures |= {f"valence_effect_{name}": each for name, each in by_valence.items()}
    measures["episodes_stored"] = of("episodes")
    measures["valence_learned"] = np.abs(of("valence")).mean(1, where=charged)
    measures["valence_of_neutral"] = np.abs(of("valence")).mean(1, where=~charged)
    return ExperimentReport("", predictions, measures, [Section("Which events are stored", [method, *plots])])


def _cues(results: TrialResults) -> ExperimentReport:
    of = partial(results.stacked, "episodes")
    units = of("cue_units")[0].tolist()
    modern, classical = (of(name)[:, units.index(_CUE)] for name in ("modern", "classical"))
    words = {name: of(name) for name in ("word_recalled", "word_guessed")}
    predictions = [
        exceeds(
            "A part of a hub state brings back its episode.",
            "A classical Hebbian store of the same states.",
            f"the share found from {_CUE} of {units[-1]} noisy units",
            modern,
            classical,
        ),
        exceeds(
            "A picture brings back the word that was heard with it.",
            "The hub without the store.",
            "the share of words right",
            words["word_recalled"],
            words["word_guessed"],
        ),
    ]
    plots = [
        curves(
            "From a few of the hub's units",
            units,
            {"modern Hopfield": of("modern"), "classical": of("classical")},
            "Units in the cue",
            "Share of episodes found",
        ),
        bars(
            "From a picture to a word",
            ["with the store", "hub alone"],
            {"words": np.stack([*words.values()], 1)},
            "Share of words right",
            "For the clips that were stored. Each had one of ten words, at random.",
        ),
    ]
    measures = {"partial_cue_modern": modern, "partial_cue_classical": classical, **words}
    return ExperimentReport("", predictions, measures, [Section("Partial cues", plots)])


def _object_models(results: TrialResults) -> ExperimentReport:
    of = partial(results.stacked, "objects")
    recalled, scratch, glimpses = of("recalled"), of("scratch"), of("glimpses")[0]
    general, overwritten = of("general"), of("overwritten")
    predictions = [
        falls_below(
            "A recalled model adapts to a new object from fewer examples than a new model needs.",
            "A new model, trained on the same moves.",
            "the error in pixels over all glimpses",
            recalled[..., 0].mean(1),
            scratch[..., 0].mean(1),
        ),
        falls_below(
            "The adapted model is recalled at the next meeting.",
            "The general model, unadapted.",
            f"the error in pixels after {glimpses[-1]} moves",
            recalled[:, -1, 0],
            general[:, 0],
        ),
        falls_below(
            "Storing the adapted model separately preserves the predictions for other objects.",
            "One model for all objects, overwritten.",
            "the error in pixels for the other colours",
            recalled[:, -1, 1],
            overwritten[:, 1],
        ),
    ]
    method = "Balls of one colour turn out to curve. Vision sees a few moves, and later meets all colours."
    unadapted = general[:, :1].repeat(len(glimpses), 1)
    plots = [
        curves(
            "The curving balls",
            glimpses,
            {"recalled and adapted": recalled[..., 0], "new model": scratch[..., 0], "unadapted": unadapted},
            "Moves seen",
            "Error of the next move (pixels)",
        ),
        bars(
            "The other balls",
            ["before", "stored apart", "overwritten"],
            {"error": np.stack([general[:, 1], recalled[:, -1, 1], overwritten[:, 1]], 1)},
            "Error of the next move (pixels)",
        ),
    ]
    measures = {
        "new_object_error_adapted": recalled[:, -1, 0],
        "new_object_error_new_model": scratch[:, -1, 0],
        "new_object_error_unadapted": general[:, 0],
        "other_objects_error_stored_apart": recalled[:, -1, 1],
        "other_objects_error_overwritten": overwritten[:, 1],
    }
    return ExperimentReport("", predictions, measures, [Section("Object models", [method, *plots])])
