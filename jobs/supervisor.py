"""Keeps a set of child processes running, and stops them together."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time

from django.db import connections

from jobs.errors import UserError
from jobs.queue import Lane

logger = logging.getLogger(__name__)

STOP_SECONDS = 10
PR_SET_PDEATHSIG = 1


def python_command(module: str, *arguments: str) -> list[str]:
    # -P keeps a file in the working folder from standing in for one of our modules.
    return [sys.executable, "-P", "-m", module, *arguments]


def peerlens_command(*arguments: str) -> list[str]:
    return python_command("peerlens", *arguments)


def worker_commands() -> dict[str, list[str]]:
    return {f"{lane} worker": peerlens_command("worker", f"--lane={lane}") for lane in Lane}


def _stop_with_parent() -> None:
    """Or a supervisor that is killed would leave its children behind, holding the port."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def start_child(
    command: list[str], environment: dict[str, str] | None = None, *, quiet: bool = False
) -> subprocess.Popen[bytes]:
    output = subprocess.DEVNULL if quiet else None
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | (environment or {}),
        preexec_fn=_stop_with_parent,
    )


class Supervisor:
    def __init__(self, commands: dict[str, list[str]]) -> None:
        self._commands = commands
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "Supervisor":
        connections.close_all()
        for stop_signal in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(stop_signal, lambda *_: sys.exit(0))
        for name in self._commands:
            self._start(name)
        return self

    def __exit__(self, *exception: object) -> None:
        for child in self._children.values():
            child.terminate()
        for child in self._children.values():
            try:
                child.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()

    def require_running(self) -> None:
        if stopped := self._stopped():
            raise UserError(f"The {stopped[0]} could not start; its own message is above.")

    def keep_running(self) -> None:
        while True:
            time.sleep(1)
            for name in self._stopped():
                logger.warning("The %s stopped; starting it again.", name)
                self._start(name)

    def _start(self, name: str) -> None:
        self._children[name] = start_child(self._commands[name])

    def _stopped(self) -> list[str]:
        return [name for name, child in self._children.items() if child.poll() is not None]
