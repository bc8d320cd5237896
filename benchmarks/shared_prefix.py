"""Questions behind a shared prefix: `rate` against a bare prefill, which is its limit, and a plain cache.

The peer is transformers' own recipe, a copy of the prefix's cache for each question, timed on a sample.
Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/shared_prefix.py
"""

import os
import time
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path

import pymupdf
import torch
from transformers import DynamicCache

from predcouncil.engines.transformers.chat import ChatEngine
from predcouncil.engines.trie import packs
from predcouncil.ontology import load_glossary
from predcouncil.schemas.council import Model

SAMPLE = 10


def seconds(work: Callable[[], object]) -> float:
    """CPU time on one thread, which other jobs on the machine disturb least."""
    start = time.process_time()
    work()
    return time.process_time() - start


@torch.inference_mode()
def compare(engine: ChatEngine, prefix: str, questions: list[str]) -> None:
    stem, branches = engine.template.prompts(prefix, questions, engine.context)
    cache = DynamicCache(config=engine.network.config)

    def feed(tokens: list[int], cache: DynamicCache) -> None:
        engine.network(input_ids=torch.tensor([tokens]), cache=cache, logits_to_keep=1)

    prefill = seconds(lambda: feed(stem, cache))
    sample = branches[:: len(branches) // SAMPLE]
    peer = prefill + seconds(lambda: [feed(tokens, deepcopy(cache)) for tokens in sample]) * len(
        branches
    ) / len(sample)
    ours = seconds(lambda: engine.rate(prefix, questions, ["Yes", "No"]))
    nodes = len(next(packs(branches, 10**9)).tokens)
    print(
        f"{len(stem):,} prefix tokens, {len(questions)} questions ({sum(map(len, branches)):,} tokens, "
        f"{nodes:,} in a trie): prefill {prefill:.1f} s, rate {ours:.1f} s, a cache copy each {peer:.1f} s"
    )


def main() -> None:
    torch.set_num_threads(1)
    engine = ChatEngine(Model(model="HuggingFaceTB/SmolLM2-135M-Instruct", precision="float32"))
    pdf = min(Path(os.environ["PREDCOUNCIL_TEST_DATA"], "papers/pdf").glob("*.pdf"))
    tokens = engine.template.encode(
        " ".join(word for page in pymupdf.open(pdf) for word in page.get_text().split())
    )
    claims = [text for factor in load_glossary().factors for text in (factor.claim, factor.opposite)]
    questions = [f"{claim} For {kind} oddballs?" for claim in claims for kind in ("local", "global")]
    compare(engine, engine.template.decode(tokens[:6000]) + "\n\nYes or No: ", questions)
    sentences = [engine.template.decode(tokens[start : start + 30]) for start in range(0, 300 * 15, 15)]
    compare(engine, engine.template.decode(tokens[:200]) + "\n\nYes or No: ", sentences)


if __name__ == "__main__":
    main()
