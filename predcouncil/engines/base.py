"""The engine interface: label probabilities after a shared prefix, and constrained generation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from predcouncil.schemas.council import Sampling

# A server cannot be made to go on from a model's reasoning, so it is asked again with this after the prompt.
AFTER_REASONING = "\n\n# Your reasoning\n{reasoning}\n\nNow give the JSON object alone."


@dataclass(frozen=True)
class Request:
    """One user turn to be answered.

    With a `schema`, the model first reasons freely for at most `reasoning_tokens`, then writes JSON that is
    constrained to the schema. `max_tokens` bounds the answer alone.
    """

    prompt: str
    max_tokens: int
    sampling: Sampling = field(default_factory=Sampling)
    schema: Mapping[str, Any] | None = None
    reasoning_tokens: int = 0
    image: bytes | None = None

    @property
    def reasons(self) -> bool:
        return self.schema is not None and self.reasoning_tokens > 0


@dataclass(frozen=True)
class Reply:
    text: str
    reasoning: str = ""
    # False when the token limit cut the text short.
    finished: bool = True
    # Why this request failed, if others in its batch succeeded. If all fail, the error is raised instead.
    refusal: str = ""


class Engine(Protocol):
    """A loaded model. A prompt that does not fit its context raises `UnitError`: nothing is cut."""

    @property
    def context(self) -> int:
        """The most tokens that a prompt and its answer may hold."""

    def count_tokens(self, text: str) -> int: ...

    def rate(self, prefix: str, questions: Sequence[str], labels: Sequence[str]) -> list[list[float]]:
        """For each user turn `prefix + question`, how likely each label is to open the answer.

        Rows sum to 1. The prefix is computed once, as is any opening that questions share. An engine may keep
        the last prefix's cache, so callers ask all that they have about one prefix before the next.
        """

    def generate(self, requests: Sequence[Request]) -> list[Reply]: ...
