"""The process that consumes one lane."""

import os

from django.db import close_old_connections
from huey import crontab

from jobs.queue import Lane, queue
from jobs.registry import scheduled
from jobs.runner import job_task, recover

THREADS = {Lane.QUICK: 4, Lane.FIT: 1, Lane.BULK: 1}
# Pages and payments go first when cores are short.
NICENESS = {Lane.QUICK: 0, Lane.FIT: 5, Lane.BULK: 10}


def consume(lane: Lane) -> None:
    os.nice(NICENESS[lane])
    huey = queue(lane)
    job_task(lane)
    huey.pre_execute()(lambda task: close_old_connections())
    if lane is Lane.QUICK:
        for work in scheduled:
            huey.periodic_task(crontab())(work)
        recover()
    huey.create_consumer(workers=THREADS[lane], periodic=lane is Lane.QUICK, max_delay=0.5).run()
