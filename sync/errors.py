"""The ways in which a call to a conference system fails. Each message is written for a chair."""

from datetime import datetime

from jobs.errors import UserError


class SystemProblem(UserError):
    """Its message names no paper, so every chair may read it."""


class Unavailable(SystemProblem):
    """No whole answer came. It is worth trying again, and a write may or may not have taken effect."""


class Refused(SystemProblem):
    """The system does not have it, or does not let the token's owner see or do it."""


class TokenRefused(Refused):
    pass


class RateLimited(SystemProblem):
    def __init__(self, message: str, until: datetime) -> None:
        super().__init__(message)
        self.until = until
