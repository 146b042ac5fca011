"""How a peer batch is going, as one chair may see it."""

from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, F, Q, TextChoices

from crowd.models import Batch, Task
from crowd.models.peers import OptOut
from crowd.peers import rules
from venues.access import Viewer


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
    def unreached(self) -> list[Person]:
        return [person for person in self.people if person.mail_problem]


def progress_of(viewer: Viewer, batch: Batch) -> BatchProgress:
    """It leaves out the viewer's conflicts and own reviews, and whoever has only those to grade."""
    hidden = rules.hidden_reviews(viewer)
    items = batch.items.exclude(review__in=hidden)
    tasks = Task.objects.filter(item__batch=batch).exclude(item__review__in=hidden)
    rows = tasks.values_list("grader__member").annotate(
        graded=Count("pk", filter=Q(holds_place=True, state=Task.State.RECORDED)),
        waiting=Count("pk", filter=Q(holds_place=True, state=Task.State.OPEN)),
        returned=Count("pk", filter=Q(holds_place=False)),
    )
    counts = {member: numbers for member, *numbers in rows}

    opted_out = set(OptOut.objects.filter(member__venue=batch.venue).values_list("member", flat=True))
    refusals = batch.invitations.filter(refused=True, address=F("member__email"))
    refused = set(refusals.values_list("member", flat=True))
    members = batch.venue.members.order_by("name", "external_id")
    people = []
    for pk, external_id, name, email in members.values_list("pk", "external_id", "name", "email"):
        graded, waiting, returned = counts.get(pk, (0, 0, 0))
        if graded or waiting or (returned and pk in opted_out):
            problem = "No email" if not email else "Address refused" if pk in refused else ""
            stage = Stage.OPTED_OUT if pk in opted_out else _stage(graded, waiting)
            people.append(Person(name or external_id, email, stage, problem if waiting else ""))
    graded, waiting, returned = (sum(numbers[at] for numbers in counts.values()) for at in range(3))
    by_graders = dict(items.values_list("taken").annotate(Count("pk")).order_by("taken"))
    return BatchProgress(by_graders, graded, waiting, returned, people)


def _stage(graded: int, waiting: int) -> Stage:
    if not waiting:
        return Stage.FINISHED
    return Stage.STARTED if graded else Stage.NOT_STARTED
