"""Vision-language models in transformers."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from more_itertools import chunked
from transformers import AutoModelForImageTextToText, AutoProcessor

from predcouncil.engines import hub
from predcouncil.engines.base import Reply, Request
from predcouncil.engines.images import open_image
from predcouncil.engines.templates import TOKENIZER_OPTIONS, control_pattern, escape_control_tokens
from predcouncil.engines.transformers.runtime import batches_by_length, load_small
from predcouncil.schemas.council import Model

_IMAGES_AT_ONCE = 8
# On a CPU, writing one more batch of answers costs about as much as reading this much padding.
_PADDING_TOKENS = 1500


class VisionEngine:
    """Describes images greedily, several at a time."""

    def __init__(self, model: Model) -> None:
        self.network = load_small(AutoModelForImageTextToText, model)
        self.processor: Any = AutoProcessor.from_pretrained(hub.files(model), **TOKENIZER_OPTIONS)
        self.processor.tokenizer.padding_side = "left"
        # Tiling multiplies the cost of a figure by up to 17, which only an accelerator can bear.
        if self.network.device.type == "cpu":
            self.processor.image_processor.do_image_splitting = False
        self._control = control_pattern(self.processor.tokenizer)

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        lengths = [len(self.processor.tokenizer.encode(request.prompt)) for request in requests]
        most_padding = _PADDING_TOKENS if self.network.device.type == "cpu" else math.inf
        replies: dict[int, Reply] = {}
        for alike in batches_by_length(lengths, most_padding, math.inf):
            for batch in chunked(alike, _IMAGES_AT_ONCE):
                replies.update(zip(batch, self._answer([requests[each] for each in batch]), strict=True))
        return [replies[each] for each in range(len(requests))]

    @torch.inference_mode()
    def _answer(self, requests: Sequence[Request]) -> list[Reply]:
        inputs = self.processor(
            text=[self._turn(request.prompt) for request in requests],
            images=[[open_image(request.image or b"")] for request in requests],
            padding=True,
            add_special_tokens=False,
            return_tensors="pt",
        ).to(self.network.device, self.network.dtype)
        limit = max(request.max_tokens for request in requests)
        tokens = self.network.generate(**inputs, do_sample=False, max_new_tokens=limit)
        special = self.processor.tokenizer.all_special_ids
        return [
            Reply(
                self.processor.decode(answer, skip_special_tokens=True).strip(),
                finished=answer[-1] in special,
            )
            for answer in tokens[:, inputs["input_ids"].shape[1] :].tolist()
        ]

    def _turn(self, prompt: str) -> str:
        content = [{"type": "image"}, {"type": "text", "text": escape_control_tokens(prompt, self._control)}]
        turn: str = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        return turn
