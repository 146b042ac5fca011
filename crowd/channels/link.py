"""Open links, for any other panel or a class. Peerlens keeps the account; paying is up to the admin."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.db.models import F, Sum
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from crowd import assignments, checks, ledger
from crowd.channels.base import Channel, Quote
from crowd.models import Assignment, Batch, Link, Payment, Task
from crowd.visibility import require_sees_workers
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer

MOST_PEOPLE = 100_000
# The first link admits more people than the work needs, since some do only part of their share.
SPARE_PEOPLE = 2


@dataclass(frozen=True)
class Account:
    """What one participant has earned and been paid."""

    assignment: Assignment
    earned: Decimal
    bonus: Decimal
    paid: Decimal

    @property
    def owed(self) -> Decimal:
        return self.earned + self.bonus - self.paid


class OpenLink(Channel):
    label = "Open link"
    summary = (
        "A link for a class or any other panel. If the work is paid, you get a list of who is owed what."
    )
    defaults = {"reviews_per_person": 5}

    def prepare(self, practice: bool) -> None:
        if not self.batch.contact:
            raise UserError("Give a contact address, so that participants can reach you.")

    def quote(self) -> Quote:
        batch = self.batch
        grades = self._grades_wanted() + (self._people_needed() if batch.has_gold else 0)
        return Quote(grades, grades * batch.reward, currency=batch.currency)

    def open(self) -> None:
        people = SPARE_PEOPLE * self._people_needed()
        cap = people if self.batch.reward else max(people, self._grades_wanted())
        self.add_link("", min(cap, MOST_PEOPLE), self.batch.days_open)

    def status_lines(self) -> list[str]:
        query = "" if self.batch.reward else "?participant=ID"
        return [
            f"Link {link.pk}, {link.admitted} of {link.cap} admitted: "
            + (address(link) + query if link.is_live else "closed")
            for link in self.batch.links.all()
        ]

    def _grades_wanted(self) -> int:
        return self.batch.items.filter(gold=None).count() * self.batch.graders_per_review

    def _people_needed(self) -> int:
        each = self.batch.reviews_per_person - self.batch.has_gold
        return max(-(-self._grades_wanted() // each), self.batch.graders_per_review)

    def add_link(self, label: str, cap: int, days: int) -> Link:
        if self.batch.state == Batch.State.DRAFT or self.batch.is_over:
            raise UserError("Only a published batch that has not ended can have a new link.")
        if not (1 <= cap <= MOST_PEOPLE and 1 <= days <= 365):
            raise UserError(f"A link admits 1 to {MOST_PEOPLE:,} people, for 1 to 365 days.")
        label = " ".join(label.replace("\0", "").split())[:100] or f"Link {self.batch.links.count() + 1}"
        return self.batch.links.create(label=label, cap=cap, expires_at=timezone.now() + timedelta(days=days))

    def revoke(self, viewer: Viewer, link_id: int) -> None:
        if not self.batch.links.filter(pk=link_id).update(revoked=True):
            raise UserError(f"{self.batch.name} has no link {link_id}.")
        audit.record(viewer, audit.Action.CHANGED_ACCESS, f"{self.batch.name}: revoked link {link_id}")

    def require_live(self, link: Link) -> None:
        if link.revoked:
            raise UserError("This link has been withdrawn.")
        if not link.is_live:
            raise UserError("This link has expired.")

    @transaction.atomic
    def admit(self, link: Link, participant: str, code: str) -> Assignment:
        """Let a person in, or back in. Paid work needs a code, and the code is then who they are."""
        self.require_live(link)
        participant, code = participant.strip(), code.strip().upper()
        if self.batch.reward and not is_code_of(link, code):
            raise UserError("That is not one of this link's access codes.")
        if (participant or not self.batch.reward) and not re.fullmatch(r"\w[\w.@+-]{0,63}", participant):
            raise UserError("A participant id has up to 64 letters, digits, dots, dashes and @ signs.")
        external_id = code if self.batch.reward else participant
        link = Link.objects.select_for_update(no_key=True).get(pk=link.pk)
        if known := link.assignments.filter(external_id=external_id).first():
            if participant and participant != known.worker:
                raise UserError("That access code has been used.")
            return known
        if not self.is_open:
            raise UserError("This task is not open at the moment.")
        if not Link.objects.filter(pk=link.pk, admitted__lt=F("cap")).update(admitted=F("admitted") + 1):
            raise UserError("This link has admitted as many people as it may.")
        worker = participant or f"link{link.pk}-{code.partition('-')[0]}"
        return assignments.enrol(self.batch, worker, external_id, link=link)

    def next_task(self, assignment: Assignment) -> Task | None:
        if self.batch.state == Batch.State.PAUSED:
            raise UserError("This task is paused. Your work so far is saved: come back to this page later.")
        if not (self.is_open and assignment.link and assignment.link.is_live):
            return None
        if not self.batch.reward:
            return super().next_task(assignment)
        if checks.keeps_failing(self.batch, assignment.worker):
            return None
        with transaction.atomic():
            self.batch = ledger.lock_batch(self.batch)
            return super().next_task(assignment) if self.room() >= self.batch.reward else None

    def ending(self, assignment: Assignment) -> dict[str, str]:
        return {"code": completion_code(assignment)}

    def reserved(self) -> Decimal:
        """An overdue task keeps its money, since its work is still taken and paid for if it comes."""
        if not self.batch.reward:
            return Decimal(0)
        tasks = Task.objects.filter(assignment__batch=self.batch).exclude(state=Task.State.SKIPPED)
        rewards = ledger.payments(self.batch).filter(kind=Payment.Kind.REWARD)
        return tasks.count() * self.batch.reward - ledger.total(rewards)

    def accounts(self) -> Iterator[Account]:
        people = self.batch.assignments.prefetch_related("payments").order_by("pk")
        for person in people:
            lines = person.payments.all()
            bonus = ledger.add_up(line.amount for line in lines if line.kind == Payment.Kind.BONUS)
            paid = ledger.add_up(line.amount for line in lines if line.state == Payment.State.CONFIRMED)
            yield Account(person, person.graded * self.batch.reward, bonus, paid)

    def owed(self) -> Decimal:
        earned = self.batch.reward * self.batch.assignments.aggregate(all=Sum("graded", default=0))["all"]
        bonuses = ledger.payments(self.batch).filter(kind=Payment.Kind.BONUS)
        return earned + ledger.total(bonuses) - ledger.spent(self.batch)

    @transaction.atomic
    def mark_paid(self, viewer: Viewer, amount: Decimal) -> None:
        """Record that the admin has paid everyone. The amount ties that to the list that they paid from."""
        require_sees_workers(viewer, self.batch)
        self.batch = ledger.lock_batch(self.batch)
        accounts = list(self.accounts())
        if (owed := ledger.add_up(account.owed for account in accounts)) != amount:
            raise UserError(
                f"{ledger.format_amount(owed, self.batch.currency)} is owed now, which is not the amount "
                "given. Download the list again, and pay the difference first."
            )
        confirmed = {"state": Payment.State.CONFIRMED, "confirmed_at": timezone.now()}
        for account in accounts:
            lines = account.assignment.payments
            rewarded = ledger.add_up(line.amount for line in lines.all() if line.kind == Payment.Kind.REWARD)
            if account.earned > rewarded:
                lines.create(kind=Payment.Kind.REWARD, amount=account.earned - rewarded, **confirmed)
        ledger.payments(self.batch).filter(state=Payment.State.INTENDED).update(**confirmed)
        paid = ledger.format_amount(amount, self.batch.currency)
        audit.record(viewer, audit.Action.PAID, f"{self.batch.name}: recorded {paid} as paid")


def address(link: Link) -> str:
    return settings.PUBLIC_URL + reverse("crowd:link", args=[link.token])


def access_code(link: Link, number: int) -> str:
    return f"{number}-{salted_hmac('crowd.access-code', f'{link.token}:{number}').hexdigest()[:12].upper()}"


def is_code_of(link: Link, code: str) -> bool:
    parts = re.fullmatch(r"([0-9]{1,6})-\w+", code)
    return bool(parts and constant_time_compare(code, access_code(link, int(parts[1]))))


def completion_code(assignment: Assignment) -> str:
    """Each person's own, so that it can be checked against the list of what is owed."""
    return salted_hmac("crowd.completion-code", assignment.token).hexdigest()[:10].upper()
