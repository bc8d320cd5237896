import pytest
import torch

from predcouncil import imlepp
from predcouncil.actors.coordinator import Coordinator
from predcouncil.agents.imlepp.tasks import sampler


@pytest.fixture
def performed(monkeypatch):
    """Runs the samplers' tasks in this process, which saves starting Ray. Lists the functions called."""
    names, threads = [], torch.get_num_threads()

    def run(coordinator, roles):
        queue = coordinator.queues.get(roles[0], ())
        while queue:
            ticket = queue.popleft()
            call = ticket.batch.shared()
            names.append(call.function.__name__)
            coordinator.settle(ticket, sampler()(call, [None]))

    monkeypatch.setattr(Coordinator, "run", run)
    yield names
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """One folder for all tests, so that a model with the same settings is trained once."""
    return tmp_path_factory.mktemp("imlepp")


@pytest.fixture
def experiment(performed, folder):
    """experiment("necker", seeds=2, settings={...}) gives what `predcouncil.imlepp` does."""
    return lambda name, **options: imlepp(name, folder, **options)
