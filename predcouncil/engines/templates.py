"""Turn a user message into tokens with the model's own chat template."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from predcouncil.engines.base import Request
from predcouncil.engines.limits import require_fit
from predcouncil.engines.trie import shared_length
from predcouncil.errors import InputError, MemberError, UnitError


@dataclass(frozen=True)
class ReasoningFormat:
    """How a family of models marks its reasoning. `sign` identifies the family in a chat template."""

    sign: str
    opens: str
    ends: str
    # What stands between the end mark and the answer.
    leads: str = ""

    def close(self, written: str) -> tuple[str, str]:
        """The reasoning in what a model wrote, and the text that is still needed to reach its answer."""
        reasoning, ended, after = written.partition(self.ends)
        return reasoning.strip(), self.leads.removeprefix(after) if ended else f"\n{self.ends}{self.leads}"


_THINK = ReasoningFormat("<think>", "<think>\n", "</think>", "\n\n")
REASONING_FORMATS = (
    _THINK,
    ReasoningFormat("[THINK]", "[THINK]", "[/THINK]"),
    ReasoningFormat("<|channel>", "<|channel>thought\n", "<channel|>"),
    ReasoningFormat(
        "<|channel|>",
        "<|channel|>analysis<|message|>",
        "<|end|>",
        "<|start|>assistant<|channel|>final<|message|>",
    ),
)
# Any other model reasons in prose, until it opens a code block for its JSON.
PROSE = ReasoningFormat("", "", "```", "json\n")

# Where mistral-common is installed, as it is with vLLM, a Mistral model would get a tokenizer of another
# class, which has no chat template.
TOKENIZER_OPTIONS: dict[str, Any] = {"trust_remote_code": False, "mistral_format": False}

_SLOT = "\ue000"
# A model that reasons does so before it answers this.
_PUZZLE = "Is 391 a prime number? Answer Yes or No."
# Some templates print today's date, which would make scores depend on the day.
_CLOCK = re.compile(r"""strftime_now\((["'])(.*?)\1\)""")
_TODAY = date(2026, 1, 1)
# Characters of a prefix that are tokenised again with each question: more than any merge reaches back.
_OVERLAP = 200


def escape_control_tokens(text: str, control: re.Pattern[str]) -> str:
    """Insert a zero-width space into each control token in the text, so that it is read as plain text."""
    return control.sub(lambda match: f"{match[0][0]}\u200b{match[0][1:]}", text)


def control_pattern(tokenizer: Any) -> re.Pattern[str]:
    """Matches a tokenizer's special tokens, and tags such as <think> that it adds without that flag."""
    spelled = [
        token.content
        for token in tokenizer.added_tokens_decoder.values()
        if token.special or re.fullmatch(r"[<\[].+[>\]]", token.content)
    ]
    return re.compile("|".join(map(re.escape, spelled)) or "(?!)")


def load_tokenizer(source: Path | str) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(source, **TOKENIZER_OPTIONS)


class ChatTemplate:
    """Prompts as token ids. A model with no chat template gets the text and a line break."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._control = control_pattern(tokenizer)
        source = tokenizer.get_chat_template() if tokenizer.chat_template else ""
        self._source = _CLOCK.sub(lambda call: repr(_TODAY.strftime(call[2])), source)
        # Some vision models' templates drop a message's text unless it comes in a list of parts.
        self._takes_parts = _SLOT not in self._rendered(_SLOT, False)
        content = [{"type": "text", "text": _SLOT}] if self._takes_parts else _SLOT
        self._published = {think: self._rendered(content, think) for think in (False, True)}
        if _SLOT not in self._published[False]:
            raise MemberError(
                "The model's chat template leaves out the user's message. Choose another model."
            )
        self._has_switch = self._published[False] != self._published[True]
        self._use(next((style for style in REASONING_FORMATS if style.sign in source), PROSE))
        self._unsure = self._possible_format()

    def _possible_format(self) -> ReasoningFormat | None:
        """A format that the template knows from earlier turns, but neither writes nor asks for in a prompt.

        Publishers give such a template both to models that always reason and to those that never do.
        """
        style = _THINK if self.thinking is PROSE and _THINK.ends in self._source else self.thinking
        shown = any(mark in self._published[False] for mark in (style.sign, style.ends))
        return None if style is PROSE or self._has_switch or shown else style

    def find_reasoning(self, likeliest_after: Callable[[list[int]], int]) -> None:
        """If the template does not tell whether the model reasons, see how the model begins an answer."""
        if style := self._unsure:
            token = likeliest_after(self.encode(self._published[False].replace(_SLOT, _PUZZLE)))
            self._use(style if style.sign.startswith(self.decode([token]).strip()) else PROSE)

    def as_text(self, text: str) -> str:
        return escape_control_tokens(text, self._control)

    def is_control(self, token: int) -> bool:
        return self._control.fullmatch(self.decode([token])) is not None

    def count_tokens(self, text: str) -> int:
        return len(self.encode(self.as_text(text)))

    def encode(self, text: str) -> list[int]:
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=False, verbose=False)
        return ids

    def decode(self, ids: Iterable[int]) -> str:
        text: str = self.tokenizer.decode(list(ids), clean_up_tokenization_spaces=False)
        return text

    def prompt(self, text: str, *, think: bool = False) -> list[int]:
        """The tokens up to the start of the answer, or with `think`, up to the start of the reasoning."""
        head, tail = self._frames[think]
        return self.encode(head + self.as_text(text) + tail)

    def prompts(
        self, prefix: str, questions: Sequence[str], context: int
    ) -> tuple[list[int], list[list[int]]]:
        """`prompt(prefix + question)` for each question, as a shared stem and branches that are not empty.

        A long prefix is tokenised once.
        """
        stem: list[int] = []
        branches = [self.prompt(prefix[-_OVERLAP:] + question) for question in questions]
        if len(prefix) > _OVERLAP:
            # Every branch has the same true tokens before the point at which the first leaves its stand-in.
            first = self.prompt(prefix + questions[0])
            exact = shared_length([first[::-1], branches[0][::-1]])
            skipped = len(branches[0]) - exact
            if shared_length(branches) > skipped:
                stem, branches = first[: len(first) - exact], [branch[skipped:] for branch in branches]
            else:
                branches = [self.prompt(prefix + question) for question in questions]
        require_fit(len(stem) + max(map(len, branches)), 1, context)
        shared = min(shared_length(branches), min(map(len, branches)) - 1)
        return stem + branches[0][:shared], [branch[shared:] for branch in branches]

    def opening(self, request: Request, context: int) -> list[int]:
        """A request's prompt, if the context has room for it and for all that may follow."""
        if request.image is not None:
            raise UnitError("this model was not loaded to read images")
        tokens = self.prompt(request.prompt, think=request.reasons)
        closing = len(self.encode(self.thinking.close("")[1]))
        reasoning = request.reasoning_tokens + closing if request.reasons else 0
        require_fit(len(tokens), reasoning + request.max_tokens, context)
        return tokens

    def stop_ids(self, configured: int | list[int] | None) -> list[int]:
        """Tokens that end an answer. Converted models often leave their end of turn out of their settings."""
        ids = list(configured) if isinstance(configured, list) else [configured]
        end_of_turn = self._control.match(self._frames[False][1])
        ids += [self.tokenizer.eos_token_id, *(self.encode(end_of_turn[0]) if end_of_turn else [])]
        return [id_ for id_ in dict.fromkeys(ids) if id_ is not None]

    def label_ids(self, labels: Sequence[str]) -> list[int]:
        """The token with which each label would open the answer."""
        tail = self._frames[False][1]
        before = self.encode(tail)
        ids = []
        for label in labels:
            tokens = self.encode(tail + label)
            ids.append(tokens[len(before)] if tokens[: len(before)] == before else self.encode(label)[0])
        if len(set(ids)) < len(ids):
            raise InputError(
                f"The labels {', '.join(labels)} do not start with different tokens in this model."
            )
        return ids

    def _use(self, style: ReasoningFormat) -> None:
        self.thinking = style
        self._frames = {think: self._frame(think) for think in (False, True)}

    def _frame(self, think: bool) -> tuple[str, str]:
        """The text before and after a user's words."""
        head, _, tail = self._published[think].rpartition(_SLOT)
        style, mark = self.thinking, self.thinking.opens.strip()
        if style is PROSE or (tail.endswith(mark) if think else self._has_switch):
            # The model was trained on what its template writes, so that is left alone wherever it serves.
            return head, tail
        if think or style.ends not in tail.partition(mark)[2]:
            # Many thinking models have no switch, so their reasoning is opened, or closed empty, here.
            tail = tail.partition(mark)[0].removesuffix(style.ends) + style.opens
            tail += "" if think else "\n" * style.opens.endswith("\n") + style.ends + style.leads
        return head, tail

    def _rendered(self, content: object, think: bool) -> str:
        if not self._source:
            return f"{self.tokenizer.bos_token or ''}{_SLOT}\n"
        text: str = self.tokenizer.apply_chat_template(
            [{"role": "user", "content": content}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=think,
            # Granite's name for the same switch.
            thinking=think,
            chat_template=self._source,
        )
        return text
