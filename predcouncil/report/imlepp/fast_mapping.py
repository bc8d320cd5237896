"""The report of `fast-mapping`: how soon a new word is understood, and how hearing it affects vision."""

from functools import partial

import numpy as np

from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults, exceeds
from predcouncil.report.imlepp.plots import curves
from predcouncil.report.imlepp.pretraining import SHARED_MODELS_NOTE, cautions
from predcouncil.report.sheet import Plot, Section

_FEW = 3
_PRIMES = ("after its name", "in silence", "after another's name")


def report(results: TrialResults) -> ExperimentReport:
    of, first = partial(results.stacked, "naming"), results.trials["naming"][0]
    grounded, priming, imagery = of("grounded"), of("priming"), of("imagery")
    # The text-only learner gets, at each trial, whichever of its learning rates did best on the test itself.
    text = np.take_along_axis(of("text"), of("text").mean(0).argmax(0)[None, None], 1)[:, 0]
    learners = {
        "grounded": grounded,
        "text only": text,
        "objects unfamiliar": of("unfamiliar"),
        "looking anywhere": of("distracted"),
    }
    early = {name: each[:, 1 : _FEW + 1].mean(1) for name, each in learners.items()}
    understood, primed = f"the share understood over the first {_FEW} trials", priming.mean(2)
    predictions = [
        exceeds(
            "One trial links a new word to a known object.",
            "The same trial while looking at any ball.",
            "the share understood",
            grounded[:, 1],
            learners["looking anywhere"][:, 1],
        ),
        exceeds(
            "A grounded learner is faster than a text-only one.",
            "The same language model, reading each word's colour, at the best of three learning rates.",
            understood,
            early["grounded"],
            early["text only"],
        ),
        exceeds(
            "The grounded learner is fast because the hub knows the object already.",
            "A hub that has seen no object, and learns both links at once.",
            understood,
            early["grounded"],
            early["objects unfamiliar"],
        ),
        exceeds(
            "Hearing the word primes its object.",
            "The same faint ball in silence.",
            "the share recognised",
            primed[:, 0],
            primed[:, 1],
        ),
        exceeds(
            "Priming does not override perception: a clear view outweighs a wrong name.",
            "The ball at full contrast, after another's name.",
            "the share recognised",
            priming[:, 2, -1],
            0.5,
        ),
        exceeds(
            "With the eyes shut, the word brings up an image of its object.",
            "The same word with the eyes on another ball.",
            "the share of images that show the named object",
            imagery[:, 0],
            imagery[:, -1],
        ),
    ]
    method = (
        "Seven invented words name the seven colours of ball, so chance is 0.14. In a trial the learner"
        " looks at one ball and hears a phrase that ends in its name, and language's link to the hub takes"
        " one local step, which corrects half of its error. In the test it hears the word in a new phrase,"
        " and the hub must expect that ball. Early vision tells colours apart without learning, so even a"
        f" hub that has seen no object gets well separated reports. {SHARED_MODELS_NOTE}"
    )
    share = {"yaxis": {"range": [0, 1.05]}}
    caption = (
        "Curves that coincide hide each other. The text-only learner differs in its rule too: it retrains a"
        " predictor by gradient descent, while the others learn a new link to the hub."
    )
    learning = curves(
        "Learning",
        np.arange(grounded.shape[1]),
        learners,
        "Trials of each word",
        "Share understood",
        caption,
        **share,
    )
    effects = [
        curves(
            "Priming",
            first["contrasts"],
            dict(zip(_PRIMES, priming.swapaxes(0, 1), strict=True)),
            "Contrast of a ball in fog",
            "Share recognised",
            "Vision reports each colour's saliency in a noisy frame. A name biases recognition and does not"
            " sharpen vision: where the ball cannot be made out, the name alone decides.",
            **share,
        ),
        curves(
            "From image to percept",
            first["eye_gains"],
            {"named object": imagery},
            "Gain on vision, while looking at another ball",
            "Share showing the named object",
            "The gain on vision alone decides whether the word or the visual input sets the hub's"
            " prediction.",
            **share,
        ),
        _images(results),
    ]
    measures = {
        f"{name.replace(' ', '_')}_{when}": each[:, trial]
        for name, each in learners.items()
        for when, trial in (("after_one", 1), ("at_end", -1))
    }
    measures |= dict(zip(("primed", "unprimed", "misprimed"), primed.T, strict=True))
    measures |= {"imagery_eyes_shut": imagery[:, 0], "imagery_eyes_open": imagery[:, -1]}
    sections = [Section("New words", [method, learning]), Section("Priming and imagery", effects)]
    return ExperimentReport("Fast mapping", predictions, measures, sections, cautions=cautions(results))


def _images(results: TrialResults) -> Plot:
    first = results.trials["naming"][0]
    shades = np.round(127.5 * (1 + first["imagined"] @ first["tints"]).clip(0, 2)).astype(int)
    marker = {"size": 44, "color": [f"rgb({r},{g},{b})" for r, g, b in shades], "line": {"width": 1}}
    labels = [f"{word} ({colour})" for word, colour in zip(first["words"], first["colours"], strict=True)]
    return Plot(
        "What one learner imagines",
        [{"mode": "markers", "x": labels, "y": [0] * len(labels), "marker": marker}],
        caption="The colour that the hub predicts on hearing each word, with the eyes shut.",
        layout={"height": 160, "yaxis": {"visible": False}, "xaxis": {"showgrid": False}},
    )
