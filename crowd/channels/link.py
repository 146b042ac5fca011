"""Open links, for any other panel or a class. Peerlens keeps the account; paying is up to the admin."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet, Sum
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from crowd import assignments, checks, leases, ledger, participants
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
        grades = self.grades_planned() + (self._people_needed() if batch.has_gold else 0)
        return Quote(grades, grades * batch.reward, currency=batch.currency)

    def open(self) -> None:
        people = SPARE_PEOPLE * self._people_needed()
        cap = people if self.batch.reward else max(people, self.grades_planned())
        self.add_link("", min(cap, MOST_PEOPLE), self.batch.days_open)

    def status_lines(self) -> list[str]:
        return [
            f"Link {link.pk}, {link.admitted} of {link.cap} admitted: "
            + (address(link) if link.is_live else "closed")
            for link in self.batch.links.all()
        ]

    def warnings(self) -> list[str]:
        """People who left still count towards a link's cap."""
        links = self.batch.links.filter(revoked=False, expires_at__gt=timezone.now(), admitted__lt=F("cap"))
        if self.is_open and self.lacks_places() and not links.exists():
            return ["Grades are missing, and no link can admit anyone new. Add a link."]
        return []

    def follow_deadline(self, before: datetime, since: datetime) -> None:
        """Links move with the deadline. One that ended before it stays closed, unless none is left."""
        deadline, links = self.batch.closes_at, self.batch.links.filter(revoked=False)
        assert deadline
        moving = links.filter(expires_at__gte=min(before, since))
        moving.update(expires_at=F("expires_at") + (deadline - before))
        if not links.filter(expires_at__gt=timezone.now()).exists():
            links.update(expires_at=deadline)

    def _people_needed(self) -> int:
        each = self.batch.reviews_per_person - self.batch.has_gold
        return max(-(-self.grades_planned() // each), self.batch.graders_per_review)

    def add_link(self, label: str, cap: int, days: int) -> Link:
        if self.batch.state == Batch.State.DRAFT or self.batch.is_over:
            raise UserError("Only a published batch that has not ended can have a new link.")
        if not (1 <= cap <= MOST_PEOPLE and 1 <= days <= 365):
            raise UserError(f"A link admits 1 to {MOST_PEOPLE:,} people, for 1 to 365 days.")
        label = " ".join(label.replace("\0", "").split())[:100] or f"Link {self.batch.links.count() + 1}"
        return self.batch.links.create(label=label, cap=cap, expires_at=timezone.now() + timedelta(days=days))

    @transaction.atomic
    def revoke(self, viewer: Viewer, link_id: int) -> None:
        if not self.batch.links.filter(pk=link_id).update(revoked=True):
            raise UserError(f"{self.batch.name} has no link {link_id}.")
        held = Task.objects.filter(assignment__link=link_id, state=Task.State.OPEN)
        held.update(expires_at=timezone.now())
        leases.release(held)
        audit.record(viewer, audit.Action.CHANGED_ACCESS, f"{self.batch.name}: revoked link {link_id}")

    def require_live(self, link: Link) -> None:
        if link.revoked:
            raise UserError("This link has been withdrawn.")
        if not link.is_live:
            raise UserError("This link has expired.")

    @transaction.atomic
    def admit(self, link: Link, participant: str, code: str, visit: str = "") -> Assignment:
        """Let a person in, or back in, even after the link has expired: they may need their code.

        Paid work needs an access code. It lets in again only the `visit`, one browser's secret, that used it.
        """
        if link.revoked:
            self.require_live(link)
        participant, code = participants.given_id(participant), code.strip().upper()
        if self.batch.reward and not is_code_of(link, code):
            raise UserError("That is not one of this link's access codes.")
        if participant or not self.batch.reward:
            participants.require_plain(participant)
        link = Link.objects.select_for_update(no_key=True).get(pk=link.pk)
        participant = participant and participants.known_spelling(self.batch.venue, participant)
        external_id = code if self.batch.reward else participant
        token = _token_of(link, code, visit) if self.batch.reward and visit else ""
        if known := link.assignments.filter(external_id=external_id).first():
            if self.batch.reward and not constant_time_compare(known.token, token):
                raise UserError(
                    "That access code has been used. If it was you, go back to the browser that you "
                    "started in, or ask the contact below for your own address."
                )
            return known
        self.require_live(link)
        if not self.is_open:
            raise UserError("This task is not open at the moment.")
        if not Link.objects.filter(pk=link.pk, admitted__lt=F("cap")).update(admitted=F("admitted") + 1):
            raise UserError("This link has admitted as many people as it may.")
        worker = participant or f"link{link.pk}-{code.partition('-')[0]}"
        assignment = assignments.enrol(self.batch, worker, external_id, link=link)
        if token:
            assignment.token = token
            assignment.save(update_fields=["token"])
        return assignment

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

    def renew(self, task: Task) -> bool:
        """A paid task whose time ran out gets its money and its place back, if both are free."""
        if not self.batch.reward or self._running().filter(pk=task.pk).exists():
            return True
        with transaction.atomic():
            self.batch = ledger.lock_batch(self.batch)
            held = (
                Task.objects.select_for_update(of=["self"]).filter(pk=task.pk, state=Task.State.OPEN).first()
            )
            if held is None or self._running().filter(pk=task.pk).exists():  # another tab was quicker
                return True
            if self.batch.is_over or self.room() < self.batch.reward:
                return False
            if task.item.gold is None and not leases.retake(held):
                return False
            task.expires_at = timezone.now() + self.time_allowed
            Task.objects.filter(pk=task.pk).update(expires_at=task.expires_at)
            return True

    def require_payable(self, task: Task) -> None:
        if not self.batch.reward:
            return
        self.batch = ledger.lock_batch(self.batch)
        overdue = Task.objects.filter(pk=task.pk, state=Task.State.OPEN).exclude(pk__in=self._running())
        if overdue.exists() and self.room() < self.batch.reward:
            raise UserError(
                "Your time for this review ran out, and its reward has gone to someone else, so it cannot be "
                "taken. What you sent before it is saved, and will be paid."
            )

    def reserved(self) -> Decimal:
        """Work that is done, and work whose time has not run out, so a leaver holds nothing for long."""
        if not self.batch.reward:
            return Decimal(0)
        done = Q(state__in=(Task.State.ANSWERED, Task.State.RECORDED))
        tasks = self.batch.tasks.filter(done | Q(pk__in=self._running()))
        rewards = ledger.payments(self.batch).filter(kind=Payment.Kind.REWARD)
        return tasks.count() * self.batch.reward - ledger.total(rewards)

    def _running(self) -> QuerySet[Task]:
        """A gold task takes no place and so has no lease, but it has the same time."""
        now = timezone.now()
        in_time = Q(expires_at__gt=now) | Q(expires_at=None, leased_at__gt=now - self.time_allowed)
        return self.batch.tasks.filter(in_time, state=Task.State.OPEN)

    def lacks_places(self) -> bool:
        overdue = self.batch.tasks.filter(holds_place=True, expires_at__lt=timezone.now())
        return super().lacks_places() or overdue.exists()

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


def _token_of(link: Link, code: str, visit: str) -> str:
    return salted_hmac("crowd.visit", f"{link.token}:{code}:{visit}").hexdigest()[:32]


def own_address(assignment: Assignment) -> str:
    return settings.PUBLIC_URL + reverse("crowd:turn", args=[assignment.token])


def completion_code(assignment: Assignment) -> str:
    """Each person's own, so that it can be checked against the list of what is owed."""
    return salted_hmac("crowd.completion-code", assignment.token).hexdigest()[:10].upper()
