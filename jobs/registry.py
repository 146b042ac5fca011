"""Where apps declare their background work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane


@dataclass(frozen=True)
class Outcome:
    """What the job's page says when it is done, and where it sends the user next."""

    message: str = ""
    next_url: str = ""


Handler = Callable[[Job, Progress], Outcome]
Polled = TypeVar("Polled", bound=Callable[[], object])

handlers: dict[str, tuple[Handler, Lane]] = {}
scheduled: list[Callable[[], None]] = []
polled: list[Callable[[], object]] = []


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


def on_own_thread(work: Polled) -> Polled:
    """Register work that may hang on another server. Each quick worker calls it every few seconds, on a
    thread that nothing else uses, so that it can delay no job and no payment."""
    polled.append(work)
    return work
