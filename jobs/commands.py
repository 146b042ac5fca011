"""What all `peerlens` commands share: a migrated database, plain errors, and progress on stderr."""

import sqlite3
from argparse import ArgumentTypeError, HelpFormatter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import OperationalError

from jobs.database import prepare_database
from jobs.errors import UserError
from jobs.progress import Progress
from jobs.storage import DISK_FULL, caused_by_full_disk


class PeerlensCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        kwargs.setdefault("formatter_class", HelpFormatter)
        return super().create_parser(prog_name, subcommand.replace("_", "-"), **kwargs)

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            self.prepare_database()
            result = super().execute(*args, **options)
            self.stdout.flush()
            return result
        except BrokenPipeError:
            raise
        except (OperationalError, sqlite3.OperationalError, OSError) as error:
            raise UserError(_cause_of(error)) from error

    def prepare_database(self) -> None:
        prepare_database()

    def say(self, line: str = "") -> None:
        """Print a line at once, even into a pipe."""
        self.stdout.write(line)
        self.stdout.flush()

    def warn(self, line: str) -> None:
        self.stderr.write(f"Warning: {line}", style_func=self.style.WARNING)

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        """A live bar on a terminal; elsewhere one line for each stage."""
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress as Bars

        console = Console(stderr=True)
        with Bars(console=console, transient=True, disable=not console.is_terminal) as bars:
            bar = bars.add_task("", total=None)
            shown = None

            def report(stage: str, done: int = 0, total: int = 0) -> None:
                nonlocal shown, bar
                if stage != shown:
                    shown = stage
                    bars.remove_task(bar)
                    bar = bars.add_task(escape(stage), total=total or None)
                    if not console.is_terminal:
                        self.stderr.write(f"{stage}...", style_func=str)
                bars.update(bar, completed=done, total=total or None)

            yield report


def _cause_of(error: Exception) -> str:
    if caused_by_full_disk(error):
        return f"{DISK_FULL} Free some space, and run the command again."
    if isinstance(error, OSError):
        return f"Cannot read or write {error.filename or 'a file'}: {error.strerror or error}."
    return f"Cannot use the database: {error}"


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
