"""Keeps a batch and its marketplace in step. A subclass speaks one marketplace's protocol.

Our rows say what should be; a sync compares, calls, and writes down only what the marketplace confirms.
So a sync can fail or be killed at any point, and the next one carries on.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from crowd import ledger, mismatches, submissions
from crowd.channels.base import Channel
from crowd.channels.calls import MarketError, Refused
from crowd.models import Assignment, Listing, Mismatch, Payment
from crowd.submissions import Submission
from jobs.errors import UserError
from jobs.progress import Progress

T = TypeVar("T")
State = Assignment.State

# After this many failures in a row the marketplace is taken to be down, and the step ends.
FAILURES_IN_A_ROW = 3


class Mode(StrEnum):
    OPEN = "open"
    PAUSED = "paused"
    CLOSED = "closed"


class Marketplace(Channel):
    has_marketplace = True
    # The states in which an assignment uses up one of its listing's places.
    consuming: tuple[State, ...]
    can_reverse = False
    can_ask_return = False
    # Whether the marketplace can say who someone is before they hand anything in.
    vouches_on_arrival = False

    @abstractmethod
    def admit(self, listing: Listing, query: Mapping[str, Any]) -> Assignment:
        """The assignment of someone who arrives at the listing's address with this query."""

    @abstractmethod
    def plan(self) -> None:
        """Record the listings and places that the batch still needs, as far as the budget goes."""

    @abstractmethod
    def push(self, listing: Listing, mode: Mode) -> None:
        """Create the listing if need be, and give it its places and its mode."""

    @abstractmethod
    def list_submissions(self, listing: Listing) -> list[Submission]: ...

    @abstractmethod
    def read_submission(self, assignment: Assignment) -> Submission: ...

    @abstractmethod
    def anyone_working(self, listing: Listing) -> bool: ...

    @abstractmethod
    def doubt_proof(self, assignment: Assignment, proof: str) -> Mismatch.Kind | None:
        """What is wrong, if anything, with the receipt or code that came with finished work."""

    @abstractmethod
    def send_decision(self, assignment: Assignment) -> State:
        """Carry out the assignment's decision, and return the state that the marketplace confirms."""

    @abstractmethod
    def send_bonus(self, payment: Payment) -> None:
        """Take a bonus one step towards being confirmed, without ever paying it twice."""

    def rejection_ground(self, assignment: Assignment, reason: str) -> str:
        """Refuse a rejection that the marketplace's rules forbid, or give their name for its ground."""
        return ""

    def after_reading(self, listing: Listing, found: list[Submission]) -> None:
        """Draw the conclusions that only this marketplace needs from a complete list of submissions."""

    def prepare(self, practice: bool) -> None:
        if self.batch.reward <= 0:
            raise UserError(f"Work on {self.label} is paid: give a reward for each review.")

    def address_warnings(self) -> list[str]:
        site = urlsplit(settings.PUBLIC_URL)
        if self.is_practice or (site.scheme == "https" and site.hostname not in settings.LOOPBACK_HOSTS):
            return []
        return [
            f"Workers would be sent to {settings.PUBLIC_URL}. Set PEERLENS_URL to a public HTTPS address."
        ]

    def status_lines(self) -> list[str]:
        if not self.is_practice:
            return [f"Real money: workers are paid from your {self.label} account."]
        return [f"Practice marketplace, no real money: {settings.PRACTICE_URL}/{self.batch.channel}/"]

    def listings(self) -> QuerySet[Any]:
        """Those not retired, with how many places are `used` up, and how many of those are `undecided`."""
        handed_in = Q(assignments__state=State.SUBMITTED)
        return (
            self.batch.listings.filter(retired=False)
            .select_related("item")
            .annotate(
                used=Count("assignments", filter=Q(assignments__state__in=self.consuming)),
                undecided=Count("assignments", filter=handed_in & ~Q(assignments__decision="approve")),
            )
            .order_by("pk")
        )

    def reserved(self) -> Decimal:
        rows = self.listings().values_list("places", "used", "undecided", "reward", "fee")
        return ledger.add_up(
            (max(places - used, 0) + undecided) * (reward + fee)
            for places, used, undecided, reward, fee in rows
        )

    def collect(self, progress: Progress) -> list[str]:
        batch = self.batch
        unsettled = batch.listings.filter(settled=False).exclude(external_id="").select_related("item")
        errors = run_for_each(unsettled, self._or_queue(self._read), "Collecting work", progress)
        decided = batch.assignments.exclude(decision="").select_related("listing").order_by("pk")
        errors += run_for_each(decided, self._carry_out, "Paying", progress)
        bonuses = (
            ledger.payments(batch).filter(kind=Payment.Kind.BONUS).exclude(state=Payment.State.CONFIRMED)
        )
        return errors + run_for_each(bonuses, self._pay_bonus, "Sending bonuses", progress)

    def offer(self, progress: Progress) -> list[str]:
        errors = []
        if self.is_open:
            try:
                self.plan()
            except MarketError as error:
                errors.append(str(error))
        listings = list(self.listings())
        errors += run_for_each(
            filter(self.out_of_step, listings), self._or_queue(self._push), "Publishing", progress
        )
        finished = [listing for listing in listings if self.mode(listing) is Mode.CLOSED]
        errors += run_for_each(finished, self._or_queue(self._retire), "Closing", progress)
        submissions.queue_not_handed_in(self.batch)
        return errors

    def mode(self, listing: Listing) -> Mode:
        if self.batch.is_over or (listing.item and listing.item.closed):
            return Mode.CLOSED
        return Mode.OPEN if self.is_open else Mode.PAUSED

    def wanted_offer(self, listing: Listing) -> str:
        mode = self.mode(listing)
        return f"{listing.places} places until {self.batch.closes_at}" if mode is Mode.OPEN else str(mode)

    def out_of_step(self, listing: Listing) -> bool:
        return listing.offered != self.wanted_offer(listing) and not (listing.settled and is_full(listing))

    def _or_queue(self, step: Callable[[Listing], None]) -> Callable[[Listing], None]:
        """A listing that the marketplace does not know goes to a person: the account may be the wrong one."""

        def checked(listing: Listing) -> None:
            try:
                step(listing)
            except Refused as refusal:
                if not (refusal.not_found and listing.external_id):
                    raise
                detail = (
                    f"{listing.external_id} is not there. If it is gone, stop the batch and dismiss this."
                )
                mismatch = mismatches.about_batch(
                    self.batch, Mismatch.Kind.LISTING, f"{listing.pk} missing", detail
                )
                if not (mismatch.resolution and self.batch.is_over):
                    raise
                self.batch.listings.filter(pk=listing.pk).update(settled=True, retired=True)

        return checked

    def _push(self, listing: Listing) -> None:
        # A change of mode whose fate stays unknown must not look undone, if the mode then changes back.
        if not (was_open(listing) and self.mode(listing) is Mode.OPEN):
            listing.offered = ""
        listing.settled = False
        listing.save(update_fields=["offered", "settled"])
        self.push(listing, self.mode(listing))
        listing.offered, listing.settled = self.wanted_offer(listing), not listing.external_id
        listing.save(update_fields=["offered", "settled"])

    def _read(self, listing: Listing) -> None:
        # Asked before the list is read, so that nobody can hand in between the two answers.
        idle = listing.offered in (Mode.PAUSED, Mode.CLOSED) and not self.anyone_working(listing)
        found = self.list_submissions(listing)
        known = set(listing.assignments.values_list("external_id", "worker", "state"))
        for submission in found:
            if (submission.external_id, submission.worker, submission.state) not in known:
                submissions.record_submission(self, listing, submission)
        full = sum(submission.state in self.consuming for submission in found) >= listing.places
        if (idle or full) and all(submission.state != State.SUBMITTED for submission in found):
            listing.settled = True
        self.after_reading(listing, found)
        listing.save(update_fields=["settled"])

    def _retire(self, listing: Listing) -> None:
        if not listing.settled and listing.external_id:
            self._read(listing)
        if listing.settled and not self.out_of_step(listing):
            listing.retired = True
            listing.save(update_fields=["retired"])

    def _carry_out(self, assignment: Assignment) -> None:
        try:
            state = self.send_decision(assignment)
        except Refused as refusal:
            # Often our own earlier call, whose answer was lost. The status says, where the message may not.
            state = self.read_submission(assignment).state
            if state in (assignment.state, State.WORKING):
                submissions.note_refusal(assignment, str(refusal))
                raise
        submissions.apply_state(assignment, state)

    def _pay_bonus(self, payment: Payment) -> None:
        try:
            self.send_bonus(payment)
        except Refused as refusal:
            if payment.state == Payment.State.SENDING:
                raise
            with transaction.atomic():
                ledger.set_state(payment, Payment.State.CANCELLED)
                mismatches.about_bonus(payment, Mismatch.Kind.BONUS_REFUSED, str(refusal))
        if payment.state == Payment.State.CONFIRMED:
            payment.mismatches.filter(resolution="").update(resolution="The marketplace confirmed it.")


def run_for_each(rows: Iterable[T], step: Callable[[T], None], stage: str, progress: Progress) -> list[str]:
    """One row's failure does not hold up the others."""
    rows, errors, in_a_row = list(rows), [], 0
    for done, row in enumerate(rows):
        progress(stage, done, len(rows))
        try:
            step(row)
            in_a_row = 0
        except MarketError as error:
            errors.append(str(error))
            in_a_row += not isinstance(error, Refused)
            if in_a_row == FAILURES_IN_A_ROW:
                break
    return errors


def is_full(listing: Listing) -> bool:
    return listing.used >= listing.places  # type: ignore[attr-defined]


def was_open(listing: Listing) -> bool:
    return listing.offered not in ("", Mode.PAUSED, Mode.CLOSED)


def mark_sent(listing: Listing) -> timedelta | None:
    """Record that the listing is about to be created. Returns how long ago that was first tried, if ever."""
    if listing.first_sent_at:
        return timezone.now() - listing.first_sent_at
    listing.first_sent_at = timezone.now()
    listing.save(update_fields=["first_sent_at"])
    return None
