import os
import re
import sys
from argparse import ArgumentParser
from getpass import getpass
from pathlib import Path
from typing import Any

from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from venues.files import private_file
from venues.parsers.pull import LEGACY_URL, URL, Interrupted, Login, Puller
from venues.parsers.saved_replies import SavedReplies


class Command(PeerlensCommand):
    help = """Fetch a venue from OpenReview into one file to import.

    Sign in as a program chair: set OPENREVIEW_TOKEN, or OPENREVIEW_USERNAME and OPENREVIEW_PASSWORD, or
    answer the prompt."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("venue_id", metavar="VENUE_ID", help="such as Example.org/2027/Conference")
        parser.add_argument("--output", "-o", metavar="FILE", help="default: the venue's id, with .json")
        parser.add_argument(
            "--url",
            default=os.environ.get("OPENREVIEW_API_BASEURL_V2", URL),
            help=f"the API's address (default: {URL})",
        )
        parser.add_argument("--legacy-url", help="the address of API v1, if --url is not the default")

    def prepare_database(self) -> None:
        """This command uses none."""

    def handle(self, **options: Any) -> None:
        url = options["url"].rstrip("/")
        # Credentials that were meant for another host must not go to the default one.
        login = _login(url, options["legacy_url"] or (LEGACY_URL if url == URL else url))
        path = Path(options["output"] or re.sub(r"[^\w-]+", "-", options["venue_id"]).strip("-") + ".json")
        is_device = path.exists() and not path.is_file()
        saved = SavedReplies(None if is_device else path.with_name(f"{path.name}.partial"))
        try:
            with private_file(path, "w") as file, self.progress() as progress:
                puller = Puller(options["venue_id"], login, progress, saved)
                puller.write(file)
        except Interrupted as error:
            kept = f" What was fetched is in {saved.folder}. Run this again within a day to go on."
            raise UserError(f"{error}{kept if saved.exist else ''}") from error
        except UserError:
            if not saved.found_earlier:
                saved.discard()
            raise
        saved.discard()
        if saved.reused:
            self.say("This went on from an earlier pull, so some of the file is as old as that.")
        for warning in puller.warnings:
            self.warn(warning)
        self.say(f"Wrote {len(puller.forums):,} submissions and {puller.reviews:,} reviews to {path}.")
        self.say("It names reviewers and authors, so keep it private.")


def _login(url: str, legacy_url: str) -> Login:
    username, password = os.environ.get("OPENREVIEW_USERNAME"), os.environ.get("OPENREVIEW_PASSWORD")
    if token := os.environ.get("OPENREVIEW_TOKEN"):
        return Login(url, legacy_url, token, username, password)
    if not (username and password) and not sys.stdin.isatty():
        raise UserError("Set OPENREVIEW_TOKEN, or OPENREVIEW_USERNAME and OPENREVIEW_PASSWORD.")
    username = username or input("OpenReview email: ")
    return Login(url, legacy_url, None, username, password or getpass("Password: "))
