"""The process that consumes one lane."""

import logging
import os
import threading
import time
from contextlib import closing, suppress

from django.db import Error, connection
from huey import crontab

from jobs.presence import check_in, check_out
from jobs.queue import Lane, queue
from jobs.registry import scheduled
from jobs.runner import job_task, recover

logger = logging.getLogger(__name__)

THREADS = {Lane.QUICK: 4, Lane.FIT: 1, Lane.BULK: 1}
# Pages and payments go first when cores are short.
NICENESS = {Lane.QUICK: 0, Lane.FIT: 10, Lane.BULK: 15}
SWEEP_SECONDS = 5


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
    threading.Thread(target=_keep_sweeping, args=[lane], daemon=True).start()
    huey.create_consumer(workers=THREADS[lane], periodic=lane is Lane.QUICK, max_delay=0.5).run()
    with suppress(Error):
        check_out(lane)


def _keep_sweeping(lane: Lane) -> None:
    while True:
        try:
            with closing(connection):
                check_in(lane)
                recover(lane)
        except Exception:
            logger.exception("The sweep for interrupted jobs failed")
        time.sleep(SWEEP_SECONDS)
