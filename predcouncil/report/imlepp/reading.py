"""The report of `reading`."""

from typing import Any

import numpy as np
import pandas as pd

from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults, falls_below
from predcouncil.report.imlepp.plots import bars
from predcouncil.report.imlepp.regressions import GAIN_COLUMNS, GAIN_NOTE, Gains, HumanResponse
from predcouncil.report.sheet import Section
from predcouncil.report.tables import Table

_STORIES, _UCL = "natural-stories", "ucl-n400-reading"
# Each response's data set, column, whether it spills over, and its direction under difficulty.
_RESPONSES = {
    "Natural Stories time": (_STORIES, "reading_time", True, 1),
    "UCL self-paced time": (_UCL, "reading_time", True, 1),
    "UCL first-pass time": (_UCL, "first_pass", True, 1),
    "N400": (_UCL, "n400", False, -1),
    "P600": (_UCL, "p600", False, 1),
}
_PLAIN = "Length, frequency and place in the sentence."
_CLAIMS = [
    ("Natural Stories time", "surprisal", "Surprisal predicts self-paced reading time.", _PLAIN),
    ("Natural Stories time", "settling time", "Settling time predicts self-paced reading time.", _PLAIN),
    ("UCL first-pass time", "surprisal", "Surprisal predicts how long the eyes stay on a word.", _PLAIN),
    ("N400", "surprisal", "Surprisal predicts the N400, as lexical access.", _PLAIN),
    (
        "N400",
        "mismatch beyond surprisal",
        "Word-level mismatch predicts the N400 beyond surprisal, as integration.",
        f"Surprisal. {_PLAIN}",
    ),
    ("P600", "mismatch", "Word-level mismatch predicts the P600.", _PLAIN),
]
_COSTS = ("surprisal", "surprisal_alone", "settling", "mismatch")
_FEWEST_WORDS = 50


def report(results: TrialResults) -> ExperimentReport:
    responses = {
        name: HumanResponse(results.trials[f"{source} words"][0], column, spills, sign)
        for name, (source, column, spills, sign) in _RESPONSES.items()
        if source in results.trials
    }
    responses = {name: each for name, each in responses.items() if each.rows.sum() >= _FEWEST_WORDS}
    gains = {name: _gains(results, _RESPONSES[name][0], each) for name, each in responses.items()}
    symbols = results.stacked("novels size", "symbols").item()
    full, alone = (results.stacked("novels", name).sum(1) / symbols for name in _COSTS[:2])
    trigram = np.full_like(full, results.stacked("novels trigram", "surprisal").sum() / symbols)
    bits = "the cost of held-out text in bits per character"
    missing = [name for name in _RESPONSES if name not in responses]
    return ExperimentReport(
        title="Does the model's effort predict a reader's?",
        predictions=[
            falls_below("The model beats a character trigram.", "A Kneser–Ney trigram.", bits, full, trigram),
            falls_below(
                "The word pipeline helps to predict characters.",
                "The same model with the word pipeline cut off.",
                bits,
                full,
                alone,
            ),
            *(
                responses[name].explained(claim, control, gains[name][measure])
                for name, measure, claim, control in _CLAIMS
                if name in responses
            ),
        ],
        measures={
            "bits_per_character": full,
            "bits_per_character_word_pipeline_cut": alone,
            "bits_per_character_trigram": trigram,
            **{
                _snake(f"{name} gain from {measure}"): each.points
                for name, measured in gains.items()
                for measure, each in measured.items()
            },
        },
        sections=[*_against_people(responses, gains), _as_a_language_model(results, full, alone, trigram)],
        tables={
            f"{source}-words.csv": _words(results, source)
            for source in (_STORIES, _UCL)
            if source in results.trials
        },
        cautions=[f"Not tested, because the data is missing or too small: {', '.join(missing)}."]
        if missing
        else [],
    )


def _gains(results: TrialResults, source: str, response: HumanResponse) -> dict[str, Gains]:
    surprisal, alone, settling, mismatch = (results.stacked(source, name) for name in _COSTS)
    trigram = results.stacked(f"{source} trigram", "surprisal")
    return {
        "surprisal": response.gains(surprisal),
        "settling time": response.gains(settling),
        "mismatch": response.gains(mismatch),
        "mismatch beyond surprisal": response.gains(mismatch, beyond=surprisal),
        "surprisal with the word pipeline cut": response.gains(alone),
        "trigram surprisal": response.gains(trigram),
    }


def _against_people(responses: dict[str, HumanResponse], gains: dict[str, dict[str, Gains]]) -> list[Section]:
    if not gains:
        return []
    measures = next(iter(gains.values()))
    series = {measure: np.array([each[measure].points for each in gains.values()]).T for measure in measures}
    rows = [
        (name, measure, int(responses[name].rows.sum()), *each.cells)
        for name, measured in gains.items()
        for measure, each in measured.items()
    ]
    columns: dict[str, Any] = {"Response": "text", "Measure": "text", "Words": "count", **GAIN_COLUMNS}
    method = (
        "The models learned from the novels alone. Each measure is added to a regression on the length and"
        " frequency of the word and the one before, and is judged on stories or sentences left out of that"
        " regression. Reading times also get the measure of the word before. Words that open or close a"
        " sentence, or carry punctuation, are left out. A larger N400 is more negative."
    )
    plot = bars("What each measure adds", list(gains), series, "Gain in held-out R² (points)")
    return [
        Section("Comparison with human readers", [method, plot, Table("Gains", columns, rows, GAIN_NOTE)])
    ]


def _as_a_language_model(results: TrialResults, *costs: Any) -> Section:
    names = ["Both pipelines", "Word pipeline cut", "Trigram"]
    plot = bars("Held-out novels", names, {"bits": np.column_stack(costs)}, "Bits per character")
    rows = [
        (str(seed), prompt, str(text))
        for seed, trial in zip(results.seeds, results.trials.get("writing", ()), strict=False)
        for prompt, text in zip(results.settings["prompts"], trial["text"], strict=True)
    ]
    note = "Each word is the draft nearest to a form sampled from the word energy."
    writing = Table("Generated text", dict.fromkeys(("Seed", "Prompt", "Continuation"), "text"), rows, note)
    return Section("As a language model", [plot, writing] if rows else [plot])


def _words(results: TrialResults, source: str) -> pd.DataFrame:
    """The model's costs are means over seeds."""
    facts = {
        name: values for name, values in results.trials[f"{source} words"][0].items() if values.ndim == 1
    }
    costs = {name: results.stacked(source, name).mean(0).round(4) for name in _COSTS}
    return pd.DataFrame({"word": facts.pop("word"), **facts, **costs})


def _snake(name: str) -> str:
    return name.lower().replace("-", "_").replace(" ", "_")
