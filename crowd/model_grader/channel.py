"""A language model as a channel, so that its batches share the list, the services and the command."""

from datetime import datetime

from django.db.models import Exists, F, OuterRef, QuerySet

from crowd.channels.base import Channel, Quote
from crowd.model_grader.server import Server
from crowd.models import Batch, Item
from crowd.models.outages import Outage
from grading.models import Grade
from jobs.errors import UserError
from jobs.progress import Progress
from venues.access import Viewer
from venues.models import Paper, Venue

CHANNEL = "model"


def grader_id(model: str) -> str:
    """It says what it is wherever it is shown or exported."""
    return f"machine:{model}"[:255]


def grades_by(venue: Venue, model: str) -> QuerySet[Grade]:
    return venue.grades.filter(grader__external_id=grader_id(model), by_machine=True, current=True)


class ModelGrader(Channel):
    label = "Language model"
    summary = "A machine fills in the same form. Its grades inform the concern, and never quality or flags."
    outside = False
    by_machine = True
    defaults = {"graders_per_review": 1, "days_open": 30}
    launch_route = "model_grader:launch"
    page_route = "model_grader:batch"

    @classmethod
    def reviews_done(cls, venue: Venue) -> set[int]:
        graded = grades_by(venue, Server.configured().model).filter(text=F("review__text"))
        return set(graded.values_list("review", flat=True))

    def prepare(self, practice: bool) -> None:
        batch, server = self.batch, Server.configured()
        if batch.reward or batch.budget or batch.stop_at_sd or batch.graders_per_review != 1:
            raise UserError(
                "A model grades each review once, with no reward, no budget and no early stopping."
            )
        batch.endpoint, batch.options = server.url, {"model": server.model}
        batch.adaptive, batch.sample = False, []

    def server(self) -> Server:
        """The chair chose, and may have made a statement about, the server that was set up at the time."""
        batch, server = self.batch, Server.configured()
        if (server.url, server.model) != (batch.endpoint, batch.options["model"]):
            raise UserError(f"The site's model or its server has changed since {batch.name} was drafted.")
        if batch.state != Batch.State.DRAFT and not (server.is_own or batch.statement):
            raise UserError(
                f"The server no longer counts as the operator's own, and {batch.name} has no statement."
            )
        return server

    @property
    def needs_statement(self) -> bool:
        return not self.server().is_own

    def quote(self) -> Quote:
        return Quote(self.grades_planned())

    def people_for(self, viewer: Viewer, grades: int) -> int:
        return 0

    def ungraded(self) -> QuerySet[Item]:
        """The items whose present text has no grade by the model. `closed` ones have been given up on."""
        graded = grades_by(self.batch.venue, self.batch.options["model"]).filter(
            review=OuterRef("review"), text=OuterRef("review__text")
        )
        standing = self.batch.items.filter(review__removed=False, review__paper__status=Paper.Status.ACTIVE)
        return standing.exclude(Exists(graded))

    def collect(self, progress: Progress) -> list[str]:
        """The grading itself is too slow for a sync, which would keep payments waiting."""
        if not self.ungraded().filter(closed=False).exists():
            Batch.objects.filter(pk=self.batch.pk, state=Batch.State.RUNNING).update(state=Batch.State.DONE)
        return []

    def follow_deadline(self, before: datetime, since: datetime) -> None:
        """Resuming tries again at once, even the reviews that were given up on."""
        self.batch.items.filter(failures__gt=0).update(closed=False, failures=0)
        Outage.objects.filter(batch=self.batch).delete()

    def warnings(self) -> list[str]:
        outages = Outage.objects.filter(batch=self.batch, batch__state=Batch.State.RUNNING)
        return [f"{outage.problem} Nothing is lost, and it is tried again by itself." for outage in outages]

    def status_lines(self) -> list[str]:
        batch = self.batch
        lines = [f"A machine's grades, by {batch.options['model']} at {batch.endpoint}"]
        failed = self.ungraded().exclude(problem="").order_by("position")
        if first := failed.select_related("review").first():
            lines.append(
                f"No usable answer yet for {failed.count():,} of the reviews. "
                f"{first.review.external_id}: {first.problem}"
            )
        return lines
