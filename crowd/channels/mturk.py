"""MTurk: one HIT to a review. Nobody can be identified on arrival, so nothing counts until handed in."""

import hashlib
import random
import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.signing import Signer
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from crowd import assignments, checks, ledger, mismatches, wording
from crowd.channels.base import Quote
from crowd.channels.calls import Refused, credential
from crowd.channels.market import Marketplace, Mode, mark_sent
from crowd.channels.mturk_client import (
    MTurkClient,
    external_question,
    read_answers,
    refuse_amazon,
    requirements,
)
from crowd.models import Assignment, Item, Listing, Mismatch, Payment, Task
from crowd.practice import local
from crowd.practice.credential import CREDENTIAL
from crowd.submissions import Submission
from jobs.errors import UserError

State = Assignment.State

PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
STATES = {"Submitted": State.SUBMITTED, "Approved": State.APPROVED, "Rejected": State.REJECTED}
# A HIT with this many places pays a higher fee, and one that began with fewer can never reach it.
LARGE_HIT = 10
# MTurk forgets a request token after a day.
TOKEN_LIFE = timedelta(hours=23)
APPROVAL_DELAY = timedelta(days=30)


class MTurk(Marketplace):
    label = "MTurk"
    summary = "One review to a HIT. Amazon closed MTurk on 30 September 2026, so this is for practice."
    defaults = {"reward": Decimal("1.80")}
    consuming = (State.SUBMITTED, State.APPROVED, State.REJECTED)
    can_reverse = True

    @classmethod
    def can_go_live(cls) -> bool:
        return bool(settings.MTURK_ENDPOINT)

    @cached_property
    def client(self) -> MTurkClient:
        timeout = settings.MARKETPLACE_TIMEOUT
        if self.is_practice:
            return MTurkClient(local.address(), CREDENTIAL, CREDENTIAL, timeout)
        keys = credential("AWS_ACCESS_KEY_ID"), credential("AWS_SECRET_ACCESS_KEY")
        return MTurkClient(self.batch.endpoint, *keys, timeout)

    @property
    def framed_by(self) -> str:
        """From our settings. The `turkSubmitTo` in a worker's address could name any site."""
        site = urlsplit(self.batch.endpoint or settings.PRACTICE_URL)
        return f"{site.scheme}://{site.netloc}"

    def prepare(self, practice: bool) -> None:
        super().prepare(practice)
        self.batch.endpoint = "" if practice else settings.MTURK_ENDPOINT
        refuse_amazon(self.batch.endpoint)
        self.batch.reviews_per_person, self.batch.currency = 1, "USD"

    def quote(self) -> Quote:
        batch = self.batch
        places = self.grades_planned() + batch.items.exclude(gold=None).count() * batch.graders_per_review
        balance = Decimal(self.client.call("get_account_balance")["AvailableBalance"])
        fees = places * self.fee(batch.graders_per_review)
        warnings = self.address_warnings()
        if batch.graders_per_review >= LARGE_HIT:
            warnings.append("With ten or more graders a review, MTurk's fee doubles.")
        return Quote(places, places * batch.reward, fees, "USD", balance, warnings)

    def fee(self, places: int) -> Decimal:
        percent = 20 + 20 * (places >= LARGE_HIT) + 5 * bool(self.batch.options.get("masters"))
        return max(ledger.to_cent(self.batch.reward * percent / 100), ledger.CENT)

    def bonus_fee(self, amount: Decimal) -> Decimal:
        return max(ledger.to_cent(amount * 20 / 100), ledger.CENT)

    @transaction.atomic
    def plan(self) -> None:
        self.batch = batch = ledger.lock_batch(self.batch)
        room = self.room()
        hits: defaultdict[int | None, list[Any]] = defaultdict(list)
        for listing in self.listings():
            hits[listing.item_id].append(listing)
        listed = set(batch.listings.values_list("item", flat=True))
        for item in batch.items.filter(closed=False).order_by("position"):
            if item.gold is not None:
                needed = 0 if item.pk in listed else batch.graders_per_review
            else:
                needed = item.wanted - item.taken - sum(hit.places - hit.used for hit in hits[item.pk])
            if needed > 0:
                room -= self._add_places(item, hits[item.pk], needed, room)

    def lacks_places(self) -> bool:
        on_offer: defaultdict[int | None, int] = defaultdict(int)
        for hit in self.listings():
            on_offer[hit.item_id] += hit.places - hit.used
        items = self.batch.items.filter(closed=False).values_list("pk", "wanted", "taken")
        return any(wanted - taken > on_offer[pk] for pk, wanted, taken in items)

    def _add_places(self, item: Item, hits: list[Listing], needed: int, room: Decimal) -> Decimal:
        """Add as many of the needed places as fit, and return their cost."""
        hit = hits[-1] if hits else None
        if hit is None or hit.places < LARGE_HIT <= hit.places + needed:
            hit = Listing(
                batch=self.batch, item=item, places=0, reward=self.batch.reward, fee=self.fee(needed)
            )
        added = min(needed, int(room // (hit.reward + hit.fee)))
        if added <= 0:
            return Decimal(0)
        if hit.pk is None:
            hit.fee = self.fee(added)
        hit.places += added
        hit.save()
        return added * (hit.reward + hit.fee)

    def push(self, listing: Listing, mode: Mode) -> None:
        if not listing.external_id and self._create(listing, mode):
            return
        hit = self._hit(listing)
        if hit["MaxAssignments"] > listing.places:
            detail = f"HIT {listing.external_id} has {hit['MaxAssignments']} places, not {listing.places}."
            mismatches.about_batch(self.batch, Mismatch.Kind.LISTING, listing.key, detail)
        if mode is Mode.OPEN and hit["MaxAssignments"] < listing.places:
            self._once(
                "create_additional_assignments_for_hit",
                HITId=listing.external_id,
                NumberOfAdditionalAssignments=listing.places - hit["MaxAssignments"],
                UniqueRequestToken=f"{listing.key}-from-{hit['MaxAssignments']}",
            )
        if not self._expires_as_wanted(hit, mode):
            # MTurk refuses a time that it has been sent before, so each request differs a little.
            expiry = self._expiry(mode) - timedelta(seconds=random.randrange(60))
            try:
                self.client.call("update_expiration_for_hit", HITId=listing.external_id, ExpireAt=expiry)
            except Refused:
                if not self._expires_as_wanted(self._hit(listing), mode):
                    raise

    def _expiry(self, mode: Mode) -> datetime:
        long_ago = timezone.now() - timedelta(seconds=random.randrange(10**5, 10**8))
        return self.batch.closes_at if mode is Mode.OPEN and self.batch.closes_at else long_ago

    def _expires_as_wanted(self, hit: dict[str, Any], mode: Mode) -> bool:
        if mode is Mode.OPEN:
            return abs(hit["Expiration"] - self._expiry(mode)) < timedelta(minutes=2)
        return hit["Expiration"] <= timezone.now()

    def _create(self, listing: Listing, mode: Mode) -> bool:
        """Create the HIT, or find the one that an earlier call made. True if nothing is left to do."""
        if mode is not Mode.OPEN and not listing.first_sent_at:
            return True
        since = mark_sent(listing)
        if since is not None and (mode is not Mode.OPEN or since > TOKEN_LIFE):
            ours = (hit for hit in self.client.pages("list_hits", "HITs") if _names(hit, listing))
            listing.external_id = next(ours, {}).get("HITId", "")
        fresh = not listing.external_id and (mode is not Mode.OPEN or self._create_hit(listing))
        listing.save(update_fields=["external_id"])
        return fresh

    def _create_hit(self, listing: Listing) -> bool:
        assert self.batch.closes_at
        try:
            reply = self.client.call(
                "create_hit_with_hit_type",
                HITTypeId=self._hit_type,
                MaxAssignments=listing.places,
                LifetimeInSeconds=max(30, int((self.batch.closes_at - timezone.now()).total_seconds())),
                Question=external_question(settings.PUBLIC_URL + reverse("crowd:hit", args=[listing.token])),
                RequesterAnnotation=f"peerlens:{listing.key}",
                UniqueRequestToken=listing.key,
            )
        except Refused as refusal:
            existing = re.search(r'ID "(\w+)"', str(refusal))
            if not (refusal.code.lower().endswith("hitalreadyexists") and existing):
                raise
            listing.external_id = existing[1]
            return False
        listing.external_id = reply["HIT"]["HITId"]
        return True

    @cached_property
    def _hit_type(self) -> str:
        return self.client.call(
            "create_hit_type",
            Title=wording.title(self.batch),
            Description=wording.description(self.batch),
            Keywords="reading, rating, science, peer review",
            Reward=f"{self.batch.reward:.2f}",
            AssignmentDurationInSeconds=int(self.time_allowed.total_seconds()),
            AutoApprovalDelayInSeconds=int(APPROVAL_DELAY.total_seconds()),
            QualificationRequirements=requirements(self.batch.options),
        )["HITTypeId"]

    def _hit(self, listing: Listing) -> dict[str, Any]:
        return self.client.call("get_hit", HITId=listing.external_id)["HIT"]

    def _once(self, operation: str, **parameters: Any) -> None:
        """A call that MTurk answers with an error if it has already had its effect."""
        try:
            self.client.call(operation, **parameters)
        except Refused as refusal:
            if "idempotency" not in str(refusal):
                raise

    def anyone_working(self, listing: Listing) -> bool:
        return self._hit(listing)["NumberOfAssignmentsPending"] > 0

    def list_submissions(self, listing: Listing) -> list[Submission]:
        found = self.client.pages("list_assignments_for_hit", "Assignments", HITId=listing.external_id)
        return [_submission(assignment) for assignment in found]

    def read_submission(self, assignment: Assignment) -> Submission:
        return _submission(
            self.client.call("get_assignment", AssignmentId=assignment.external_id)["Assignment"]
        )

    def after_reading(self, listing: Listing, found: list[Submission]) -> None:
        """MTurk does not report returned or abandoned work: it just never arrives."""
        missing = listing.assignments.filter(state__in=(State.WORKING, State.FINISHED))
        if not listing.settled:
            missing = missing.filter(deadline__lt=timezone.now())
        missing.update(state=State.LAPSED)

    def doubt_proof(self, assignment: Assignment, proof: str) -> Mismatch.Kind | None:
        return None if constant_time_compare(proof, receipt(assignment)) else Mismatch.Kind.BAD_RECEIPT

    def send_decision(self, assignment: Assignment) -> State:
        which = {"AssignmentId": assignment.external_id}
        if assignment.decision == Assignment.Decision.REJECT:
            self.client.call("reject_assignment", RequesterFeedback=assignment.reason, **which)
            return State.REJECTED
        self.client.call("approve_assignment", OverrideRejection=assignment.state == State.REJECTED, **which)
        return State.APPROVED

    def send_bonus(self, payment: Payment) -> None:
        assignment = payment.assignment
        token = hashlib.sha256(f"{assignment.external_id}:{payment.key}".encode()).hexdigest()[:20]
        reference = f"(ref. {token})"

        def has_arrived() -> bool:
            """The token stops a repeat for a day. The reference in the reason stops it for good."""
            paid = self.client.pages(
                "list_bonus_payments", "BonusPayments", AssignmentId=assignment.external_id
            )
            return any(reference in bonus["Reason"] for bonus in paid)

        if not (payment.sent_at and has_arrived()):
            ledger.set_state(payment, Payment.State.SENDING)
            try:
                self._once(
                    "send_bonus",
                    WorkerId=assignment.worker,
                    AssignmentId=assignment.external_id,
                    BonusAmount=f"{payment.amount:.2f}",
                    Reason=f"{payment.reason} {reference}",
                    UniqueRequestToken=token,
                )
            except Refused:
                if not has_arrived():
                    ledger.set_state(payment, Payment.State.INTENDED)
                    raise
        ledger.set_state(payment, Payment.State.CONFIRMED)

    def admit(self, listing: Listing, query: Mapping[str, Any]) -> Assignment:
        """Let a worker in if MTurk counts an acceptance that could be theirs. They hold no place yet."""
        worker, external_id, hit_id = (query.get(name, "") for name in ("workerId", "assignmentId", "hitId"))
        if not all(re.fullmatch(r"[A-Z0-9]{1,64}", value) for value in (worker, external_id, hit_id)) or (
            listing.external_id and hit_id != listing.external_id
        ):
            raise UserError("This address is not one that the marketplace gives. Open the HIT from there.")
        turns = listing.assignments.filter(worker=worker, external_id=external_id)
        if listing.settled and not turns.exists():
            raise UserError("This HIT is closed.")
        assert listing.item
        if listing.item.review.removed and not turns.exists():
            raise UserError("This review has been withdrawn. Please return the HIT.")
        done = Task.objects.filter(item__review=listing.item.review_id, state=Task.State.RECORDED)
        if not turns.exists() and done.filter(assignment__worker=worker).exists():
            raise UserError("You have graded this review before. Please return the HIT.")
        if not turns.exists() and checks.keeps_failing(self.batch, worker):
            raise UserError("Too many of your grades failed the checks, so please return this HIT.")
        deadline = timezone.now() + self.time_allowed
        # A worker who lets a HIT lapse and accepts it again gets the same assignment id.
        lapsed = turns.filter(state=State.LAPSED, finished_at=None)
        if not turns.exists():
            if not self._may_have_accepted(listing, hit_id, external_id):
                raise UserError(
                    "The marketplace cannot confirm that you accepted this HIT. If you did, please return it."
                )
        elif (
            not listing.settled and lapsed.exists() and self._may_have_accepted(listing, hit_id, external_id)
        ):
            lapsed.update(state=State.WORKING, deadline=deadline)
        return assignments.enrol(self.batch, worker, external_id, listing=listing, deadline=deadline)

    def _may_have_accepted(self, listing: Listing, hit_id: str, external_id: str) -> bool:
        """MTurk says how many are at work on a HIT, though not who. Each of them admits one assignment id.

        Ids are counted and not workers, because a returned assignment's id goes to the next worker.
        """
        # Read before MTurk is asked, so that its count includes everyone here who is still at work.
        at_work = set(
            listing.assignments.filter(
                state__in=(State.WORKING, State.FINISHED), deadline__gt=timezone.now()
            ).values_list("external_id", flat=True)
        )
        # The address gives the HIT's id, which we lack while the answer to its creation is lost.
        hit = self.client.call("get_hit", HITId=hit_id)["HIT"]
        pending = hit["NumberOfAssignmentsPending"]
        if not (pending and _names(hit, listing)):
            return False
        if len(at_work) < pending or listing.assignments.filter(external_id=external_id).exists():
            return True
        handed_in = self.client.pages("list_assignments_for_hit", "Assignments", HITId=hit_id)
        return len(at_work - {assignment["AssignmentId"] for assignment in handed_in}) < pending

    def ending(self, assignment: Assignment) -> dict[str, str]:
        return {"submit_url": f"{self.framed_by}/mturk/externalSubmit", "receipt": receipt(assignment)}

    def next_task(self, assignment: Assignment) -> Task:
        assert assignment.listing and assignment.listing.item_id
        return assignment.new_task(assignment.listing.item_id)


def receipt(assignment: Assignment) -> str:
    """Proof that this worker finished this assignment here. It is shown to nobody who has not."""
    return Signer(salt="crowd.receipt").signature(
        f"{assignment.token}:{assignment.external_id}:{assignment.worker}"
    )


def _names(hit: dict[str, Any], listing: Listing) -> bool:
    return hit.get("RequesterAnnotation") == f"peerlens:{listing.key}"


def _submission(assignment: dict[str, Any]) -> Submission:
    return Submission(
        assignment["AssignmentId"],
        assignment["WorkerId"],
        STATES[assignment["AssignmentStatus"]],
        read_answers(assignment.get("Answer", "")).get("receipt", ""),
        assignment.get("AutoApprovalTime"),
    )
