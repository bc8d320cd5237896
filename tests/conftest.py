import os
from pathlib import Path

import pytest
from hypothesis import settings

from predcouncil.ontology import load_glossary

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real public data."""
    if not os.environ.get("PREDCOUNCIL_TEST_DATA"):
        pytest.skip("PREDCOUNCIL_TEST_DATA does not name a folder of real data")
    return Path(os.environ["PREDCOUNCIL_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def hpc():
    return load_glossary("hpc-36")
