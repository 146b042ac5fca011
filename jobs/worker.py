"""The process that consumes one lane."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from django.db import Error, connection
from huey import crontab

from jobs.presence import check_in, check_out
from jobs.queue import Lane, queue
from jobs.registry import polled, scheduled
from jobs.runner import job_task, recover

logger = logging.getLogger(__name__)

THREADS = {Lane.QUICK: 4, Lane.FIT: 1, Lane.BULK: 1}
# Pages and payments go first when cores are short.
NICENESS = {Lane.QUICK: 0, Lane.FIT: 10, Lane.BULK: 15}
SWEEP_SECONDS = 5
POLL_SECONDS = 2


def consume(lane: Lane) -> None:
    os.nice(NICENESS[lane])
    huey = queue(lane)
    job_task(lane)
    connection.close()
    # An idle worker then holds no connection but the queue's, and none that a restart could break.
    huey.post_execute()(lambda *ending: connection.close())
    if lane is Lane.QUICK:
        for work in scheduled:
            huey.periodic_task(crontab())(work)
        for poll in polled:
            _repeat(poll, POLL_SECONDS, poll.__name__)
    _repeat(lambda: _sweep(lane), SWEEP_SECONDS, "The sweep for interrupted jobs")
    huey.create_consumer(workers=THREADS[lane], periodic=lane is Lane.QUICK, max_delay=0.5).run()
    with suppress(Error):
        check_out(lane)


def _sweep(lane: Lane) -> None:
    check_in(lane)
    recover(lane)


def _repeat(work: Callable[[], object], seconds: float, name: str) -> None:
    def forever() -> None:
        while True:
            try:
                with closing(connection):
                    work()
            except Exception:
                logger.exception("%s failed", name)
            time.sleep(seconds)

    threading.Thread(target=forever, daemon=True).start()
