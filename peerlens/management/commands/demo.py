from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.urls import reverse

from jobs.commands import PeerlensCommand, positive_int
from jobs.errors import UserError
from peerlens.demo.building import CHAIR, busiest_reviewer, demo_venue, open_batches
from peerlens.serving import choose_addresses, free_port, serve
from venues.models import Venue
from venues.signin import account_for, make_link

HOST = "127.0.0.1"


class Command(PeerlensCommand):
    help = "Serve a simulated conference, and print sign-in links for each role."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=positive_int, help="default: the first free one from 8000")

    def handle(self, **options: Any) -> None:
        if settings.EMAIL_URL or settings.ALLOWED_HOSTS[0] not in settings.LOOPBACK_HOSTS:
            raise UserError(
                "The demo invents people and mails them, so it does not run on a real site. "
                "Unset EMAIL_URL and PEERLENS_URL, and use another PEERLENS_HOME."
            )
        port = choose_addresses(HOST, options["port"] or free_port(8000), practice=True)
        with self.progress() as progress:
            venue = demo_venue(progress)
            open_batches(venue, progress)
        serve(HOST, port, processes=2, worker=True, practice=True, on_ready=lambda: self.welcome(venue))

    def welcome(self, venue: Venue) -> None:
        home = reverse("desk:home", args=[venue.slug])
        chair = account_for(CHAIR)
        chair.creates_venues = True
        chair.save()
        self.say(f"\n{venue} is ready. Everything in it is simulated.\n")
        self.say(f"  Chair         {make_link(chair, home)}")
        if reviewer := busiest_reviewer(venue):
            self.say(f"  Reviewer      {make_link(account_for(reviewer.email), home)}")
        self.say(f"  Crowd worker  {settings.PRACTICE_URL}/mturk/")
        self.say("\nEach sign-in link works once; use a private window to be two people at a time.")
        self.say("Ctrl-C stops the demo. Running it again keeps your changes and prints new links.")
