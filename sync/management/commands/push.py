import shlex
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from sync import pushing
from sync.commands import mailing_a_refusal
from sync.models import Push
from sync.sessions import connection_of
from sync.writes import State, Write, load
from venues.access import Viewer
from venues.files import private_file
from venues.services import get_venue


class Command(PeerlensCommand):
    help = "Write ranks or decisions to the conference system, and read them back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("venue", metavar="VENUE")
        parser.add_argument("kind", choices=Push.Kind.values)
        parser.add_argument(
            "--dry-run",
            action="store_true",
            help="show what would change and who would see it; write nothing",
        )
        parser.add_argument(
            "--overwrite",
            metavar="PAPER=DECISION",
            action="append",
            default=[],
            help="replace this decision, which someone made in the conference system",
        )
        parser.add_argument(
            "--csv",
            metavar="FILE",
            type=Path,
            help="write the decisions to a file for OpenReview's stage instead",
        )

    def handle(self, **options: Any) -> None:
        viewer = Viewer.operator(get_venue(options["venue"]))
        if options["csv"] and options["kind"] != Push.Kind.DECISIONS:
            raise UserError(
                "--csv is for decisions. `export VENUE ranking --format hotcrp` writes the ranks."
            )
        with self.progress() as progress, mailing_a_refusal():
            push = pushing.preview_push(viewer, connection_of(viewer.venue), options["kind"], progress)
        for warning in push.warnings:
            self.warn(warning)
        if options["dry_run"] or options["csv"]:
            self._show(push)
            if refusal := pushing.too_many(push, load(push.writes)):
                self.warn(f"{refusal} --csv FILE writes that file.")
            if options["dry_run"]:
                self.say("This was a dry run: nothing was written.")
            else:
                with private_file(options["csv"]) as file:
                    pushing.write_decisions_file(viewer, push, file)
                self.say(f"Upload {options['csv']} in the Decision Stage. Nothing else was written.")
            return
        if refusal := pushing.too_many(push, load(push.writes)):
            raise UserError(f"{refusal} --csv FILE writes that file.")
        seen = [write.paper for write in load(push.writes) if _seen_as(write) in options["overwrite"]]
        pushing.ask(viewer, push, seen)
        with self.progress() as progress:
            pushing.send(push, progress)
        self._show(push)
        if push.state == Push.State.FAILED:
            raise UserError(push.problem)
        if push.resume_at:
            raise UserError(
                f"{push.problem} A worker goes on at {timezone.localtime(push.resume_at):%H:%M %Z}, or "
                "you can run this again. Nothing is written twice."
            )

    def _show(self, push: Push) -> None:
        writes = load(push.writes)
        for write in writes:
            if write.state != State.SAME:
                line = f"{write.state:<8} paper {write.paper} {write.field}: "
                line += f"{write.shown_before} → {write.shown_after}. {write.note}"
                if write.state == State.HELD:
                    line += f" To replace it, add --overwrite {shlex.quote(_seen_as(write))}"
                self.say("".join(filter(str.isprintable, line)).rstrip())
        self.say(pushing.summary(push, writes))
        if any(write.state in (State.PLANNED, State.WRITTEN) for write in writes):
            self.say(push.audience)


def _seen_as(write: Write) -> str:
    """Naming the decision shows that it was seen, and spares it if it changes once more."""
    return f"{write.paper}={write.shown_before}"
