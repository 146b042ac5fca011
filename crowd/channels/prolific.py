"""Prolific: one study to a batch, and a few reviews to a place, chosen as each participant goes."""

import math
import os
import re
import statistics
from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import ROUND_UP, Decimal
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from crowd import assignments, ledger, mismatches, results, submissions
from crowd.channels import prolific_bonuses, prolific_rules
from crowd.channels.base import Quote
from crowd.channels.calls import Refused, Throttled, credential
from crowd.channels.market import Marketplace, Mode, mark_sent, was_open
from crowd.channels.prolific_client import ProlificClient, from_cents, to_cents
from crowd.models import Assignment, Batch, Listing, Mismatch, Payment
from crowd.practice import local
from crowd.practice.credential import CREDENTIAL
from crowd.submissions import Submission
from jobs.errors import UserError

State = Assignment.State

STATES = {
    "AWAITING REVIEW": State.SUBMITTED,
    "APPROVED": State.APPROVED,
    "PARTIALLY APPROVED": State.APPROVED,
    "REJECTED": State.REJECTED,
    "RETURNED": State.RETURNED,
    "SCREENED OUT": State.RETURNED,
    "TIMED-OUT": State.LAPSED,
}
# For each mode that we want, the action that leads there from each of the study's statuses.
ACTIONS = {
    Mode.OPEN: {"UNPUBLISHED": "PUBLISH", "PAUSED": "START", "AWAITING REVIEW": "START"},
    Mode.PAUSED: {"ACTIVE": "PAUSE"},
    Mode.CLOSED: {"ACTIVE": "STOP", "PAUSED": "STOP"},
}
HALTED = ("PAUSED", "AWAITING REVIEW", "COMPLETED")
FREEING = (State.RETURNED, State.REJECTED)
APPROVAL_DELAY = timedelta(days=21)


