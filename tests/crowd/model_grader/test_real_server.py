"""One review through `transformers serve` on loopback. The model is far too small to grade well."""

import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import pytest

from crowd.model_grader.running import grade_batch
from crowd.model_grader.server import Server
from grading.models import RubricWording
from grading.rubric import DEFAULT_RUBRIC
from tests.crowd.support import draft, publish
from tests.support.factories import make_paper, make_review, make_venue

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def real_server(settings, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = [sys.executable, "-m", "transformers.cli.transformers", "serve", MODEL, "--host", "127.0.0.1"]
    serve += ["--port", str(port), "--device", "cpu", "--dtype", "float32"]
    log = tmp_path / "server.log"
    with log.open("w") as output, subprocess.Popen(serve, stdout=output, stderr=output) as process:
        try:
            while not _is_up(port):
                assert process.poll() is None, log.read_text()
                time.sleep(0.5)
            settings.MODEL_URL, settings.MODEL_NAME = f"http://127.0.0.1:{port}/v1", MODEL
            yield
        finally:
            process.kill()


def _is_up(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success


@pytest.mark.long
def test_a_real_models_replies_are_read_and_one_that_is_cut_short_loses_nothing(
    db, real_server, settings, monkeypatch
):
    settings.MODEL_MAX_TOKENS, replies, complete = 8, [], Server.complete
    monkeypatch.setattr(Server, "complete", lambda *given: replies.append(complete(*given)) or replies[-1])
    venue = make_venue()
    long_texts = [name for name in DEFAULT_RUBRIC.wording() if "example" in name or name.endswith("_help")]
    RubricWording.objects.create(venue=venue, wording=dict.fromkeys(long_texts, ""))  # for a shorter prompt
    batch = publish(draft("model", [make_review(make_paper(venue))], venue=venue))

    (error,) = grade_batch(batch).errors

    assert len(replies) == 2 and all(reply.strip() for reply in replies)
    assert "no complete JSON object" in error
    assert (batch.state, batch.items.get().failures, venue.grades.count()) == ("running", 1, 0)
