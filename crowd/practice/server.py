"""The marketplace as a web service: routing, the two protocols' envelopes, and injected faults."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from crowd.practice import mturk_api, pages, prolific_api
from crowd.practice.credential import CREDENTIAL
from crowd.practice.faults import Fault, Faults
from crowd.practice.hits import WorkerError
from crowd.practice.pages import json_reply
from crowd.practice.store import Store

AWS_JSON = "application/x-amz-json-1.1"
POLICY = "default-src 'none'; style-src 'self'; frame-src http: https:; base-uri 'none'"


class PracticeMarketplace:
    """A WSGI application."""

    def __init__(self, store: Store, faults: Faults | None = None) -> None:
        self.store = store
        self.faults = faults or Faults()
        rules = [Rule("/", methods=["POST"], endpoint=self._mturk)]
        for method, path, call, status in prolific_api.ROUTES:
            endpoint = partial(self._prolific, call, status)
            rules.append(Rule(f"/api/v1/{path}", methods=[method], endpoint=endpoint))
        for method, path, page in pages.ROUTES:
            rules.append(Rule(path, methods=[method], endpoint=partial(self._page, page)))
        self._routes = Map(rules)

    def __call__(self, environ: dict[str, Any], start_response: Callable) -> Iterable[bytes]:
        try:
            endpoint, arguments = self._routes.bind_to_environ(environ).match()
            response = endpoint(Request(environ), **arguments)
        except HTTPException as error:
            response = error
        return response(environ, start_response)

    def _page(self, page: Callable[..., Response], request: Request, **arguments: str) -> Response:
        try:
            with self.store.transaction():
                response = page(self.store, request, **arguments)
        except WorkerError as error:
            response = pages.render("refused", 409, reason=str(error))
        response.headers["Content-Security-Policy"] = POLICY
        return response

    def _mturk(self, request: Request) -> Response:
        def error(kind: str, message: str, status: int = 400, **more: str) -> Response:
            return json_reply({"__type": kind, "Message": message, **more}, status, AWS_JSON)

        name = request.headers.get("X-Amz-Target", "").rpartition(".")[2]
        if f"Credential={CREDENTIAL}/" not in request.headers.get("Authorization", ""):
            return error("UnrecognizedClientException", "The security token in the request is invalid.")
        if name not in mturk_api.OPERATIONS:
            return error("UnknownOperationException", f"The practice marketplace does not serve {name}.")

        def answer() -> Response:
            try:
                with self.store.transaction():
                    reply = mturk_api.OPERATIONS[name](self.store, request.get_json(force=True))
            except mturk_api.RequestError as refusal:
                return error("RequestError", str(refusal), TurkErrorCode=refusal.code)
            except (KeyError, TypeError, ValueError) as problem:
                return error("RequestError", f"A parameter is missing or malformed: {problem}")
            return json_reply(reply, content_type=AWS_JSON)

        throttled = error("ThrottlingException", "Rate exceeded")
        return self._unreliably(name, answer, throttled, error("ServiceFault", "Try again later.", 500))

    def _prolific(
        self, call: Callable[..., Any], success: int, request: Request, **arguments: str
    ) -> Response:
        def error(detail: str, status: int) -> Response:
            body = {"status": status, "error_code": 140000 + status, "title": "Error", "detail": detail}
            return json_reply({"error": body}, status)

        if request.headers.get("Authorization") != f"Token {CREDENTIAL}":
            return error("Invalid token.", 401)

        def answer() -> Response:
            data = request.get_json() if request.data else request.args.to_dict()
            try:
                with self.store.transaction():
                    return json_reply(call(self.store, data, **arguments), success)
            except prolific_api.ApiError as refusal:
                return error(str(refusal), refusal.status)
            except (KeyError, TypeError, ValueError) as problem:
                return error(f"A field is missing or malformed: {problem}", 400)

        broken = Response("<h1>502 Bad Gateway</h1>", 502, mimetype="text/html")
        return self._unreliably(call.__name__, answer, error("Too many requests.", 429), broken)

    def _unreliably(
        self, operation: str, answer: Callable[[], Response], throttled: Response, broken: Response
    ) -> Response:
        fault = self.faults.draw(operation)
        if fault is None:
            return answer()
        if fault.takes_effect:
            answer()
        if fault.stalls:
            time.sleep(self.faults.stall_seconds)
        return throttled if fault is Fault.THROTTLED else broken


class QuietHandler(WSGIRequestHandler):
    def log_request(self, *arguments: Any, **options: Any) -> None:
        """Addresses hold workers' tokens, so they are not logged."""


def listen(application: Callable, host: str = "127.0.0.1", port: int = 0) -> BaseWSGIServer:
    return make_server(host, port, application, threaded=True, request_handler=QuietHandler)


@contextmanager
def in_background(application: Callable) -> Iterator[str]:
    """Serve on a free port of this machine for the length of the block, and give the address."""
    server = listen(application)
    thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()
