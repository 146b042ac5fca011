import os
import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from venues.parsers.containers.objects import dig
from venues.parsers.pull import URL, import_openreview

A_WEEK = 7 * 24 * 3600  # the longest that OpenReview grants


class Command(PeerlensCommand):
    help = """Sign in to OpenReview and print a token that lasts a week, for connecting a venue.

    Run it on your own computer, so that no server sees your password. It asks for that, unless
    OPENREVIEW_USERNAME and OPENREVIEW_PASSWORD are set, and stores nothing."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--url",
            default=os.environ.get("OPENREVIEW_API_BASEURL_V2", URL),
            help=f"the API's address (default: {URL})",
        )

    def prepare_database(self) -> None:
        """This command uses none."""

    def handle(self, **options: Any) -> None:
        openreview = import_openreview()
        username, password = os.environ.get("OPENREVIEW_USERNAME"), os.environ.get("OPENREVIEW_PASSWORD")
        if not (username and password):
            if not sys.stdin.isatty():
                raise UserError("Set OPENREVIEW_USERNAME and OPENREVIEW_PASSWORD, or run this in a terminal.")
            self.stderr.write("OpenReview email: ", ending="", style_func=str)
            username, password = input(), getpass("Password: ")
        try:
            client = openreview.api.OpenReviewClient(
                options["url"].rstrip("/"), username=username, password=password, tokenExpiresIn=A_WEEK
            )
        except openreview.OpenReviewException as error:
            raise UserError(f"OpenReview says: {dig(error.args[0], 'message') or error}") from error
        except OSError as error:
            raise UserError(f"OpenReview cannot be reached ({type(error).__name__}).") from error
        self.say(client.token)
