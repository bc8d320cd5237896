import pytest
import torch
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.host import Host
from predcouncil.engines import hub
from predcouncil.schemas.council import Model
from tests.brain.studies import GPT2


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

    def run(coordinator, roles):
        for role in roles:
            host, queue = Host(), coordinator.queues.get(role, ())
            assert not queue or (role.needs().memory_gb > 0 and host.load(role.build) is None)
            while queue:
                ticket = queue.popleft()
                items = list(ticket.batch.units.values())
                batches.append((role.name, len(items)))
                coordinator.settle(ticket, host.run(ticket.batch.shared(), items, 1))

    monkeypatch.setattr(Coordinator, "run", run)
    return batches
