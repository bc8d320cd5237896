"""Models with random weights, each built once in the folder that both processes share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    Idefics3ImageProcessor,
    Idefics3Processor,
)

from predcouncil.agents.scorer.prompts import PROMPTS
from predcouncil.ontology import load_glossary
from predcouncil.ontology.exam import exam_for
from tests.engines.tiny import new_tokenizer, tiny_gpt2, tiny_model
from tests.speech.reference import tiny_speech_model

PASSAGES = [case.evidence for case in exam_for().cases]
CLAIMS = [factor.claim for factor in load_glossary().factors]

# The members of `light`, as their config.json has them.
LIGHT = {
    "smollm3-3b": {
        "model_type": "smollm3",
        "vocab_size": 128256,
        "hidden_size": 2048,
        "intermediate_size": 11008,
        "num_hidden_layers": 36,
        "num_attention_heads": 16,
        "num_key_value_heads": 4,
        "rope_theta": 5e6,
    },
    "granite-3.3-2b": {
        "model_type": "granite",
        "vocab_size": 49159,
        "hidden_size": 2048,
        "intermediate_size": 8192,
        "num_hidden_layers": 40,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
        "rope_theta": 1e7,
        "attention_multiplier": 0.015625,
        "embedding_multiplier": 12.0,
        "residual_multiplier": 0.22,
        "logits_scaling": 8.0,
    },
}
_CHAT = "User: {{ messages[0].content }}<|endoftext|>\nAssistant:\n"
_IMAGE_CHAT = "User:<image>{{ messages[0].content[1].text }}<end_of_utterance>\nAssistant:"
_SMALL = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 2}


def _tokenizer(chat_template: str | None = None) -> Any:
    """It has learned the texts that it will read, so a word is about one token, as in a real one."""
    tokenizer = new_tokenizer(" ".join([*PASSAGES, *CLAIMS, *PROMPTS.values()]), 4000)
    tokenizer.pad_token, tokenizer.chat_template = tokenizer.eos_token, chat_template
    return tokenizer


def _once(build: Callable[..., object]) -> Callable[..., str]:
    def folder_of(shared: Path, *names: str) -> str:
        folder = shared / "-".join([build.__name__, *names])
        if not folder.exists():
            torch.manual_seed(0)
            build(folder, *names)
        return str(folder)

    return folder_of


@_once
def chat(folder: Path, family: str) -> None:
    tokenizer = _tokenizer(_CHAT)
    tiny_model(family, folder, tokenizer, vocab_size=len(tokenizer))


@_once
def light(folder: Path, member: str) -> None:
    config = AutoConfig.for_model(**LIGHT[member], tie_word_embeddings=True)
    AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    _tokenizer(_CHAT).save_pretrained(folder)


@_once
def embedder(folder: Path) -> None:
    tokenizer = _tokenizer()
    config = AutoConfig.for_model("bert", **_SMALL, vocab_size=len(tokenizer), initializer_range=0.1)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


@_once
def vision(folder: Path) -> None:
    """SmolVLM's architecture."""
    tiles = Idefics3ImageProcessor(size={"longest_edge": 128}, max_image_size={"longest_edge": 64})
    processor = Idefics3Processor(tiles, _tokenizer(), image_seq_len=4, chat_template=_IMAGE_CHAT)
    sizes = _SMALL | {"initializer_range": 0.2}
    config = AutoConfig.for_model(
        "idefics3",
        text_config=sizes
        | {"model_type": "llama", "vocab_size": len(processor.tokenizer), "pad_token_id": 0},
        vision_config=sizes | {"image_size": 64, "patch_size": 16},
        image_token_id=processor.image_token_id,
        pad_token_id=0,
        scale_factor=2,
    )
    AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)


@_once
def gpt2(folder: Path) -> None:
    tiny_gpt2(folder, _tokenizer())


@_once
def wav2vec2(folder: Path, norm: str) -> None:
    """Base models have a `group` norm, and large ones a `layer` norm."""
    large = norm == "layer"
    codes = {"num_codevectors_per_group": 8, "codevector_dim": 8, "proj_codevector_dim": 8}
    tiny_speech_model(folder, feat_extract_norm=norm, do_stable_layer_norm=large, conv_bias=large, **codes)
