"""A model hub on loopback."""

import hashlib
import json
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMITS = {"main": "a" * 40, "early": "b" * 40}


class _Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        commit = COMMITS["early" if "early" in self.path or COMMITS["early"] in self.path else "main"]
        path = self.path.partition("?")[0]
        model, name = re.match(r"(?:/api/models)?/([^/]*/[^/]*).*?([^/]*)$", path).groups()
        files = self.server.models.get(model, {})
        listed = [{"path": each, "rfilename": each, "size": len(files[each])} for each in files]
        if "/tree/" in path:
            content = json.dumps([each | {"type": "file", "oid": each["path"]} for each in listed]).encode()
        elif "/api/" in path:
            content = json.dumps({"id": model, "sha": commit, "siblings": listed}).encode()
        else:
            content = files.get(name, b"")
        refused = self.command == "GET" and name == self.server.refuses
        # The other files arrive first.
        time.sleep(refused)
        gated = model.startswith("gated/") and "/resolve/" in path
        self.send_response(403 if refused or gated else 200 if content else 404)
        self.send_header("Content-Length", str(len(content)))
        if gated:
            self.send_header("X-Error-Code", "GatedRepo")
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def serving(models, refuses=None):
    """`models` holds each model's files by name. The server's `asked` lists the requests that it got."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as server:
        vars(server).update(models=models, refuses=refuses, asked=[])
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
