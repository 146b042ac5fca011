import json
import re
import time

import pytest
from werkzeug import Request, Response

from crowd.channels import calls
from crowd.practice.server import in_background
from grading.rubric import CRITERIA, QUOTED


class StandIn:
    """A stand-in for a model's server. `script` holds what to do with the next requests."""

    def __init__(self):
        self.requests, self.script, self.rate = [], [], lambda text: 3

    def answer(self, request, **changes):
        system, review = (message["content"] for message in request["messages"][:2])
        text = json.loads(review)["text"]
        checks = {"recommendation": "accept", "instructed": re.search('answer "(\\w+)" here', system)[1]}
        quotes = {f"{key}_quote": None for key in QUOTED} | {"justification_quote": text[:12]}
        return json.dumps(dict.fromkeys(CRITERIA, self.rate(text)) | checks | quotes | changes)

    def __call__(self, environ, start_response):
        sent = Request(environ)
        assert sent.path == "/v1/chat/completions"
        self.requests.append(sent.json | {"authorization": sent.headers.get("Authorization")})
        step = self.script.pop(0) if self.script else {}
        if isinstance(step, float):
            time.sleep(step)
        if isinstance(step, dict):
            step = f"Here it is:\n```json\n{self.answer(sent.json, **step)}\n```"
        if not isinstance(step, Response):
            step = Response(json.dumps({"choices": [{"message": {"content": step}}]}))
        return step(environ, start_response)


@pytest.fixture
def server(settings, monkeypatch):
    monkeypatch.setattr(calls, "PAUSES", (0, 0))
    with in_background(stand_in := StandIn()) as url:
        settings.MODEL_URL, settings.MODEL_NAME, settings.MODEL_IS_OWN = f"{url}/v1", "stand-in", None
        yield stand_in
