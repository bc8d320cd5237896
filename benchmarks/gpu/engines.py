"""Checks of the transformers engines: rating, writing, embedding and describing images."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

from benchmarks.gpu import models
from benchmarks.gpu.checking import Check, Work
from benchmarks.gpu.models import CLAIMS, PASSAGES
from predcouncil.agents.scorer.prompts import LABELS, PROMPTS, question
from predcouncil.agents.speech.targets import TargetEncoder
from predcouncil.engines.base import Request
from predcouncil.engines.registry import load_engine
from predcouncil.engines.transformers.embedding import TextEmbedder
from predcouncil.engines.transformers.head import Head
from predcouncil.schemas.council import Model, Sampling
from tests.engines.test_vision import circle
from tests.engines.tiny import FAMILIES

_GREEDY = Sampling(temperature=0)
# Two to four times what bfloat16 costs on a CPU. A random Mamba loses too much there for any tolerance.
_IN_16_BITS = dict.fromkeys(("llama", "granite", "mistral", "gemma3_text"), 0.1) | dict.fromkeys(
    ("gpt_oss", "qwen3_5_text", "bamba", "lfm2"), 0.5
)
_SCHEMA = {
    "type": "object",
    "properties": {"verdict": {"enum": list(LABELS)}, "quote": {"type": "string", "maxLength": 20}},
    "required": ["verdict", "quote"],
    "additionalProperties": False,
}


def _rating(model: Model, passages: int) -> Work:
    """Six statements about each passage. As in a paper, no two prompts are of one length."""
    engine = load_engine(model)
    about = {"options": PROMPTS["options"], "title": "Deviant tones", "section": "Results", "notes": ""}
    calls = [
        (
            PROMPTS["passage"].format(text=" ".join(PASSAGES[index : index + 2]), **about),
            [question(claim) for claim in CLAIMS[index : index + 6]],
        )
        for index in range(passages)
    ]
    return lambda: {"log probability": np.log(np.vstack([engine.rate(*call, LABELS) for call in calls]))}


def rate(family: str, folder: Path, precision: str) -> Work:
    return _rating(Model(model=models.chat(folder, family), context=4096, precision=precision), 3)


def rate_with_head(adapted: bool, folder: Path, precision: str) -> Work:
    draw = partial(torch.randn, generator=torch.Generator().manual_seed(0))
    head = Head(1, LABELS, draw(len(LABELS), 32) / 4, draw(len(LABELS)))
    adapters = {"model.layers.0.mlp.up_proj": (draw(32, 2) / 4, draw(2, 48) / 4)} if adapted else {}
    replace(head, adapters=adapters).save(file := folder / "head.safetensors")
    return _rating(Model(model=models.chat(folder, "llama"), head=str(file), precision=precision), 3)


def rate_light(member: str, folder: Path, precision: str) -> Work:
    return _rating(Model(model=models.light(folder, member), head=member, precision=precision), 10)


def rate_in_vllm(folder: Path, precision: str) -> Work:
    """Two members that share a card. The reference is the transformers engine."""
    engine = "vllm" if torch.cuda.is_available() else "transformers"
    settings = {"engine": engine, "precision": precision, "context": 4096, "memory_gb": 9}
    works = {each: _rating(Model(model=models.light(folder, each), **settings), 3) for each in models.LIGHT}
    return lambda: {member: work()["log probability"] for member, work in works.items()}


def _writing(model: Model, requests: list[Request], *, vision: bool = False) -> Work:
    engine = load_engine(model, vision=vision)
    if vision:
        # The GPU tiles its images and the CPU does not, so it is told to.
        engine.processor.image_processor.do_image_splitting |= not torch.cuda.is_available()

    def work() -> dict[str, list[str]]:
        texts = [reply.reasoning + reply.text for reply in engine.generate(requests)]
        assert len(set(texts)) > len(texts) / 2, "replies that are alike would tell nothing"
        return {"text": texts}

    return work


def generate(family: str, folder: Path, precision: str) -> Work:
    """Greedy, sampled, and held to a schema after reasoning."""
    styles = [{"sampling": _GREEDY}, {}, {"schema": _SCHEMA, "reasoning_tokens": 8}]
    requests = [Request(claim, 24, **style) for claim in CLAIMS[:2] for style in styles]
    return _writing(Model(model=models.chat(folder, family), context=4096, precision=precision), requests)


def generate_briefly(folder: Path, precision: str) -> Work:
    """In 16 bits a near tie can tip, and all that follows it would differ."""
    requests = [Request(claim, 2, _GREEDY) for claim in CLAIMS]
    return _writing(Model(model=models.chat(folder, "llama"), precision=precision), requests)


def describe(tokens: int, folder: Path, precision: str) -> Work:
    """Each caption comes with several images, so only the image can set those replies apart."""
    images = [circle(colour) for colour in ("red", "green", "blue", "black", "yellow", "cyan")]
    requests = [Request(claim, tokens, _GREEDY, image=image) for claim in CLAIMS[:4] for image in images]
    return _writing(Model(model=models.vision(folder), precision=precision), requests, vision=True)


def embed(folder: Path, precision: str) -> Work:
    model = Model(model=models.embedder(folder), precision=precision)
    embedder, annotator = TextEmbedder(model), TargetEncoder("", model)
    sentences = [(tuple(claim.split()), 0) for claim in CLAIMS]
    return lambda: {
        "retrieval": embedder([*PASSAGES, *CLAIMS]).numpy(),
        "probe targets": annotator(None, [("sentences", sentences)])[0]["values"],
    }


CHECKS = [
    *(Check(f"rate, {family}", partial(rate, family), 1e-3) for family in FAMILIES),
    *(
        Check(f"rate, {each}, auto", partial(rate, each), limit, "auto")
        for each, limit in _IN_16_BITS.items()
    ),
    Check("rate, llama, float16", partial(rate, "llama"), 0.03, "float16"),
    Check("rate with a head", partial(rate_with_head, False), 1e-3),
    Check("rate with adapters", partial(rate_with_head, True), 1e-3),
    Check("rate with adapters, auto", partial(rate_with_head, True), 0.2, "auto"),
    *(
        Check(f"rate at full size, {each}, auto", partial(rate_light, each), 0.2, "auto")
        for each in models.LIGHT
    ),
    *(
        Check(f"generate, {each}", partial(generate, each), 0)
        for each in ("llama", "gemma3_text", "qwen3_5_text")
    ),
    Check("generate, llama, auto", generate_briefly, 0.3, "auto"),
    Check("describe images", partial(describe, 12), 0),
    Check("describe images, auto", partial(describe, 2), 0.3, "auto"),
    Check("embed", embed, 1e-3),
    Check("embed, auto", embed, 0.05, "auto"),
]
if find_spec("vllm"):
    CHECKS.append(Check("rate in vLLM, two members, auto", rate_in_vllm, 0.2, "auto", in_process=False))
