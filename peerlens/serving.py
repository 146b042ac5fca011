"""The processes that make up a running site."""

import os
import socket
import time
from collections.abc import Callable
from urllib.parse import urlsplit

from django.conf import settings

from jobs.database import refresh_statistics
from jobs.errors import UserError
from jobs.supervisor import Supervisor, peerlens_command, python_command, worker_commands

STARTUP_SECONDS = 120


def choose_addresses(host: str, port: int | None, *, practice: bool) -> int:
    """Settle the site's ports, for this process and its children, and return the web server's."""
    if port is None:
        port = _own_port(settings.PUBLIC_URL) or 8000
    if not _is_free(host, port):
        raise UserError(f"Cannot listen on {host}:{port}. If the port is in use, choose another with --port.")
    if not os.environ.get("PEERLENS_URL"):
        settings.PUBLIC_URL = os.environ["PEERLENS_URL"] = f"http://localhost:{port}"
    if practice and not os.environ.get("PEERLENS_PRACTICE_URL"):
        beside = free_port(port + 1)
        settings.PRACTICE_URL = os.environ["PEERLENS_PRACTICE_URL"] = f"http://127.0.0.1:{beside}"
    return port


def free_port(start: int) -> int:
    return next(port for port in range(start, 65536) if _is_free("127.0.0.1", port))


def serve(
    host: str, port: int, *, processes: int, worker: bool, practice: bool, on_ready: Callable[[], None]
) -> None:
    """Run the site until it is told to stop."""
    refresh_statistics()
    commands = {"web server": python_command("peerlens.webserver", host, str(port), str(processes))}
    addresses = [(host, port)]
    if worker:
        commands |= worker_commands()
    if practice:
        practice_port = _own_port(settings.PRACTICE_URL) or 8001
        commands["practice marketplace"] = peerlens_command("marketplace", f"--port={practice_port}")
        addresses.append(("127.0.0.1", practice_port))
    with Supervisor(commands) as supervisor:
        deadline = time.monotonic() + STARTUP_SECONDS
        while not all(_answers(address) for address in addresses):
            supervisor.require_running()
            if time.monotonic() > deadline:
                raise UserError("The site did not start in time.")
            time.sleep(0.1)
        on_ready()
        supervisor.keep_running()


def _own_port(url: str) -> int | None:
    """The port of an HTTPS address is the proxy's, not ours."""
    return urlsplit(url).port if url.startswith("http:") else None


def _is_free(host: str, port: int) -> bool:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError):
        return False
    return True


def _answers(address: tuple[str, int]) -> bool:
    try:
        socket.create_connection(address, timeout=1).close()
    except OSError:
        return False
    return True
