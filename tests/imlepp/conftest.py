import pytest
import torch

from predcouncil import imlepp
from tests.in_process import run_in_process


@pytest.fixture
def performed(monkeypatch):
    """Runs the samplers' tasks in this process, which saves starting Ray. Lists the functions called."""
    names, threads = [], torch.get_num_threads()
    run_in_process(monkeypatch, on_batch=lambda _role, call, _items: names.append(call.function.__name__))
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
