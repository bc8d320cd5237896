"""A member of `light` against llama.cpp, on the same model and the questions that a real paper raises.

The peer is built for this CPU by `pip install llama-cpp-python`. It gets its fastest format, Q4_0, and flash
attention. It keeps the prefix's cache between calls as we do, and reads a call's questions as one batch.
Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/llama_cpp_peer.py SmolLM3-3B-Q4_0.gguf
"""

import os
import sys
import time
from collections.abc import Sequence

import llama_cpp as llama
from agreement.corpus import paper

from predcouncil.agents.scorer.judge import Judge
from predcouncil.agents.scorer.prompts import LABELS
from predcouncil.agents.scorer.rate import rate
from predcouncil.agents.scorer.retrieval import PassageRetriever
from predcouncil.councils import load_council
from predcouncil.engines.templates import ChatTemplate
from predcouncil.engines.transformers.chat import ChatEngine
from predcouncil.engines.trie import shared_length
from predcouncil.ontology import load_glossary

PAPER, FACTORS = "Basinski2025", slice(None, None, 12)
_TOKENS, _SEQUENCES = 4096, 64


class Recorder:
    def __init__(self, engine: ChatEngine) -> None:
        self.engine, self.calls = engine, []

    def rate(self, prefix: str, questions: Sequence[str], labels: Sequence[str]) -> list[list[float]]:
        self.calls.append((prefix, questions))
        return self.engine.rate(prefix, questions, labels)


class LlamaCpp:
    def __init__(self, file: str, template: ChatTemplate) -> None:
        llama.llama_backend_init()
        model = llama.llama_model_load_from_file(file.encode(), llama.llama_model_default_params())
        settings = llama.llama_context_default_params()
        settings.n_ctx, settings.n_batch, settings.n_seq_max = _TOKENS, _TOKENS, _SEQUENCES
        settings.n_threads = settings.n_threads_batch = os.cpu_count()
        settings.kv_unified, settings.flash_attn_type = True, llama.LLAMA_FLASH_ATTN_TYPE_ENABLED
        self.context = llama.llama_init_from_model(model, settings)
        self.memory, self.batch = llama.llama_get_memory(self.context), llama.llama_batch_init(_TOKENS, 0, 1)
        self.template, self.stem, self.tokens = template, [], 0

    def rate(self, prefix: str, questions: Sequence[str], labels: Sequence[str]) -> list[list[float]]:
        stem, branches = self.template.prompts(prefix, questions, _TOKENS)
        end = shared_length([stem, self.template.prompt(prefix)])
        stem, branches = stem[:end], [stem[end:] + branch for branch in branches]
        kept, self.stem = shared_length([stem, self.stem]), stem
        llama.llama_memory_seq_rm(self.memory, 0, kept, -1)
        self._decode({0: stem[kept:]}, kept)
        sequences = dict(enumerate(branches, start=1))
        for sequence in sequences:
            llama.llama_memory_seq_cp(self.memory, 0, sequence, -1, -1)
        logits = [llama.llama_get_logits_ith(self.context, end) for end in self._decode(sequences, len(stem))]
        for sequence in sequences:
            llama.llama_memory_seq_rm(self.memory, sequence, -1, -1)
        return [[row[token] for token in self.template.label_ids(labels)] for row in logits]

    def _decode(self, sequences: dict[int, list[int]], start: int) -> list[int]:
        batch, ends, at = self.batch, [], 0
        for sequence, tokens in sequences.items():
            for place, token in enumerate(tokens):
                batch.token[at], batch.pos[at], batch.n_seq_id[at] = token, start + place, 1
                batch.seq_id[at][0], batch.logits[at] = sequence, sequence > 0 and place == len(tokens) - 1
                at += 1
            ends.append(at - 1)
        batch.n_tokens, self.tokens = at, self.tokens + at
        assert not at or llama.llama_decode(self.context, batch) == 0
        return ends


def replay(engine: ChatEngine | LlamaCpp, calls: list) -> tuple[float, list[int]]:
    """The seconds taken, and the likeliest label for each question."""
    start = time.perf_counter()
    rows = [row for prefix, questions in calls for row in engine.rate(prefix, questions, LABELS)]
    return time.perf_counter() - start, [row.index(max(row)) for row in rows]


def main(file: str) -> None:
    light, glossary, source = load_council("light"), load_glossary(), paper(PAPER)
    member, factors = light.members[0], glossary.factors[FACTORS]
    tasks = dict(zip(factors, PassageRetriever(light.retriever)(source, factors), strict=True))
    recorder = Recorder(ChatEngine(member))
    start = time.perf_counter()
    rate(Judge(recorder), source, glossary, tasks)
    ours = time.perf_counter() - start
    whole, our_labels = replay(ChatEngine(member.model_copy(update={"head": None})), recorder.calls)
    peer = LlamaCpp(file, recorder.engine.template)
    theirs, their_labels = replay(peer, recorder.calls)
    same = sum(a == b for a, b in zip(our_labels, their_labels, strict=True))
    print(f"{len(our_labels)} questions, {peer.tokens:,} tokens to compute, {os.cpu_count()} cores")
    for name, seconds in {"llama.cpp": theirs, "ours, all layers": whole, "ours, as in light": ours}.items():
        print(
            f"{name}: {seconds:.1f} s, {peer.tokens / seconds:.0f} tokens a second, {theirs / seconds:.2f}×"
        )
    print(f"With all layers, the two give the same label to {same} questions.")


if __name__ == "__main__":
    main(sys.argv[1])
