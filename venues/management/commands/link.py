from argparse import ArgumentParser
from typing import Any

from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from venues.models import Account, Member
from venues.services import clean_email
from venues.signin import account_for, make_link


class Command(PeerlensCommand):
    help = "Print a sign-in link for someone whom the site already knows."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def handle(self, **options: Any) -> None:
        email = clean_email(options["email"])
        if (
            not Member.objects.filter(email=email).exists()
            and not Account.objects.filter(email=email).exists()
        ):
            raise UserError(f"Nobody here has the address {email}. `peerlens add-chair` adds a chair.")
        self.say(make_link(account_for(email)))
