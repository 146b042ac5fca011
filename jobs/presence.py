"""Which workers are running."""

import os
import socket
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from jobs.models import Worker
from jobs.queue import Lane

# Long enough to sit out a large import, during which nobody else can write to SQLite.
MISSING_AFTER = timedelta(minutes=2)


@cache
def shared_setup() -> dict[str, str]:
    return {
        "the version of Peerlens": settings.VERSION,
        "PEERLENS_URL": settings.PUBLIC_URL,
        "PEERLENS_SECRET_KEY": _fingerprint(""),
        "PEERLENS_TOKEN_KEY": _fingerprint(settings.TOKEN_KEY) if settings.TOKEN_KEY else "",
        "EMAIL_URL": _fingerprint(settings.EMAIL_URL),
    }


def check_in(lane: Lane) -> None:
    now = timezone.now()
    row = Worker(name=_name(lane), lane=lane, setup=shared_setup(), seen_at=now)
    Worker.objects.bulk_create(
        [row], update_conflicts=True, unique_fields=["name"], update_fields=["seen_at"]
    )
    Worker.objects.filter(seen_at__lt=now - MISSING_AFTER).delete()


def check_out(lane: Lane) -> None:
    Worker.objects.filter(name=_name(lane)).delete()


def running_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=timezone.now() - MISSING_AFTER)


def lanes_without_a_worker() -> list[Lane]:
    served = set(running_workers().values_list("lane", flat=True))
    return [lane for lane in Lane if lane not in served]


def _name(lane: Lane) -> str:
    return f"{socket.gethostname()} ({lane}, process {os.getpid()})"


def _fingerprint(value: str) -> str:
    return salted_hmac("jobs.presence", value, algorithm="sha256").hexdigest()[:16]
