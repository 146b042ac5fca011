"""What the marketplace clients have in common: the ways a call can end, and when to try it again."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

from jobs.errors import UserError

T = TypeVar("T")

PAUSES = (0.1, 0.5, 2.0)


class MarketError(UserError):
    """A call to a marketplace did not succeed."""


class Refused(MarketError):
    """The marketplace understood the call and did not carry it out."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code

    @property
    def not_found(self) -> bool:
        return self.code == "404" or "does not exist" in str(self)


class Throttled(MarketError):
    """The marketplace turned the call away for now. It had no effect."""


class Unclear(MarketError):
    """No proper answer came. The call may or may not have taken effect."""


def with_retries(call: Callable[[], T], *, repeatable: bool = True) -> T:
    """Make a call, and again after a passing failure.

    One that is not `repeatable` would act twice, so it is only tried again when it surely had no effect.
    """
    passing = (Throttled, Unclear) if repeatable else (Throttled,)
    for pause in PAUSES:
        try:
            return call()
        except passing:
            time.sleep(pause)
    return call()


def credential(name: str) -> str:
    """Read at the moment of use, so that it is in no setting, row or job."""
    if value := os.environ.get(name, "").strip():
        return value
    raise Refused(f"Set {name} in the environment of the server and its worker.")


def redact(secrets: list[str], message: str) -> str:
    """A service's error may quote what it was sent."""
    for secret in secrets:
        message = message.replace(secret, "[hidden]")
    return message
