"""A chat server on loopback, with the faults that real ones are known for."""

import json
import math
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from more_itertools import sliced

from predcouncil.engines.server_probe import QUESTION

ANSWER = '{"score": {"value": 0.5}}'
_USUAL = {
    "keeps": 10**6,
    "tokenizes": True,
    "redirect": None,
    "models": [{"id": "judge", "max_model_len": 900}],
    # Whether it leaves a request with this path and body unanswered.
    "stalls": lambda path, body: False,
    # What it streams in place of an answer's pieces, and the seconds before each.
    "edit": lambda pieces: pieces,
    "pause": 0,
    # What it sends in place of its usual choice, given a request's body, and whether it rejects that body.
    "instead": lambda body: None,
    "rejects": lambda body: False,
    # The models that it lists at Ollama's own paths.
    "ollama": {},
}


class _Faulty(BaseHTTPRequestHandler):
    """Counts a word as a token, and misbehaves as its server's attributes say."""

    def do_GET(self):
        self.server.seen.append((self.path, dict(self.headers), None))
        if self.path in self.server.ollama:
            self.send(200, {"models": self.server.ollama[self.path]})
        else:
            # LM Studio too answers an unknown path with success.
            self.send(200, {"data": self.server.models})

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.seen.append((self.path, dict(self.headers), body))
        if server.stalls(self.path, body):
            server.has_stalled.set()
            server.closing.wait()
        elif self.path == "/tokenize":
            self.send(*((200, {"tokens": body["content"].split()}) if server.tokenizes else (404, {})))
        elif server.redirect:
            self.send(307, {}, Location=server.redirect)
        elif server.rejects(body):
            self.send(400, {})
        else:
            choice = server.instead(body) or server.choice
            words = len(str(body["messages"][0]["content"]).split())
            usage = {"prompt_tokens": min(words, server.keeps)} if server.keeps else None
            if body.get("stream"):
                self.stream(choice, usage if body["stream_options"]["include_usage"] else None)
            else:
                self.send(200, {"choices": [choice], "usage": usage})

    def send(self, status, content, **headers):
        self.begin(status, {"Content-Type": "application/json", **headers})
        self.wfile.write(json.dumps(content).encode())

    def stream(self, choice, usage):
        self.begin(200, {"Content-Type": "text/event-stream"})
        texts = choice["message"].items()
        pieces = [
            *(
                {"choices": [{"delta": {name: part}}]}
                for name, text in texts
                for part in sliced(text or "", 3)
            ),
            {"choices": [{"delta": {}, "finish_reason": choice["finish_reason"]}]},
            {"choices": [], "usage": usage},
        ]
        with suppress(ConnectionError):
            for piece in self.server.edit(pieces):
                if self.server.closing.wait(self.server.pause):
                    return
                self.wfile.write(f"data: {json.dumps(piece)}\n\n".encode())

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def choice_of(content, finish="stop", fields=None, logprobs=None):
    return {"message": {"content": content} | (fields or {}), "finish_reason": finish, "logprobs": logprobs}


def likeliest(probabilities):
    """The `logprobs` of an answer whose first token has these probabilities."""
    listed = [{"token": token, "logprob": math.log(p)} for token, p in probabilities.items()]
    return {"content": [{"top_logprobs": listed}]}


def is_probe(body):
    return body["messages"][0]["content"] == QUESTION


@contextmanager
def faulty_server(content=ANSWER, *, finish="stop", fields=None, logprobs=None, **faults):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Faulty) as server:
        vars(server).update(_USUAL | faults, seen=[], url=f"http://127.0.0.1:{server.server_port}/v1")
        server.has_stalled, server.closing = threading.Event(), threading.Event()
        server.choice = choice_of(content, finish, fields, logprobs)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def stalled_server():
    """It passes the probe, so that a job stalls in a batch, and answers no other prompt."""
    return faulty_server(
        stalls=lambda path, body: "chat" in path and not is_probe(body),
        models=[{"id": "judge", "max_model_len": 30_000}],
    )