class Prolific(Marketplace):
    label = "Prolific"
    summary = "Paid participants, a few reviews each. Peerlens publishes the study, checks the work and pays."
    defaults = {"reward": Decimal("1.80"), "reviews_per_person": 3}
    consuming = (State.SUBMITTED, State.APPROVED)
    can_ask_return = True
    pays_whole_places = True
    vouches_on_arrival = True

    @classmethod
    def can_go_live(cls) -> bool:
        return "PROLIFIC_TOKEN" in os.environ

    @cached_property
    def client(self) -> ProlificClient:
        if self.is_practice:
            return ProlificClient(local.address(), CREDENTIAL, settings.MARKETPLACE_TIMEOUT)
        return ProlificClient(self.batch.endpoint, credential("PROLIFIC_TOKEN"), settings.MARKETPLACE_TIMEOUT)

    def ending(self, assignment: Assignment) -> dict[str, str]:
        site = self.batch.endpoint.replace("//api.", "//app.") or settings.PRACTICE_URL
        code = self.batch.completion_code
        return {"code": code, "return_url": f"{site.rstrip('/')}/submissions/complete?cc={code}"}

    @property
    def place_reward(self) -> Decimal:
        return self.batch.reward * self.batch.reviews_per_person

    @property
    def place_time_allowed(self) -> timedelta:
        return min(self.time_allowed * self.batch.reviews_per_person, timedelta(hours=23))

    def prepare(self, practice: bool) -> None:
        super().prepare(practice)
        self.batch.endpoint = "" if practice else settings.PROLIFIC_ENDPOINT
        prolific_rules.check_terms(self.batch)

    def quote(self) -> Quote:
        wallet = self.client.get(f"workspaces/{self._project['workspace']}/balance/")
        batch, currency = self.batch, wallet["currency_code"]
        if batch.adaptive:
            places = self._places_for([*batch.items.filter(joined=False).values_list("most", flat=True)])
        else:
            places = self._places_needed()
        warnings = prolific_rules.pay_warnings(self.batch.hourly_pay, currency, "The expected time gives")
        warnings += self.address_warnings()
        balance = from_cents(wallet["available_balance"])
        return Quote(
            places, places * self.place_reward, places * self._place_fee, currency, balance, warnings
        )

    def warnings(self) -> list[str]:
        """Prolific holds a study to its minimum by the median time that people really took."""
        seconds = prolific_rules.times_taken(self.batch)
        if not seconds:
            return []
        hourly = self.place_reward * 3600 / Decimal(max(statistics.median(seconds), 1))
        return prolific_rules.pay_warnings(hourly, self.batch.currency, "The actual median time gives")

    def bonus_fee(self, amount: Decimal) -> Decimal:
        """At most this: the place's fee was rounded. The exact fee comes when the bonus is set up."""
        study = self.batch.listings.latest("pk")
        return (amount * (study.fee + ledger.CENT) / study.reward).quantize(ledger.CENT, ROUND_UP)

    @cached_property
    def _project(self) -> dict[str, Any]:
        if settings.PROLIFIC_PROJECT and not self.is_practice:
            return self.client.get(f"projects/{settings.PROLIFIC_PROJECT}/")
        projects = [
            project | {"workspace": workspace["id"]}
            for workspace in self.client.get("workspaces/")["results"]
            for project in self.client.get(f"workspaces/{workspace['id']}/projects/")["results"]
        ]
        if len(projects) != 1:
            choices = ", ".join(f"{project['id']} ({project['title']})" for project in projects)
            raise Refused(
                f"Set PEERLENS_PROLIFIC_PROJECT to the project that pays. The account has: {choices}."
            )
        return projects[0]

    @cached_property
    def _place_fee(self) -> Decimal:
        """Fee and VAT, from Prolific's calculator, which knows this account's rates."""
        place = {"reward": to_cents(self.place_reward), "total_available_places": 1}
        return (
            from_cents(self.client.send("POST", "study-cost-calculator/", place)["total_cost"])
            - self.place_reward
        )

    def _places_needed(self) -> int:
        return self._places_for(results.missing_grades(self.batch))

    def _places_for(self, missing: list[int]) -> int:
        """Enough people for all the missing grades, and for the review that lacks most."""
        each = self.batch.reviews_per_person - self.batch.has_gold
        return max([math.ceil(sum(missing) / each), *missing])

    def lacks_places(self) -> bool:
        return self._places_needed() > sum(study.places - study.used for study in self.listings())

    def plan(self) -> None:
        study: Any = self.listings().first()
        if study is None:
            study = Listing(batch=self.batch, places=0, reward=self.place_reward, fee=self._place_fee)
            study.used = 0
        with transaction.atomic():
            self.batch = ledger.lock_batch(self.batch)
            needed = self._places_needed() - (study.places - study.used)
            if (added := min(needed, int(self.room() // (study.reward + study.fee)))) > 0:
                study.places += added
                study.save()

    def out_of_step(self, listing: Listing) -> bool:
        # A place that a return frees stays empty until the study is started again, so look every time.
        return super().out_of_step(listing) or (self.mode(listing) is Mode.OPEN and not listing.settled)

    def push(self, listing: Any, mode: Mode) -> None:
        if not listing.external_id:
            self._create(listing, mode)
        if not listing.external_id:
            return
        path = f"studies/{listing.external_id}/"
        study = self.client.get(path)
        places = study["total_available_places"]
        if places > listing.places:
            self._differs(listing, f"has {places} places, not {listing.places}")
        if mode is Mode.OPEN:
            self._keep_open(listing, study)
        elif study["status"] == "PUBLISHING":
            raise Throttled("Prolific is still publishing the study.")
        else:
            self._transition(listing, study["status"], mode)

    def _keep_open(self, listing: Any, study: dict[str, Any]) -> None:
        """Start the study if it has halted by itself or at our word. A person's halt is left to a person."""
        status, places, used = study["status"], study["total_available_places"], listing.used
        ever_handed_in = listing.assignments.exclude(pays_itself_at=None)
        freed = ever_handed_in.filter(state__in=FREEING).count()
        if status in HALTED:
            # Read after the status, which may rest on work that came since this sync collected.
            found = self.list_submissions(listing)
            used = sum(each.state in self.consuming for each in found)
            freed = sum(each.state in FREEING and each.pays_itself_at is not None for each in found)
            if was_open(listing) and (
                how := prolific_rules.halt(status, places, used, freed - listing.freed)
            ):
                self._follow_halt(listing, how)
                return
        if places < listing.places or (status in HALTED and used < places):
            # If we die between the next calls, the halt that is left must be known as ours to end.
            listing.offered = ""
        listing.freed = freed
        listing.save(update_fields=["offered", "freed"])
        try:
            if places < listing.places:
                more = {"total_available_places": listing.places}
                status = self.client.send("PATCH", f"studies/{listing.external_id}/", more)["status"]
            if used < listing.places:
                if status == "COMPLETED":
                    raise Refused("It has ended there for good.")
                self._transition(listing, status, Mode.OPEN)
        except Refused as refusal:
            if status not in ("AWAITING REVIEW", "COMPLETED") or refusal.not_found:
                raise
            self._follow_halt(listing, f"would not start again, and may have been stopped ({refusal})")

    def _transition(self, listing: Listing, status: str, mode: Mode) -> None:
        path = f"studies/{listing.external_id}/"
        if action := ACTIONS[mode].get(status):
            try:
                self.client.send("POST", f"{path}transition/", {"action": action})
            except Refused:
                if self.client.get(path)["status"] == status:
                    raise

    def _follow_halt(self, listing: Listing, how: str) -> None:
        """Someone may have halted the study on Prolific for good reason, so the batch pauses too."""
        now = timezone.now()
        running = Batch.objects.filter(pk=self.batch.pk, state=Batch.State.RUNNING)
        running.update(state=Batch.State.PAUSED, paused_at=now)
        self.batch.refresh_from_db()
        detail = (
            f"Study {listing.external_id} {how}. The batch has been paused since {now:%H:%M on %d %b}. "
            "Resume it to fill the places that are left. If the study was stopped, stop this batch too."
        )
        mismatches.about_batch(self.batch, Mismatch.Kind.LISTING, f"{listing.pk} halted {now}", detail)

    def _differs(self, listing: Listing, how: str) -> None:
        detail = f"Study {listing.external_id} {how}."
        mismatches.about_batch(self.batch, Mismatch.Kind.LISTING, f"{listing.pk} {how}", detail)

    def _create(self, listing: Listing, mode: Mode) -> None:
        """Prolific has no request token, so look for our own name among the studies before making another."""
        name = f"peerlens:{listing.key}"
        ours = []
        if listing.first_sent_at:
            studies = self.client.pages(f"projects/{self._project['id']}/studies/")
            ours = [study["id"] for study in studies if study.get("internal_name") == name]
        for extra in ours[1:]:
            self.client.send("DELETE", f"studies/{extra}/")
        if not ours and mode is Mode.OPEN:
            draft = prolific_rules.study(listing, self.place_time_allowed)
            draft |= {"internal_name": name, "project": self._project["id"]}
            mark_sent(listing)
            ours = [self.client.send("POST", "studies/", draft, repeatable=False)["id"]]
        listing.external_id = ours[0] if ours else ""
        listing.save(update_fields=["external_id"])

    def anyone_working(self, listing: Listing) -> bool:
        return any(submission.state == State.WORKING for submission in self.list_submissions(listing))

    def list_submissions(self, listing: Listing) -> list[Submission]:
        found = self.client.pages("submissions/", study=listing.external_id, ordering="started_at")
        return [_submission(each, each["participant_id"], each.get("study_code")) for each in found]

    def read_submission(self, assignment: Assignment) -> Submission:
        found = self._get(assignment.external_id)
        return _submission(found, found["participant"], found.get("entered_code"))

    def _get(self, submission_id: str) -> dict[str, Any]:
        return self.client.get(f"submissions/{submission_id}/")

    def after_reading(self, listing: Listing, found: list[Submission]) -> None:
        """Once a study is settled, its bill must equal our ledger."""
        lines = ledger.payments(self.batch).filter(assignment__listing=listing)
        if not listing.settled or lines.filter(state=Payment.State.SENDING).exists():
            return
        bill = self.client.get(f"studies/{listing.external_id}/cost/")
        parts = [bill[kind][part] for kind in ("rewards", "bonuses") for part in ("rewards", "fees", "tax")]
        theirs = from_cents(sum(part["amount"] for part in parts))
        ours = ledger.total(lines.filter(state=Payment.State.CONFIRMED))
        if theirs != ours:
            detail = f"Prolific charged {theirs} for study {listing.external_id}; our ledger says {ours}."
            mismatches.about_batch(self.batch, Mismatch.Kind.COST, f"{listing.key} {theirs - ours}", detail)

    def doubt_proof(self, assignment: Assignment, proof: str) -> Mismatch.Kind | None:
        return None if proof == self.batch.completion_code else Mismatch.Kind.WRONG_CODE

    def rejection_ground(self, assignment: Assignment, reason: str) -> str:
        return prolific_rules.rejection_ground(assignment, reason)

    def send_decision(self, assignment: Assignment) -> State:
        path = f"submissions/{assignment.external_id}/"
        if assignment.decision == Assignment.Decision.ASK_RETURN:
            if not self._get(assignment.external_id).get("return_requested"):
                reasons = {"request_return_reasons": [assignment.reason]}
                self.client.send("POST", f"{path}request-return/", reasons, repeatable=False)
            return State(assignment.state)
        body = {"action": "APPROVE"}
        if assignment.decision == Assignment.Decision.REJECT:
            body = {"action": "REJECT", "message": assignment.reason, "rejection_category": assignment.ground}
        status = self.client.send("POST", f"{path}transition/", body)["status"]
        if STATES.get(status, State.SUBMITTED) == State.SUBMITTED:
            raise Throttled(f"Prolific still shows a submission as {status.lower()}.")
        return STATES[status]

    def send_bonus(self, payment: Payment) -> None:
        prolific_bonuses.send(self.client, payment, self.room())

    def admit(self, listing: Listing, query: Mapping[str, Any]) -> Assignment:
        """The address is unsigned, so Prolific is asked whether this person is really in this study."""
        participant, session = query.get("PROLIFIC_PID", ""), query.get("SESSION_ID", "")
        stranger = UserError("Prolific does not know this submission. Open the study from Prolific.")
        if not all(re.fullmatch(r"[0-9a-f]{24}", value) for value in (participant, session)):
            raise stranger
        if known := listing.assignments.filter(worker=participant, external_id=session).first():
            return known
        try:
            found = self._get(session)
        except Refused as refusal:
            raise stranger if refusal.not_found else refusal from None
        if (found.get("participant"), found["study_id"]) != (participant, listing.external_id):
            raise stranger
        if found["status"] not in ("ACTIVE", "RESERVED"):
            raise UserError(f"Your submission is already {found['status'].lower()} on Prolific.")
        self._free_returned_places(listing)
        deadline = timezone.now() + self.place_time_allowed
        return assignments.enrol(self.batch, participant, session, listing=listing, deadline=deadline)

    def _free_returned_places(self, listing: Listing) -> None:
        """Prolific gives a returned place away at once. When reviews are short, the next sync is too late."""
        free = self.batch.items.filter(closed=False, taken__lt=F("wanted"))
        if free.count() >= self.batch.reviews_per_person:
            return
        holding = set(
            listing.assignments.filter(tasks__holds_place=True).values_list("external_id", flat=True)
        )
        for submission in self.list_submissions(listing):
            if submission.external_id in holding and submission.state in (State.RETURNED, State.LAPSED):
                submissions.record_submission(self, listing, submission)


def _submission(found: dict[str, Any], participant: str, code: str | None) -> Submission:
    completed = found.get("completed_at")
    pays_itself_at = datetime.fromisoformat(completed) + APPROVAL_DELAY if completed else None
    return Submission(
        found["id"], participant, STATES.get(found["status"], State.WORKING), code or "", pays_itself_at
    )
