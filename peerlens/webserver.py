"""gunicorn, as `peerlens serve` runs it: `python -m peerlens.webserver HOST PORT PROCESSES`."""

import gc
import logging
import sys
from typing import Any

from django.db import connection
from django.db.backends.signals import connection_created
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

THREADS = 4
# A thread gives up the GIL at each statement. With Python's 5 ms wait to get it back, a transaction would
# hold its locks several times as long.
SWITCH_SECONDS = 0.0005
MAPPED_BYTES = 10**9
# A page of a large venue reads 100,000 rows. At the usual 700, each such page would start a full collection.
OBJECTS_BETWEEN_COLLECTIONS = 200_000


class SiteLogger(Logger):
    """Sends gunicorn's lines, which quote addresses, through the site's own discreet handler."""

    def setup(self, config: Any) -> None:
        self.loglevel = logging.WARNING
        self.error_log.propagate = True


class WebServer(BaseApplication):
    def __init__(self, host: str, port: str, processes: str) -> None:
        self.options = {
            "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
            "workers": int(processes),
            "threads": THREADS,
            "preload_app": True,
            "graceful_timeout": 5,
            "logger_class": SiteLogger,
            "control_socket_disable": True,
        }
        super().__init__()

    def load_config(self) -> None:
        for name in self.options.keys() & self.cfg.settings.keys():
            self.cfg.set(name, self.options[name])

    def load(self) -> Any:
        from peerlens.wsgi import application

        if connection.vendor == "sqlite":
            # Pages that scan a large venue get three times quicker, and the processes share one cache.
            connection.settings_dict["OPTIONS"]["init_command"] += f"; PRAGMA mmap_size={MAPPED_BYTES}"
        else:
            connection_created.connect(_turn_off_jit)
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.freeze()  # what is loaded stays, so collections can pass over it
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        return application


def _turn_off_jit(connection: Any, **signal: Any) -> None:
    """PostgreSQL would spend ten times as long compiling a page's query as running it."""
    connection.cursor().execute("SET jit = off")


if __name__ == "__main__":
    WebServer(*sys.argv[1:]).run()
