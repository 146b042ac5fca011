from argparse import ArgumentParser
from typing import Any

from crowd import batches, controls, decisions, ledger, mismatches, syncing, tables
from crowd.channels import channel_class, channel_of
from crowd.channels.link import OpenLink
from crowd.controls import Control
from crowd.forms import gold_grades, qualifications
from crowd.management.batch_arguments import TERMS, add_actions
from crowd.model_grader.running import grade_batch
from crowd.models import Assignment, Batch
from crowd.peers import passing_on
from crowd.plans import plan_of
from crowd.practice import local
from crowd.status import status_of
from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from venues.access import Viewer
from venues.outbox.sending import send_due_mail
from venues.services import get_venue
from venues.tables import Table

STATEMENT_NEEDED = (
    "To publish, the chair must state that the reviews are public, or that their writers agreed:"
)


class Command(PeerlensCommand):
    help = "Send reviews out for grading: create, publish, sync, status, stop and more."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_actions(parser)

    def handle(self, action: str, **options: Any) -> None:
        self.options = options
        with local.served():
            if action == "create":
                self.create(Viewer.operator(get_venue(options["venue"])))
                return
            for batch in self.batches_named(options["batch"], action):
                getattr(self, action.replace("-", "_"))(Viewer.operator(batch.venue), batch)

    def batches_named(self, name: str | None, action: str) -> list[Batch]:
        """A batch by its number. `status` and `sync` also take a venue, or nothing for all."""
        if name and name.isdecimal() and (batch := Batch.objects.filter(pk=name[:18]).first()):
            return [batch]
        if action not in ("status", "sync"):
            raise UserError(f"There is no batch number {name}. `peerlens batch status` lists them.")
        found = syncing.due() if action == "sync" else Batch.objects.all()
        found = found.filter(venue=get_venue(name)) if name else found
        if not found:
            self.say(f"There is no batch{' to sync' if action == 'sync' else ''}.")
        return list(found)[::-1]

    def create(self, viewer: Viewer) -> None:
        given = self.options
        kind = channel_class(given["channel"])
        if (kind.outside or kind.by_machine) and not any(
            given[name] for name in ("top", "percent", "all", "reviews", "strategy")
        ):
            raise UserError("Say which reviews to send out: --top N, --percent P, --reviews or --all.")
        strategy = None if given["reviews"] else given["strategy"]
        with self.progress() as progress:
            batches.read_first(viewer.venue, strategy, progress)
        selection = batches.choose_reviews(
            viewer,
            strategy,
            channel=given["channel"],
            random_share=given["random_share"],
            top=given["top"],
            percent=given["percent"],
            enough=given["graders_per_review"] or 3,
            picked=given["reviews"].split(",") if given["reviews"] else (),
        )
        batch = batches.create_batch(
            viewer,
            given["channel"],
            selection.review_ids,
            practice=given["practice"] or not kind.can_go_live(),
            gold=gold_grades(given["gold"]),
            options=qualifications(given) | kind.options_from(given),
            **{name: given[name] for name in TERMS},
            **batches.terms_from(selection, strategy, given["fixed_graders"]),
        )
        if selection.skipped:
            self.say(batches.passed_over(selection))
        self.status(viewer, batch)
        if kind.has_marketplace and not channel_of(batch).is_practice:
            self.warn("Publishing this batch spends real money. For play money, create it with --practice.")

    def publish(self, viewer: Viewer, batch: Batch) -> None:
        batches.publish(viewer, batch, cost=self.options["confirm_cost"], statement=self.options["statement"])
        self.sync(viewer, batch)

    def sync(self, viewer: Viewer, batch: Batch) -> None:
        with self.progress() as progress:
            report = syncing.sync(batch, progress)
            # There may be no worker to do either of these.
            if channel_of(batch).by_machine:
                report = grade_batch(batch, progress)
            elif not channel_of(batch).outside:
                send_due_mail(progress)
        if report.collected:
            self.say(str(report))
        self.status(viewer, batch)
        if report.errors:
            raise UserError(
                f"{report.errors[0]} Nothing is lost: run `peerlens batch sync {batch.pk}` again."
            )

    def status(self, viewer: Viewer, batch: Batch) -> None:
        channel = channel_of(batch)
        self.say(f"Batch {batch.pk}, “{batch.name}” of {batch.venue.slug}, {channel.label}: {batch.state}")
        about = channel.status_lines()  # first, since it gives a committee's draft its graders
        lines = (
            self.draft_lines(batch)
            if batch.state == Batch.State.DRAFT
            else self.progress_lines(viewer, batch)
        )
        for line in [*about, *lines]:
            self.say(f"  {line}")

    def draft_lines(self, batch: Batch) -> list[str]:
        channel = channel_of(batch)
        plan = plan_of(Viewer.operator(batch.venue), batch).lines()
        if not channel.outside:
            publish = f"peerlens batch publish {batch.pk}"
            try:
                if channel.needs_statement:
                    return [*plan, STATEMENT_NEEDED, f"  {publish} --statement public|agreed"]
            except UserError as error:
                return [*plan, f"Warning: {error}"]
            return [*plan, f"To publish: {publish}"]
        quote = channel.quote()
        total, rewards, fees, budget, hourly = (
            ledger.format_amount(amount, quote.currency)
            for amount in (
                quote.total,
                quote.rewards,
                quote.fees,
                batches.budget_for(batch, quote),
                batch.hourly_pay,
            )
        )
        return [
            *plan,
            f"Cost {total}: {rewards} for {quote.places} places and {fees} in fees, at {hourly} an hour",
            f"Hard budget {budget}, with replacements and bonuses",
            *(f"Warning: {warning}" for warning in quote.warnings),
            *(
                f"Warning: {problem}"
                for problem in batches.obstacles(Viewer.operator(batch.venue), batch, quote)
            ),
            *["Other reviews of the venue can join, so the statement covers them too."] * batch.adaptive,
            STATEMENT_NEEDED,
            f"  peerlens batch publish {batch.pk} --confirm-cost {quote.total} --statement public|agreed",
        ]

    def progress_lines(self, viewer: Viewer, batch: Batch) -> list[str]:
        status = status_of(viewer, batch)
        spent, promised, budget = (
            ledger.format_amount(amount, batch.currency)
            for amount in (status.spent, status.promised, batch.budget)
        )
        lines = [
            f"{status.counted} of {status.wanted} grades on {status.reviews} reviews; "
            f"{status.under_way} under way, {status.left_out} left out",
            status.verdicts,
            batch.rehearsed and "Simulated workers took part",
            batch.budget and f"Spent {spent} and promised {promised}, of {budget}",
            status.hourly_pay
            and f"{ledger.format_amount(status.hourly_pay, batch.currency)} an hour at the median pace",
            status.agreement is not None and f"Agreement (Krippendorff's alpha): {status.agreement:.2f}",
            status.cases and f"{status.cases} to decide: peerlens batch queue {batch.pk}",
            *(f"Warning: {warning}" for warning in status.warnings),
        ]
        return [str(line) for line in lines if line]

    def control(self, viewer: Viewer, batch: Batch, action: Control, **given: Any) -> None:
        controls.apply(viewer, batch, action, **given)
        (self.status if batch.state == Batch.State.DRAFT else self.sync)(viewer, batch)

    def pause(self, viewer: Viewer, batch: Batch) -> None:
        self.control(viewer, batch, Control.PAUSE)

    def resume(self, viewer: Viewer, batch: Batch) -> None:
        self.control(viewer, batch, Control.RESUME)

    def stop(self, viewer: Viewer, batch: Batch) -> None:
        """The command has no `discard`, so this is also the way to be rid of a draft."""
        if batch.state == Batch.State.DRAFT:
            batches.discard(batch)
            self.say("The draft is discarded.")
        else:
            self.control(viewer, batch, Control.STOP)

    def extend(self, viewer: Viewer, batch: Batch) -> None:
        self.control(viewer, batch, Control.EXTEND, days=self.options["days"])

    def budget(self, viewer: Viewer, batch: Batch) -> None:
        self.control(viewer, batch, Control.BUDGET, budget=self.options["amount"])

    def pass_on(self, viewer: Viewer, batch: Batch) -> None:
        passing_on.pass_on(viewer, batch, self.options["when"], self.options["per_person"])
        (self.status if batch.state == Batch.State.DRAFT else self.sync)(viewer, batch)

    def rehearse(self, viewer: Viewer, batch: Batch) -> None:
        from crowd.rehearsal import rehearse

        controls.apply(viewer, batch, Control.REHEARSE)
        with self.progress() as progress:
            rehearse(batch, progress, seed=self.options["seed"], limit=self.options["limit"])
        self.status(viewer, batch)

    def queue(self, viewer: Viewer, batch: Batch) -> None:
        waiting = mismatches.waiting(batch).select_related("assignment")
        for mismatch in waiting:
            self.say(f"Mismatch {mismatch.pk}: {mismatch.get_kind_display()}. {mismatch.detail}".rstrip())
            if mismatch.assignment and (actions := decisions.actions_for(mismatch.assignment)):
                self.say(f"  peerlens batch decide {batch.pk} {mismatch.assignment.pk} {'|'.join(actions)}")
            answers = "|".join(decisions.answers_for(mismatch))
            self.say(f"  peerlens batch resolve {batch.pk} {mismatch.pk} {answers}")
        if not waiting:
            self.say("There is nothing to decide.")

    def decide(self, viewer: Viewer, batch: Batch) -> None:
        decisions.decide(viewer, self.assignment(batch), self.options["decision"], self.options["reason"])
        self.sync(viewer, batch)

    def resolve(self, viewer: Viewer, batch: Batch) -> None:
        mismatch = batch.mismatches.filter(pk=self.options["case"]).first()
        if mismatch is None:
            raise UserError(f"{batch.name} has no mismatch {self.options['case']}.")
        decisions.resolve(viewer, mismatch, self.options["answer"])
        self.sync(viewer, batch)

    def bonus(self, viewer: Viewer, batch: Batch) -> None:
        given, assignment = self.options, self.assignment(batch)
        # By default the amount is the key, so that running the command again does not pay again.
        key = given["key"] or f"{given['amount'] * 100:.0f}"
        payment = decisions.give_bonus(viewer, assignment, given["amount"], given["reason"], key)
        if payment.state != payment.State.INTENDED:
            self.warn(f"This bonus is already {payment.state}. To give another, add --key and a new word.")
        self.sync(viewer, batch)

    def assignment(self, batch: Batch) -> Assignment:
        name = self.options["assignment"]
        found = batch.assignments.filter(external_id=name)
        found = found.exclude(state=Assignment.State.LAPSED) if len(found) > 1 else found
        if not found and name.isdecimal():
            found = batch.assignments.filter(pk=name[:18])
        if len(found) != 1:
            raise UserError(
                f"{batch.name} has {'several assignments' if found else 'no assignment'} {name!r}."
            )
        return found[0]

    def ledger(self, viewer: Viewer, batch: Batch) -> None:
        self.write(tables.payments(viewer, batch))

    def link(self, viewer: Viewer, batch: Batch) -> None:
        if self.options["revoke"]:
            self.open_link(batch).revoke(viewer, self.options["revoke"])
        else:
            days = self.options["days"] or batch.days_open
            self.open_link(batch).add_link(self.options["label"], self.options["cap"], days)
        self.status(viewer, batch)

    def codes(self, viewer: Viewer, batch: Batch) -> None:
        if not self.open_link(batch).batch.reward:
            raise UserError(f"{batch.name} is unpaid, so its links need no codes.")
        self.write(tables.codes([link for link in batch.links.all() if link.is_live]))

    def owed(self, viewer: Viewer, batch: Batch) -> None:
        if self.options["mark_paid"] is not None:
            self.open_link(batch).mark_paid(viewer, self.options["mark_paid"])
        self.write(tables.owed(self.open_link(batch)))

    def open_link(self, batch: Batch) -> OpenLink:
        channel = channel_of(batch)
        if not isinstance(channel, OpenLink):
            raise UserError(f"{batch.name} is not an open link's batch.")
        return channel

    def write(self, table: Table) -> None:
        self.stdout.write(tables.as_csv(table), ending="")
