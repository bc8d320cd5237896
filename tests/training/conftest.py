import pytest

from tests.brain.conftest import sent as sent
from tests.engines.tiny import new_tokenizer, tiny_gpt2
from tests.training.runs import write_story


@pytest.fixture(scope="session")
def gpt2(tmp_path_factory):
    """Its vocabulary is so small that many words have several tokens."""
    text = write_story(tmp_path_factory.mktemp("text") / "story.txt").read_text().replace("\n", " ")
    return tiny_gpt2(tmp_path_factory.mktemp("gpt2"), new_tokenizer(text, 345))
