"""Where apps declare their background work."""

from collections.abc import Callable
from dataclasses import dataclass

from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane


@dataclass(frozen=True)
class Outcome:
    """What the job's page says when it is done, and where it sends the user next."""

    message: str = ""
    next_url: str = ""


Handler = Callable[[Job, Progress], Outcome]

handlers: dict[str, tuple[Handler, Lane]] = {}
scheduled: list[Callable[[], None]] = []


def handles(kind: str, lane: Lane) -> Callable[[Handler], Handler]:
    """Register the handler of a kind of job. It must tolerate running again after a crash."""

    def register(handler: Handler) -> Handler:
        handlers[kind] = (handler, lane)
        return handler

    return register


def every_minute(work: Callable[[], None]) -> Callable[[], None]:
    """Register scheduled work. Every worker fires it, so it must tolerate running twice at once."""
    scheduled.append(work)
    return work
