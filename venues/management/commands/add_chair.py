from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from jobs.commands import PeerlensCommand
from venues import audit
from venues.access import Viewer
from venues.models import Role
from venues.services import add_member, clean_email, get_venue
from venues.signin import account_for, make_link


class Command(PeerlensCommand):
    help = "Let someone create venues, make them chair of some, and print their sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")
        parser.add_argument("venues", nargs="*", metavar="VENUE", help="venues that they will chair")

    @transaction.atomic
    def handle(self, **options: Any) -> None:
        email = clean_email(options["email"])
        account = account_for(email)
        account.creates_venues = True
        account.save()
        for venue in map(get_venue, options["venues"]):
            add_member(venue, email, Role.CHAIR)
            audit.record(Viewer.operator(venue), audit.Action.CHANGED_ACCESS, f"Made {email} a chair")
        self.say(make_link(account))
