"""A conference system on loopback, which can be told to fail."""

import json
import random
import threading
import time
from collections import Counter, deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

# "late" faults come after a write has taken effect.
FAULTS = ("error", "late error", "hang up", "late hang up", "late cut", "late empty", "limit")


class Call(NamedTuple):
    method: str
    path: str
    query: dict
    body: object
    token: str


class Reply(NamedTuple):
    body: object
    status: int = 200
    headers: dict = {}


class StandIn:
    """Subclasses give `answer(call)` and `limited(seconds)`."""

    token = "secret-token-for-tests"

    def __init__(self):
        self.calls = []
        self.script = deque()  # (text in the request, a fault's name or a Reply), each used once, in order
        self.fault_rate, self.random, self.faults = 0, random.Random(0), 0
        self.on_call = lambda call: None  # called once the call has taken effect, before its reply
        self.saved = Counter()  # how often each paper, action and value has been written
        self.lock = threading.RLock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.stand_in = self
        self.origin = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.server.shutdown()
        self.server.server_close()

    @property
    def posts(self):
        return [call for call in self.calls if call.method != "GET"]

    def fail(self, when, fault, times=1):
        self.script.extend([(when, fault)] * times)

    def next_fault(self, request):
        if self.script and self.script[0][0] in request:
            return self.script.popleft()[1]
        if self.random.random() < self.fault_rate:
            self.faults += 1
            return self.random.choice(FAULTS)
        return ""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        stand_in, url = self.server.stand_in, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        call = Call(self.command, url.path, query, json.loads(sent or "null"), token)
        with stand_in.lock:
            stand_in.calls.append(call)
            fault = stand_in.next_fault(f"{self.command} {self.path}")
            if isinstance(fault, Reply):
                reply, fault = fault, ""
            elif fault == "limit":
                reply = stand_in.limited(0)
            else:
                reply = stand_in.answer(call) if not fault or fault.startswith("late") else None
            if fault.endswith("error"):
                reply = Reply(b"<html>Bad gateway</html>", 502)
            body = reply and (
                reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            )
        stand_in.on_call(call)
        if fault.endswith("silence"):
            time.sleep(0.5)
        if not fault.endswith(("hang up", "silence")):
            self._send(reply, b"" if fault == "late empty" else body, cut=fault == "late cut")

    do_POST = do_GET

    def _send(self, reply, body, cut):
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in ({"Content-Length": len(body)} | reply.headers).items():
                if value is not None:
                    self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if cut else body)

    def log_message(self, *arguments):
        pass
