import subprocess
import sys

from tests.support.site import Site

STOPPED_INSIDE_TORCH = """
import sys, tempfile, threading, django, torch

django.setup()
from jobs.management.commands import worker

def job():
    with tempfile.TemporaryDirectory(dir=sys.argv[1]):
        while True:
            torch.ones(100, 100).exp()
            under_way.set()

under_way = threading.Event()
worker.consume = lambda lane: threading.Thread(target=job, daemon=True).start() or under_way.wait()
worker.Command().handle(lane="bulk")
"""


def test_a_worker_that_is_stopped_inside_torch_exits_cleanly(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-c", STOPPED_INSIDE_TORCH, scratch]
    done = subprocess.run(command, env=Site(tmp_path / "home").env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert not list(scratch.iterdir())
