"""A judge that answers by a script, and jobs that run it in the test's own process."""

import json
from functools import cache

import numpy as np

from predcouncil.agents.scorer.evidence import quotable_spans
from predcouncil.agents.scorer.prompts import LABELS, about, in_context, question
from predcouncil.agents.scorer.retrieval import PassageRetriever
from predcouncil.engines.base import Reply
from predcouncil.ontology.exam import calibration_cases
from predcouncil.schemas.answer import Retrieved, Shortlist
from tests.in_process import run_in_process

# The answers to a factor's claim and to its opposite.
FOR, AGAINST, MENTIONED = ("Yes", "No"), ("No", "Yes"), ("Mentioned", "Mentioned")
DESCRIPTION = "Two bars of unequal height."


def says(words, factor, answers, context=None):
    """The script for a passage that has these words: {(words, statement): answer}."""
    statements = dict(zip((factor.claim, factor.opposite), answers, strict=True))
    if context:
        statements |= {in_context(statement, context): answer for statement, answer in statements.items()}
        statements[about(context)] = "Yes"
    return {(words, statement): answer for statement, answer in statements.items()}


def all_of(paper, order=1):
    """The shortlist of a retriever that finds every passage. `order=-1` ranks its last sentence first."""
    return Shortlist(
        passages=[
            Retrieved(passage=passage.id, relevance=1, sentences=quotable_spans(passage)[::order])
            for passage in paper.passages
        ]
    )


class Scripted:
    """An answer is a label, or the four labels' probabilities. What the script lacks is unrelated."""

    def __init__(self, script, biases=(0, 0, 0, 0)):
        self.script, self.biases, self.asked = {}, biases, []
        for (words, statement), answer in script.items():
            self.script.setdefault(question(statement), []).append((words, answer))

    def rate(self, prefix, questions, labels):
        assert tuple(labels) == LABELS
        rows = []
        for asked in questions:
            answer = next(
                (each for words, each in self.script.get(asked, ()) if words in prefix), "Unrelated"
            )
            self.asked.append((prefix, asked, answer))
            row = [0.997 if label == answer else 0.001 for label in labels] if answer in labels else answer
            rows.append(row * np.exp(self.biases))
        return [(row / row.sum()).tolist() for row in rows]

    def count_tokens(self, text):
        return len(text)

    def generate(self, requests):
        """It describes any figure alike, and as a `deliberate` member finds no factor addressed."""
        return [Reply(json.dumps(_empty(each.schema)) if each.schema else DESCRIPTION) for each in requests]


def _empty(schema):
    return {factor: dict.fromkeys(slots["properties"]) for factor, slots in schema["properties"].items()}


def calibration_script():
    """The right answers to the cases on which a member is calibrated."""
    return {
        (case.paper.passages[0].text, statement): label
        for case in calibration_cases()
        for statement, label in case.labels.items()
    }


def scripted_model(name):
    """Its revision is fixed, so the hub is never asked about it."""
    return {"model": f"scripted/{name}", "revision": "a" * 40}


real_retriever = cache(PassageRetriever)


def run_here(patch, engine, cache_folder):
    """Jobs then run their real workers without Ray, and `engine` for every member and vision model.

    Returns a list, to which each role's name is added when its worker is loaded.
    """
    from huggingface_hub.constants import HF_HOME

    loaded = []
    run_in_process(patch, on_load=lambda role: loaded.append(role.name))
    patch.setattr("predcouncil.agents.scorer.retrieval.PassageRetriever", real_retriever)
    for module in ("scorer.member", "reader.describe"):
        patch.setattr(f"predcouncil.agents.{module}.load_engine", lambda *_, **__: engine)
    # No scripted exam may be left in the user's cache. Models still come from theirs.
    patch.setenv("HF_HOME", HF_HOME)
    patch.setenv("XDG_CACHE_HOME", str(cache_folder))
    return loaded
