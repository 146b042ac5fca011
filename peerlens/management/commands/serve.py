from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from jobs.commands import PeerlensCommand, positive_int
from peerlens.serving import choose_addresses, serve


class Command(PeerlensCommand):
    help = "Serve the site, with its worker and the practice marketplace."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: loopback)")
        parser.add_argument("--port", type=positive_int, help="port to listen on (default: 8000)")
        parser.add_argument("--processes", type=positive_int, default=2, help="web processes (default: 2)")
        parser.add_argument("--no-worker", action="store_true", help="leave jobs to `peerlens worker`")
        parser.add_argument("--no-practice", action="store_true", help="run no practice marketplace")

    def handle(self, **options: Any) -> None:
        practice = not options["no_practice"]
        serve(
            options["host"],
            choose_addresses(options["host"], options["port"], practice=practice),
            processes=options["processes"],
            worker=not options["no_worker"],
            practice=practice,
            on_ready=lambda: self.say(f"Peerlens is at {settings.PUBLIC_URL} (Ctrl-C stops it)"),
        )
