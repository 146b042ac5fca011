"""How a peer batch is going, as one chair may see it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import F, Q, TextChoices

from crowd.models import Batch, Task
from crowd.models.peers import OptOut
from crowd.peers import mail, rules
from crowd.tallies import tally
from venues.access import Viewer
from venues.models import Mail


class Stage(TextChoices):
    NOT_STARTED = "not-started", "Not started"
    STARTED = "started", "Started"
    FINISHED = "finished", "Finished"
    OPTED_OUT = "opted-out", "Opted out"


class Person(NamedTuple):
    """No counts: set beside the table of graders, they would put names to its pseudonyms."""

    name: str
    email: str
    stage: Stage
    mail_problem: str


@dataclass(frozen=True)
class BatchProgress:
    by_graders: dict[int, int]  # the number of reviews that have each number of graders
    graded: int
    waiting: int
    returned: int
    people: list[Person]
    vacant: int = 0  # places that lost their grader
    edited: int = 0  # among those waiting: graded once, before the review was edited

    @property
    def reviews(self) -> int:
        return sum(self.by_graders.values())

    @property
    def ungraded(self) -> int:
        return self.by_graders.get(0, 0)

    @property
    def tasks(self) -> int:
        return self.graded + self.waiting

    @property
    def target(self) -> int:
        return self.tasks + self.vacant

    @cached_property
    def unreached(self) -> list[Person]:
        return [person for person in self.people if person.mail_problem]


def progress_of(viewer: Viewer, batch: Batch) -> BatchProgress:
    """It leaves out the viewer's conflicts and own reviews, and whoever has only those to grade."""
    hidden = rules.hidden_reviews(viewer)
    # In the order of their index.
    tasks = tally(batch.tasks.all(), "state", "holds_place", "grader", less=Q(item__review__in=hidden))
    member_of = dict(batch.venue.graders.values_list("pk", "member"))
    graded, waiting, returned = (defaultdict[int | None, int](int) for _ in range(3))
    for (state, holds_place, grader), count in tasks.items():
        member = member_of[grader]
        if not holds_place:
            returned[member] += count
        elif state == Task.State.OPEN:
            waiting[member] += count
        else:
            graded[member] += count
    opted_out = set(OptOut.objects.filter(member__venue=batch.venue).values_list("member", flat=True))
    mail_problems = _mail_problems(batch)
    members = batch.venue.members.order_by("name", "external_id")
    people = []
    for pk, external_id, name, email in members.values_list("pk", "external_id", "name", "email"):
        if graded[pk] or waiting[pk] or (returned[pk] and pk in opted_out):
            problem = mail_problems.get(pk, "") if email else "No email"
            stage = Stage.OPTED_OUT if pk in opted_out else _stage(graded[pk], waiting[pk])
            people.append(Person(name or external_id, email, stage, problem if waiting[pk] else ""))
    items = tally(batch.items.all(), "taken", "wanted", less=Q(review__in=hidden))
    by_graders = defaultdict[int, int](int)
    for (taken, _), count in sorted(items.items()):
        by_graders[taken] += count
    reopened = batch.tasks.filter(state=Task.State.OPEN, holds_place=True, grade__isnull=False)
    return BatchProgress(
        dict(by_graders),
        sum(graded.values()),
        sum(waiting.values()),
        sum(returned.values()),
        people,
        vacant=sum((wanted - taken) * count for (taken, wanted), count in items.items()),
        edited=reopened.exclude(item__review__in=hidden).count(),
    )


def _mail_problems(batch: Batch) -> dict[int, str]:
    """By member: why the last message to their present address has not gone out."""
    stuck = batch.invitations.filter(mail.undelivered(), address=F("member__email"))
    return {
        member: f"{'Delayed' if state == Mail.State.WAITING else 'Not sent'}. {problem or ''}".strip()
        for member, state, problem in stuck.values_list("member", "mail__state", "mail__problem")
        if problem or state != Mail.State.WAITING
    }


def _stage(graded: int, waiting: int) -> Stage:
    if not waiting:
        return Stage.FINISHED
    return Stage.STARTED if graded else Stage.NOT_STARTED
