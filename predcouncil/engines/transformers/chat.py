"""Chat models in transformers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AutoModelForCausalLM, DynamicCache

from predcouncil.engines import hub
from predcouncil.engines.base import Reply, Request
from predcouncil.engines.decoding import Decoder
from predcouncil.engines.devices import best_device
from predcouncil.engines.labels import LabelCheck
from predcouncil.engines.limits import answer_each, context_of
from predcouncil.engines.templates import ChatTemplate, load_tokenizer
from predcouncil.engines.transformers.adapter import Adapters
from predcouncil.engines.transformers.head import Head, keep_layers
from predcouncil.engines.transformers.int8 import quantise
from predcouncil.engines.transformers.packing import PACK_TOKENS, enable_packing, packed_logits
from predcouncil.engines.transformers.runtime import dtype_for, for_inference
from predcouncil.engines.trie import packs, shared_length, walk
from predcouncil.errors import InputError
from predcouncil.schemas.council import Model, head_file

# Given several tokens at once, these recurrent models start again from an empty state.
_RESET_STATE_ON_PREFILL = ("mamba", "falcon_mamba", "jamba", "zamba")
_STATEFUL = ("recurrent_gemma", "rwkv", "xlstm")
# The calibration text for int8 layers. It only has to resemble the prose that they will read.
_SAMPLE = (
    "Read this passage from a scientific paper, and say whether it supports the statement.\n\n"
    "Section: Results\nPassage: Earlier work (Ito et al., 2014) suggested that warming lowers seed mass. We "
    "therefore weighed 1,240 seeds from 31 plots over three summers. Mass did not differ between heated and "
    "control plots (2.4 ± 0.3 vs. 2.5 ± 0.2 mg; t(29) = 0.61, p = 0.55; Fig. 2b). However, germination was "
    "significantly faster after heating, and a model with two interacting hormones reproduced this effect. "
    "In patients, as in mice, cortical neurons responded more strongly to the first stimulus than to later "
    "ones.\n\nStatement: Higher temperatures make seeds lighter.\nAnswer Yes or No."
)


class ChatEngine:
    def __init__(self, model: Model, *, layers: int | None = None) -> None:
        """`layers` stops the network early, as a head does, so that a new head can be trained there."""
        folder, device = hub.files(model), best_device()
        self.head = Head.load(head_file(model.head)) if model.head else None
        int8 = device.type == "cpu" and model.precision == "auto"
        network: Any = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype="auto" if int8 else dtype_for(model, device),
            trust_remote_code=False,
            use_safetensors=True,
        )
        if network.config.model_type in _STATEFUL:
            raise InputError(
                f"Model {model.model!r} keeps state outside its cache, so it cannot be a member."
            )
        if layers := self.head.layers if self.head else layers:
            keep_layers(network, layers)
        self.network = network.eval().requires_grad_(False)
        self.template = ChatTemplate(load_tokenizer(folder))
        self.context = context_of(model, network.config.to_dict())
        self._decoder = Decoder(self.template, self.context, network.generation_config.eos_token_id)
        self.packs = enable_packing(network)
        self._check = LabelCheck()
        self._stem: list[int] = []
        self._cache = DynamicCache(config=network.config)
        if int8 and self.packs:
            quantise(network, network.get_output_embeddings(), self._read_sample)
        elif int8:
            # Recurrent layers read their projections' weights directly.
            network.float()
        for_inference(network, device)
        if self.head and self.head.adapters and not self.packs:
            raise InputError(f"Model {model.model!r} has layers other than attention, and takes no adapters.")
        self.adapters = Adapters(network, self.head.adapters if self.head else {})

    def count_tokens(self, text: str) -> int:
        return self.template.count_tokens(text)

    @torch.inference_mode()
    def rate(self, prefix: str, questions: Sequence[str], labels: Sequence[str]) -> list[list[float]]:
        if not questions:
            return []
        if self.head:
            logits = self.head.logits(self.states(prefix, questions), labels)
        else:
            logits = self._outputs(prefix, questions, self._narrowed(self.template.label_ids(labels)))
            if not self._check.passed:
                [whole] = self._outputs(prefix, questions[:1], self.network.get_output_embeddings())
                self._check.observe_logits(prefix, labels, whole.numpy(), self.template)
        return logits.double().softmax(-1).tolist()

    def states(self, prefix: str, questions: Sequence[str]) -> torch.Tensor:
        """What a head reads: the last layer's state after each question."""
        return self._outputs(prefix, questions, torch.nn.Identity())

    def _outputs(self, prefix: str, questions: Sequence[str], output: torch.nn.Module) -> torch.Tensor:
        stem, branches = self.template.prompts(prefix, questions, self.context)
        with self._output_layer(output):
            if self.packs:
                # The questions' common opening joins their pack: a pass of its own would cost more.
                end = shared_length([stem, self.template.prompt(prefix)])
                cache, found = self._cache_of(stem[:end]), dict[int, torch.Tensor]()
                with self.adapters.active():
                    for pack in packs([stem[end:] + branch for branch in branches], PACK_TOKENS):
                        found.update(zip(pack.ends, packed_logits(self.network, cache, pack), strict=True))
                outputs = [found[index] for index in range(len(branches))]
            else:
                outputs = walk(branches, self._cache_of(stem), self._feed)
        return torch.stack(outputs).float().cpu()

    def _cache_of(self, stem: list[int]) -> DynamicCache:
        """The last call's cache is kept, and what it shares with this stem is not computed again."""
        rewinds = self.packs and not any(self._cache.is_sliding)
        kept = shared_length([stem, self._stem]) if rewinds else 0
        self._stem = []
        if kept:
            if surplus := self._cache.get_seq_length() - kept:
                self._cache.crop(-surplus)
        else:
            self._cache = DynamicCache(config=self.network.config)
        if stem[kept:]:
            self._feed(stem[kept:], self._cache)
        self._stem = stem
        return self._cache

    @torch.inference_mode()
    def _read_sample(self) -> None:
        self._feed(self.template.prompt(_SAMPLE)[: self.context], DynamicCache(config=self.network.config))

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        if self.head:
            raise InputError("A model with a `head` can only rate: set `protocol: rate`, or remove the head.")
        return answer_each(requests, self._reply)

    @torch.inference_mode()
    def _reply(self, request: Request) -> Reply:
        cache = DynamicCache(config=self.network.config)
        return self._decoder.reply(request, lambda tokens: self._feed(tokens, cache).float().cpu().numpy())

    def _feed(self, tokens: list[int], cache: DynamicCache) -> torch.Tensor:
        """The logits of the next token. The cache grows by `tokens`."""
        seen, device = cache.get_seq_length(), self.network.device
        size = 1 if seen and self.network.config.model_type in _RESET_STATE_ON_PREFILL else len(tokens)
        # Some hybrid models do not count positions on from their cache.
        places = torch.arange(seen, seen + len(tokens), device=device)
        for ids, place in zip(
            torch.tensor(tokens, device=device).split(size), places.split(size), strict=True
        ):
            logits: torch.Tensor = self.network(
                input_ids=ids[None], position_ids=place[None], cache=cache, use_cache=True, logits_to_keep=1
            ).logits
        return logits[0, -1]

    def _narrowed(self, ids: list[int]) -> torch.nn.Module:
        """The output layer for these tokens alone."""
        whole = self.network.get_output_embeddings()
        narrow = torch.nn.Linear(whole.in_features, len(ids), bias=False, device="meta")
        narrow.weight = torch.nn.Parameter(whole.weight[ids])
        if whole.bias is not None:
            narrow.bias = torch.nn.Parameter(whole.bias[ids])
        return narrow

    @contextmanager
    def _output_layer(self, layer: torch.nn.Module) -> Iterator[None]:
        """Whatever scales or caps the logits after the output layer still runs."""
        whole = self.network.get_output_embeddings()
        self.network.set_output_embeddings(layer)
        try:
            yield
        finally:
            self.network.set_output_embeddings(whole)
