"""The committee as a channel, so that its batches share the list, the services and the command."""

from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from crowd import adaptive
from crowd.channels.base import Channel, Quote
from crowd.models import Batch
from crowd.peers import mail, rules
from crowd.peers.allocation import allocate_again, allocate_tasks, graders_within_reach
from crowd.peers.progress import progress_of
from jobs.errors import UserError
from jobs.progress import Progress
from venues.access import Viewer
from venues.mail import mail_warnings

DEFAULT_OPTIONS = {"spread": rules.Spread.CO_REVIEWERS.value, "form": rules.Form.SHORT.value}


class Peers(Channel):
    label = "Committee"
    summary = "Reviewers grade each other's reviews. It costs nothing, and no review leaves the committee."
    outside = False
    defaults = {"reviews_per_person": 10, "minutes": 2}
    launch_route = "peers:launch"
    page_route = "peers:batch"

    @classmethod
    def add_arguments(cls, parser: ArgumentParser) -> None:
        for name, choices, purpose in [
            ("spread", rules.Spread.values, "who grades"),
            ("form", rules.Form.values, "the form that they get"),
        ]:
            default = DEFAULT_OPTIONS[name]
            parser.add_argument(
                f"--{name}", choices=choices, default=default, help=f"peers: {purpose} (default: {default})"
            )
        parser.add_argument(
            "--pass-on",
            action="store_true",
            help="peers: ask the wider committee about reviews that co-reviewers leave without a grader",
        )

    @classmethod
    def options_from(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        options = {name: arguments[name] for name in DEFAULT_OPTIONS}
        return options | ({"pass_on": True} if arguments.get("pass_on") else {})

    def prepare(self, practice: bool) -> None:
        batch = self.batch
        batch.options = self.options_from(DEFAULT_OPTIONS | batch.options)
        for name, choices in [("spread", rules.Spread.values), ("form", rules.Form.values)]:
            if batch.options[name] not in choices:
                raise UserError(f"The {name} must be {' or '.join(choices)}.")
        if batch.reward or batch.budget or batch.stop_at_sd:
            raise UserError("A committee's batch has no reward, no budget and no early stopping.")
        self.open()

    def quote(self) -> Quote:
        return Quote(self.grades_planned(), warnings=mail_warnings())

    def open(self) -> None:
        widest = rules.Spread.COMMITTEE if rules.passes_on(self.batch) else rules.Spread.CO_REVIEWERS
        rules.require_graders(self.batch.venue, widest)

    def collect(self, progress: Progress) -> list[str]:
        overdue = Batch.objects.filter(
            pk=self.batch.pk, state=Batch.State.RUNNING, closes_at__lt=timezone.now()
        )
        overdue.update(state=Batch.State.DONE)
        return []

    def offer(self, progress: Progress) -> list[str]:
        allocate_tasks(self.batch, progress)
        # Open verdicts have the first call on people's room.
        if adaptive.follow_verdicts(self):
            allocate_again(self.batch, progress)
        if adaptive.add_next_reviews(self):
            allocate_again(self.batch, progress)
            # Those that lost the last free person to another leave again, and keep no places.
            self.batch.items.filter(joined=True, tasks=None).delete()
        if self.is_open:
            mail.send_due(self.batch, progress)
        else:
            mail.hold_back(self.batch.invitations.all())
        return []

    def people_for(self, viewer: Viewer, grades: int) -> int:
        return len(progress_of(viewer, self.batch).people)

    def most_graders(self, review_ids: Sequence[int]) -> Iterable[tuple[int, int]]:
        return graders_within_reach(self.batch, review_ids)

    @property
    def patience(self) -> timedelta:
        return timedelta(days=self.batch.days_open) / 3

    def status_lines(self) -> list[str]:
        batch = self.batch
        if batch.state == Batch.State.DRAFT:
            allocate_tasks(batch)  # a draft is known by its provisional tasks
        figures = progress_of(Viewer.operator(batch.venue), batch)
        spread, form = rules.Spread(batch.options["spread"]), rules.Form(batch.options["form"])
        lines = [
            f"{spread.label}, {form.label.lower()}, at most {batch.reviews_per_person} reviews a person",
            f"{figures.tasks} tasks for {len(figures.people)} people",
        ]
        if batch.closes_at:
            lines.append(f"Deadline: {timezone.localtime(batch.closes_at):%Y-%m-%d %H:%M %Z}")
        if batch.is_over:
            return lines
        warnings = mail_warnings()
        if figures.ungraded:
            warnings.append(
                f"{figures.ungraded} of the reviews have no grader: nobody who may grade them has room."
            )
        if figures.vacant:
            warnings.append(
                f"{figures.vacant} of the grades have lost their grader, and nobody took them over."
            )
        if (figures.ungraded or figures.vacant) and not rules.passes_on(batch):
            warnings.append(
                f"`peerlens batch pass-on {batch.pk}` offers such reviews to the wider committee."
            )
        if figures.edited:
            warnings.append(
                f"{figures.edited} of the grades wait for a second look: their review was edited."
            )
        if unreached := [person.name for person in figures.unreached]:
            more = f" and {len(unreached) - 20} more" if len(unreached) > 20 else ""
            warnings.append(
                f"Mail has not reached {', '.join(unreached[:20])}{more}. Once the batch is published, "
                f"`peerlens mail-merge {batch.pk}` gives links for them."
            )
        return lines + [f"Warning: {warning}" for warning in warnings]
