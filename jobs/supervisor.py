"""Keeps a set of child processes running, and stops them together."""

import logging
import signal
import subprocess
import sys
import time

from django.db import connections

from jobs.errors import UserError

logger = logging.getLogger(__name__)

STOP_SECONDS = 10


def peerlens_command(*arguments: str) -> list[str]:
    return [sys.executable, "-m", "peerlens", *arguments]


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
        self._children[name] = subprocess.Popen(self._commands[name], stdin=subprocess.DEVNULL)

    def _stopped(self) -> list[str]:
        return [name for name, child in self._children.items() if child.poll() is not None]
