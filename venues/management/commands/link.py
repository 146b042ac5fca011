from argparse import ArgumentParser
from typing import Any

from jobs.commands import PeerlensCommand
from venues.signin import known_account, make_link


class Command(PeerlensCommand):
    help = "Print a sign-in link for someone whom the site already knows."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def handle(self, **options: Any) -> None:
        self.say(make_link(known_account(options["email"])))
