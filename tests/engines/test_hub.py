"""What has been learnt from the hub once is never asked again."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMITS = {"main": "a" * 40, "early": "b" * 40}
FILES = ("model.safetensors", "config.json")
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


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        commit = COMMITS["early" if "early" in self.path or COMMITS["early"] in self.path else "main"]
        if "/tree/" in self.path:
            answer = [{"type": "file", "path": name, "size": 2, "oid": name} for name in FILES]
        elif "/api/" in self.path:
            answer = {"id": "lab/x", "sha": commit, "siblings": [{"rfilename": n, "size": 2} for n in FILES]}
        else:
            answer = {}
        content = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def use(tmp_path):
    """Gives what a process printed, and what it asked of the hub."""

    def run(*revisions, script=USE, **settings):
        server.asked = []
        others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        own = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        command = [sys.executable, "-c", script, *revisions]
        done = subprocess.run(command, env=others | own | settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.split(), server.asked

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield run
        server.shutdown()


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
