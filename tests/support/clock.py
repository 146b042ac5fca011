"""Lets time pass for Peerlens at once."""

from datetime import datetime, timedelta

import pytest


@pytest.fixture
def let_pass(monkeypatch):
    """Call it as `let_pass(hours=2)`. It returns all the time that has been skipped."""
    skipped = timedelta(0)

    def skip(**time):
        nonlocal skipped
        skipped += timedelta(**time)
        return skipped

    class IsDatetime(type):
        def __instancecheck__(cls, value):
            return isinstance(value, datetime)

    # Fields keep `timezone.now` itself as their default, so its clock is replaced and not the function.
    clock = IsDatetime("Clock", (), {"now": staticmethod(lambda tz=None: datetime.now(tz) + skipped)})
    monkeypatch.setattr("django.utils.timezone.datetime", clock)
    return skip
