"""What has been learnt from the hub once is never asked again."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.hub import serving

FILES = dict.fromkeys(("model.safetensors", "config.json"), b"{}")
# The hub's client reads its settings when it is imported, so each use is a process.
USE = """
import sys
from predcouncil.engines import hub
from predcouncil.schemas.council import Model

for revision in sys.argv[1:]:
    used, unused = (Model(model=f"lab/{name}", revision=revision or None) for name in ("used", "unused"))
    print(hub.is_cached(used), hub.files(hub.pin(used)).name[0])
    hub.weight_bytes(hub.pin(unused))
"""


@pytest.fixture
def use(tmp_path):
    """Gives what a process printed, and what it asked of the hub."""

    def run(*revisions, script=USE, **settings):
        server.asked = []
        others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        own = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": server.url}
        command = [sys.executable, "-c", script, *revisions]
        done = subprocess.run(command, env=others | own | settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.split(), server.asked

    with serving({"lab/used": FILES, "lab/unused": FILES, "gated/model": FILES}) as server:
        yield run


def test_a_second_run_asks_nothing_and_a_tag_is_not_taken_for_main(use):
    assert use("early", "")[0] == ["False", "b", "False", "a"]
    assert use("early", "", "main") == (["True", "b", "True", "a", "True", "a"], [])


def test_a_cache_with_commits_alone_is_used_offline_and_named_by_one_question(use, tmp_path):
    use("")
    shutil.rmtree(tmp_path / "assets")
    script = USE.replace("hub.weight_bytes", "# ")
    assert use("", script=script, HF_HUB_OFFLINE="1") == (["True", "a"], [])
    printed, asked = use("", script=script)
    assert (printed, len([path for path in asked if "lab/used" in path])) == (["True", "a"], 1)
    assert use("", script=script) == (["True", "a"], [])


DOWNLOAD = """
import sys
from predcouncil.actors.downloads import download
from predcouncil.actors.work import Observer
from predcouncil.engines import hub
from predcouncil.errors import InputError
from predcouncil.schemas.council import Model

hub.free_bytes = lambda: int(sys.argv[1])
try:
    download([Model(model=name) for name in sys.argv[2:]], Observer())
except InputError as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("free", "other", "cause"), [("1000", "gated/model", "hf auth login"), ("3", "lab/unused", "larger disk")]
)
def test_a_gated_model_or_a_full_disk_is_refused_before_any_download(use, tmp_path, free, other, cause):
    printed, _ = use(free, "lab/used", other, script=DOWNLOAD)
    assert cause in " ".join(printed)
    assert not list(tmp_path.rglob("*.safetensors"))
