"""Reject a member that does not answer with a label: what little its labels hold would mean nothing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax, softmax

from predcouncil.engines.templates import ChatTemplate
from predcouncil.errors import MemberError

# SmolLM2-135M, the weakest model at hand, gives the labels 40% or more even after tables, code and orders to
# do something else. With a prompt that leads it to write prose, it gives them under 0.05%.
_LEAST_SHARE = 0.01
# A model that prefers other text gives its first token more than this. One with random weights does not.
_PREFERS_ABOVE = 0.1
# This many passages must all go unanswered, so that one odd passage cannot fail a good member.
_PASSAGES = 3


def label_probabilities(
    logprobs: ArrayLike, labels: Sequence[str], *, likeliest: str = ""
) -> list[list[float]]:
    """Renormalise log-probabilities over the whole vocabulary, which are given as (question, label).

    Raises `MemberError` if no question is answered with a label. `likeliest` is what the model preferred.
    """
    rows = np.asarray(logprobs, np.float64).reshape(-1, len(labels))
    shares = np.exp(rows).sum(axis=1)
    if len(rows) and not (shares >= _LEAST_SHARE).any():
        raise MemberError(_explanation(float(shares.max()), labels, likeliest))
    probabilities: list[list[float]] = softmax(rows, axis=1).tolist() if len(rows) else []
    return probabilities


def _explanation(share: float, labels: Sequence[str], likeliest: str) -> str:
    if np.isnan(share):
        return "The model's probabilities are not numbers. Try `precision: bfloat16` or `precision: float32`."
    instead = f" It would begin with {likeliest!r} instead." if likeliest else ""
    return (
        f"The model gives the answers {', '.join(labels)} less than {_LEAST_SHARE:.0%} of its probability, "
        f"so its scores would mean nothing.{instead} If it always reasons before it answers, set "
        "`protocol: deliberate`. Otherwise choose another chat model."
    )


class LabelCheck:
    """Watches a model's first passages. Once it has answered one with a label, it is checked no more."""

    def __init__(self) -> None:
        self.passed = False
        self._unanswered: set[str] = set()

    def observe(
        self, prefix: str, labels: Sequence[str], logprobs: ArrayLike, likeliest: str, its_logprob: float
    ) -> None:
        """One question's log-probabilities for the labels, and its likeliest token."""
        try:
            label_probabilities(logprobs, labels, likeliest=likeliest)
        except MemberError:
            # A model with no preference at all is left to the exam, which finds it at chance.
            if not np.exp(its_logprob) < _PREFERS_ABOVE:
                self._unanswered.add(prefix)
                if len(self._unanswered) >= _PASSAGES:
                    raise
        else:
            self.passed = True

    def observe_logits(
        self, prefix: str, labels: Sequence[str], logits: ArrayLike, template: ChatTemplate
    ) -> None:
        """One question's logits for the whole vocabulary."""
        logprobs = log_softmax(np.asarray(logits, np.float64))
        best = int(logprobs.argmax())
        self.observe(
            prefix, labels, logprobs[template.label_ids(labels)], template.decode([best]), logprobs[best]
        )
