import pytest
import torch
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

from predcouncil.engines import hub
from predcouncil.schemas.council import Model
from tests.brain.studies import GPT2
from tests.in_process import run_in_process


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A folder with three random layers of GPT-2's kind, and its real tokenizer."""
    folder = tmp_path_factory.mktemp("tiny-gpt2")
    torch.manual_seed(1)
    config = GPT2Config(n_embd=24, n_layer=3, n_head=2, n_positions=64, initializer_range=0.1)
    GPT2LMHeadModel(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(hub.files(Model(model=GPT2))).save_pretrained(folder)
    return folder


@pytest.fixture
def sent(monkeypatch):
    """Runs the real workers in this process, which saves starting Ray. Lists each batch's role and size."""
    batches = []
    run_in_process(monkeypatch, on_batch=lambda role, _, items: batches.append((role.name, len(items))))
    return batches
