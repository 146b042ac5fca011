"""Makes requester calls fail, as they do on a real network."""

import random
import threading
from collections import Counter, defaultdict
from enum import StrEnum


class Fault(StrEnum):
    THROTTLED = "throttled"
    ERROR_BEFORE = "error before taking effect"
    ERROR_AFTER = "error after taking effect"
    TIMEOUT_BEFORE = "timeout before taking effect"
    TIMEOUT_AFTER = "timeout after taking effect"

    @property
    def takes_effect(self) -> bool:
        return self in (Fault.ERROR_AFTER, Fault.TIMEOUT_AFTER)

    @property
    def stalls(self) -> bool:
        return self in (Fault.TIMEOUT_BEFORE, Fault.TIMEOUT_AFTER)


class Faults:
    """Fails a share of calls at random, and named calls on cue."""

    def __init__(self, rate: float = 0, seed: int = 0, stall_seconds: float = 25) -> None:
        self.rate = rate
        self.stall_seconds = stall_seconds
        self.calls: Counter[str] = Counter()
        self.injected: Counter[Fault] = Counter()
        self._random = random.Random(seed)
        self._cues: defaultdict[str, list[Fault]] = defaultdict(list)
        self._lock = threading.Lock()

    def cue(self, operation: str, *faults: Fault) -> None:
        """The next calls of `operation` fail in these ways, in order."""
        self._cues[operation].extend(faults)

    def draw(self, operation: str) -> Fault | None:
        with self._lock:
            self.calls[operation] += 1
            if self._cues[operation]:
                fault = self._cues[operation].pop(0)
            elif self._random.random() < self.rate:
                fault = self._random.choice(list(Fault))
            else:
                return None
            self.injected[fault] += 1
            return fault
