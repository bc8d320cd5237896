import pytest

from tests.jobs.commands import write_papers
from tests.judge import fit_judge


@pytest.fixture(scope="session")
def demo_papers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo papers é")
    write_papers(folder)
    return folder


@pytest.fixture(scope="session")
def judge(demo_papers, tmp_path_factory):
    """A real small model, whose head is fitted to the demo's papers: it tests the job, not the judge."""
    return fit_judge(demo_papers, tmp_path_factory.mktemp("judge"))


@pytest.fixture(scope="package", autouse=True)
def own_exam_cache(tmp_path_factory):
    """Exams are sat anew, and none is left in the user's cache. Models still come from theirs."""
    from huggingface_hub.constants import HF_HOME

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", HF_HOME)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
