"""A study's terms as Prolific wants them, and its rules on pay and on rejection."""

import statistics
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.urls import reverse

from crowd import ledger, wording
from crowd.channels.prolific_client import to_cents
from crowd.checks import Mark
from crowd.models import Assignment, Batch, Listing
from jobs.errors import UserError

PLACEHOLDERS = "&".join(name + "={{%" + name + "%}}" for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"))
MINIMUM_HOURLY = {"USD": Decimal(8), "GBP": Decimal(6)}
COUNTRIES = {"GB": "0", "US": "1"}
FLUENT_ENGLISH = {"filter_id": "fluent-languages", "selected_values": ["19"]}
LONGEST_PLACE_MINUTES = 240
SHORTEST_MESSAGE = 100
# From this length on, one failed check is not enough.
LONG_STUDY_MINUTES = 5


def check_terms(batch: Batch) -> None:
    if batch.minutes * batch.reviews_per_person > LONGEST_PLACE_MINUTES:
        raise UserError(f"A place on Prolific can take at most {LONGEST_PLACE_MINUTES} minutes.")
    if batch.options.get("masters") or batch.options.get("custom"):
        raise UserError("Masters and custom qualifications exist only on MTurk.")
    if others := set(batch.options.get("countries", [])) - COUNTRIES.keys():
        raise UserError(f"On Prolific, Peerlens can select only GB and US, not {', '.join(sorted(others))}.")


def study(listing: Listing, time_allowed: timedelta) -> dict[str, Any]:
    batch = listing.batch
    entry = settings.PUBLIC_URL + reverse("crowd:study", args=[listing.token])
    # Everyone gets the same code, so it proves nothing: we approve from our own record.
    review = [{"action": "MANUALLY_REVIEW"}]
    return {
        "name": wording.title(batch),
        "description": wording.description(batch),
        "external_study_url": f"{entry}?{PLACEHOLDERS}",
        "prolific_id_option": "url_parameters",
        "total_available_places": listing.places,
        "estimated_completion_time": batch.minutes * batch.reviews_per_person,
        "maximum_allowed_time": time_allowed // timedelta(minutes=1),
        "reward": to_cents(listing.reward),
        "completion_codes": [{"code": batch.completion_code, "code_type": "COMPLETED", "actions": review}],
        "filters": _filters(batch.options),
        "study_labels": ["annotation"],
        "content_warnings": ["sensitive"],
        "content_warning_details": wording.CONTENT_WARNING,
    }


def _filters(wanted: dict[str, Any]) -> list[dict[str, Any]]:
    chosen: list[dict[str, Any]] = [FLUENT_ENGLISH]
    for name, filter_id, upper in [
        ("min_approval", "approval_rate", 100),
        ("min_approved", "approval_numbers", 100_000),
    ]:
        if lower := wanted.get(name):
            chosen.append({"filter_id": filter_id, "selected_range": {"lower": lower, "upper": upper}})
    if countries := wanted.get("countries"):
        values = [COUNTRIES[code] for code in countries]
        chosen.append({"filter_id": "current-country-of-residence", "selected_values": values})
    return chosen


def pay_warnings(hourly: Decimal, currency: str, basis: str) -> list[str]:
    minimum = MINIMUM_HOURLY.get(currency, MINIMUM_HOURLY["USD"])
    if hourly >= minimum:
        return []
    return [
        f"{basis} {ledger.format_amount(hourly, currency)} an hour, below Prolific's minimum of "
        f"{ledger.format_amount(minimum, currency)}. Prolific can freeze an account that underpays: "
        "raise the reward, or make it up with bonuses."
    ]


def halt(status: str, places: int, used: int, newly_freed: int) -> str:
    """How a person halted a study that we left open, or may have. Empty if it halted by itself.

    A study that fills awaits review, and then pauses itself if a hand-in is returned or rejected. A study
    that is stopped with unreviewed work also awaits review, though it has places left.
    """
    if used >= places:
        return ""
    if status == "PAUSED" and used + newly_freed == places:
        return ""
    halted = "paused" if status == "PAUSED" else "stopped"
    if used + newly_freed < places:
        return f"was {halted} on Prolific"
    return f"was either {halted} on Prolific, or filled up and then lost a submission; we cannot tell which"


def times_taken(batch: Batch) -> list[float]:
    spans = batch.assignments.values_list("started_at", "finished_at")
    return [(end - start).total_seconds() for start, end in spans if end]


def rejection_ground(assignment: Assignment, message: str) -> str:
    ground = _ground(assignment)
    if not ground:
        raise UserError(
            "Prolific's rules do not allow this rejection. They allow one for unfinished work, for failed "
            "instructed checks (two, if the study takes five minutes or more) and for a time three standard "
            "deviations under the mean. Pay for it, or ask for a return."
        )
    if len(message) < SHORTEST_MESSAGE:
        raise UserError(f"Prolific needs a reason of at least {SHORTEST_MESSAGE} characters.")
    return ground


def _ground(assignment: Assignment) -> str:
    """Only the instructed check counts: the paper's tests comprehension, and gold is a measure of our own."""
    if assignment.finished_at is None:
        return "NO_DATA"
    batch = assignment.batch
    seconds = (assignment.finished_at - assignment.started_at).total_seconds()
    failed = sum(Mark.INSTRUCTED in marks for marks in assignment.tasks.values_list("marks", flat=True))
    is_long = max(batch.minutes * batch.reviews_per_person, seconds / 60) >= LONG_STUDY_MINUTES
    if failed >= (2 if is_long else 1):
        return "FAILED_CHECK"
    times = times_taken(batch)
    if len(times) > 1 and seconds < statistics.mean(times) - 3 * statistics.stdev(times):
        return "TOO_QUICKLY"
    return ""
