"""Random-weight models of each cache family, with a real tokenizer."""

import torch
from transformers import AutoConfig, AutoModelForCausalLM, GPT2Config, GPT2LMHeadModel, GPT2Tokenizer

from predcouncil.engines import hub
from predcouncil.engines.templates import load_tokenizer
from predcouncil.schemas.council import Model

SMOL = Model(model="HuggingFaceTB/SmolLM2-135M-Instruct", precision="float32")

_SIZES = {
    "vocab_size": 49152,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 4096,
    "initializer_range": 0.2,
    "eos_token_id": 2,
    "pad_token_id": 2,
}
_WINDOWS = {"sliding_window": 12, "layer_types": ["sliding_attention", "full_attention"]}
FAMILIES = {
    "llama": {},
    "granite": {"logits_scaling": 3.0, "attention_multiplier": 0.2},
    "mistral": {"sliding_window": 12},
    "gemma3_text": _WINDOWS | {"sliding_window_pattern": 2, "query_pre_attn_scalar": 8},
    "gpt_oss": _WINDOWS | {"num_local_experts": 2, "num_experts_per_tok": 1},
    "qwen3_5_text": {
        "layer_types": ["linear_attention", "full_attention"],
        "full_attention_interval": 2,
        "linear_key_head_dim": 32,
        "linear_value_head_dim": 32,
        "linear_num_key_heads": 1,
        "linear_num_value_heads": 2,
    },
    "mamba": {},
    "bamba": {"mamba_n_heads": 4, "mamba_d_state": 8, "mamba_chunk_size": 16, "attn_layer_indices": [1]},
    "lfm2": {"layer_types": ["conv", "full_attention"], "block_dim": 32, "block_ff_dim": 48},
}


def tiny_model(family, folder, tokenizer=None, **changes):
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **_SIZES | FAMILIES[family] | changes)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    (tokenizer or load_tokenizer(hub.files(SMOL))).save_pretrained(folder)
    return Model(model=str(folder), precision="float32")


def new_tokenizer(text, size):
    return GPT2Tokenizer().train_new_from_iterator([text], size, show_progress=False)


def tiny_gpt2(folder, tokenizer):
    """Three random layers of GPT-2's kind."""
    tokenizer.save_pretrained(folder)
    torch.manual_seed(1)
    sizes = {"n_embd": 24, "n_layer": 3, "n_head": 2, "n_positions": 64, "vocab_size": len(tokenizer)}
    config = GPT2Config(**sizes, initializer_range=0.1, bos_token_id=0, eos_token_id=0)
    GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


def uncached(folder, prefix, questions, labels):
    """Label probabilities by one plain pass for each question, with none of the engines' code."""
    tokenizer = load_tokenizer(folder)
    network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    ids = [tokenizer.encode(label)[0] for label in labels]
    rows = []
    for question in questions:
        turn = [{"role": "user", "content": prefix + question}]
        inputs = tokenizer.apply_chat_template(turn, add_generation_prompt=True, return_tensors="pt")
        with torch.inference_mode():
            rows.append(network(**inputs, use_cache=False, logits_to_keep=1).logits[0, -1, ids].softmax(-1))
    return torch.stack(rows).numpy()
