"""A whole engine in one file. It says Yes when the passage has the verb of the statement."""

import re

from predcouncil.errors import UnitError


class KeywordEngine:
    context = 10**6

    def count_tokens(self, text):
        return len(text.split())

    def rate(self, prefix, questions, labels):
        rows = []
        for question in questions:
            keywords = re.findall(r"\b(?:rises|falls)\b", question)
            answer = "Unrelated" if not keywords else "Yes" if keywords[0] in prefix else "No"
            rows.append([0.97 if label == answer else 0.03 / (len(labels) - 1) for label in labels])
        return rows

    def generate(self, requests):
        raise UnitError("this engine only rates")


def load(model, *, vision):
    return KeywordEngine()
