"""The `peerlens` command: Django's command line, with hyphens in names and a home made on first use."""

import io
import os
import sys

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

from jobs.errors import UserError


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "peerlens.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack some of a review's characters
    name, *arguments = sys.argv[1:] or ["--help"]
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
    if name in ("-h", "--help") or (name == "help" and not arguments):
        print(_usage())
    elif name == "--version":
        print(settings.VERSION)
    else:
        _run(name, arguments)


def _run(name: str, arguments: list[str]) -> None:
    if name == "help":
        arguments = [argument.replace("-", "_") for argument in arguments]
    try:
        execute_from_command_line(["peerlens", name.replace("-", "_"), *arguments])
        sys.stdout.flush()
    except UserError as error:
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        _discard_output()  # whatever reads it, such as `head`, has had enough
        sys.exit(141)


def _discard_output() -> None:
    """Or Python would try to write it again as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _usage() -> str:
    lines = ["usage: peerlens COMMAND [OPTIONS]", ""]
    for name, app in sorted(get_commands().items()):
        if app in settings.OWN_APPS:
            summary = load_command_class(app, name).help.strip().partition("\n")[0]
            lines.append(f"  {name.replace('_', '-'):<17}{summary}")
    lines += [
        "",
        "`peerlens COMMAND --help` lists a command's options. Django's own commands work too.",
        f"State is kept in {settings.PEERLENS_HOME} (set PEERLENS_HOME to move it).",
    ]
    return "\n".join(lines)
