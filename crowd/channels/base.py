"""What a channel must do. A new channel is one module with a subclass, and a line in CHANNELS."""

from abc import ABC, abstractmethod
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import F
from django.utils import timezone

from crowd import leases, ledger
from crowd.models import Assignment, Batch, Task
from jobs.errors import UserError
from jobs.progress import Progress
from venues.access import Viewer
from venues.models import Venue

# Time allowed for a review, as a multiple of the time expected.
TIME_ALLOWED_FACTOR = 5


@dataclass(frozen=True)
class Quote:
    """What a batch costs if no work has to be replaced."""

    places: int
    rewards: Decimal = Decimal("0.00")
    fees: Decimal = Decimal("0.00")
    currency: str = "USD"
    balance: Decimal | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def total(self) -> Decimal:
        return self.rewards + self.fees


class Channel(ABC):
    """A way of getting one batch graded."""

    label: str
    summary: str
    # Whether graders are outside the committee, so that the chair's statement and their consent are needed.
    outside = True
    # Whether its grader is a machine, whose work neither replaces people's nor waits for it.
    by_machine = False
    # Whether it runs on a marketplace, real or practice.
    has_marketplace = False
    # Whether a person earns the same however few reviews there turn out to be.
    pays_whole_places = False
    # Terms that differ from the model's defaults.
    defaults: dict[str, Any] = {}
    # A channel with pages of its own names their routes.
    launch_route = ""
    page_route = "crowd:batch"

    def __init__(self, batch: Batch) -> None:
        self.batch = batch

    @classmethod  # noqa: B027
    def add_arguments(cls, parser: ArgumentParser) -> None:
        """Add the options of `batch create` that only this channel has."""

    @classmethod
    def options_from(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        """Turn those options into `Batch.options`."""
        return {}

    @classmethod
    def can_go_live(cls) -> bool:
        """Whether a real marketplace is set up. If so, new batches go there unless told otherwise."""
        return False

    @classmethod
    def reviews_done(cls, venue: Venue) -> set[int]:
        """For a machine: the reviews that it has graded as they stand."""
        return set()

    @property
    def needs_statement(self) -> bool:
        """Whether the reviews leave the committee."""
        return self.outside

    def prepare(self, practice: bool) -> None:  # noqa: B027
        """Fill in and check the terms of a batch that is about to be saved as a draft."""

    @abstractmethod
    def quote(self) -> Quote: ...

    def open(self) -> None:  # noqa: B027
        """Called once, in the transaction that publishes the batch. It must make no outside call."""

    def collect(self, progress: Progress) -> list[str]:
        """First half of a sync: take in finished work and pay for it. Returns what went wrong."""
        return []

    def offer(self, progress: Progress) -> list[str]:
        """Second half: put out the work that is still wanted, and take back the rest."""
        return []

    def follow_deadline(self, before: datetime, since: datetime) -> None:  # noqa: B027
        """Called when the deadline has moved from `before`. Nobody has been let in since `since`."""

    def warnings(self) -> list[str]:
        """What the admin should know about a published batch."""
        return []

    def status_lines(self) -> list[str]:
        """What commands print about the batch, beyond its progress."""
        return []

    def grades_planned(self) -> int:
        batch = self.batch
        if batch.adaptive:
            return batch.grade_limit
        return batch.items.filter(gold=None).count() * batch.graders_per_review

    def people_for(self, viewer: Viewer, grades: int) -> int:
        """How many people it takes to give the batch's first `grades`."""
        batch = self.batch
        each = max(batch.reviews_per_person - batch.has_gold, 1)
        return max(-(-grades // each), 1 if batch.adaptive else min(batch.graders_per_review, grades))

    def most_graders(self, review_ids: Sequence[int]) -> Iterable[tuple[int, int]]:
        """Each of these reviews, with the number of graders that it could get if it joined the batch."""
        return ((pk, self.batch.graders_per_review) for pk in review_ids)

    @property
    def patience(self) -> timedelta | None:
        """How long an adaptive batch waits for a grader before it asks another. None where leases run out."""
        return None

    def reserved(self) -> Decimal:
        """What work on offer or under way may yet cost, beyond the ledger's lines."""
        return Decimal(0)

    def room(self) -> Decimal:
        """The part of the budget that is neither spent nor promised."""
        return self.batch.budget - ledger.total(ledger.payments(self.batch)) - self.reserved()

    def require_room(self, amount: Decimal) -> None:
        if amount > (room := self.room()):
            needed, left = (ledger.format_amount(value, self.batch.currency) for value in (amount, room))
            raise UserError(f"That costs {needed}, and the budget has {left} left. Raise the budget first.")

    def lacks_places(self) -> bool:
        """Whether grades are missing that no place on offer or under way will bring."""
        return self.batch.items.filter(closed=False, taken__lt=F("wanted")).exists()

    def place_cost(self) -> Decimal:
        """The least that more work can cost."""
        listing = self.batch.listings.order_by("pk").last()
        return listing.reward + listing.fee if listing else self.batch.reward

    def bonus_fee(self, amount: Decimal) -> Decimal:
        return Decimal(0)

    @property
    def is_practice(self) -> bool:
        return self.has_marketplace and not self.batch.endpoint

    @property
    def is_open(self) -> bool:
        """Whether new people may start."""
        batch = self.batch
        return batch.state == Batch.State.RUNNING and not (
            batch.closes_at and batch.closes_at < timezone.now()
        )

    @property
    def time_allowed(self) -> timedelta:
        """For one review."""
        return timedelta(minutes=max(TIME_ALLOWED_FACTOR * self.batch.minutes, 15))

    @property
    def framed_by(self) -> str:
        """The origin that may frame the worker's pages and be sent their forms, if any."""
        return ""

    def ending(self, assignment: Assignment) -> dict[str, str]:
        """What the last page offers: a `code`, a `return_url`, or a `receipt` to post to a `submit_url`."""
        return {}

    def renew(self, task: Task) -> bool:
        """Someone opens the task that they hold. False if it is no longer theirs to do."""
        return True

    def require_payable(self, task: Task) -> None:  # noqa: B027
        """Called in the transaction that keeps a task's answers. It refuses work that cannot be paid."""

    def next_task(self, assignment: Assignment) -> Task | None:
        """An outsider's next review: a gold one first, if the batch has any."""
        if self.batch.has_gold and not assignment.graded:
            unseen_gold = leases.unseen_by(assignment).exclude(gold=None)
            if gold := unseen_gold.order_by("?").first():
                return assignment.new_task(gold.pk)
        return leases.claim(assignment, timezone.now() + self.time_allowed)
