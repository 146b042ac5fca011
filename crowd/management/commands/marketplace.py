from argparse import ArgumentParser
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from crowd.practice import local
from crowd.practice.faults import Faults
from jobs.commands import PeerlensCommand
from jobs.errors import UserError


class Command(PeerlensCommand):
    help = "Serve the practice marketplace, a stand-in for MTurk and Prolific."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="anyone who can reach it can take its tasks")
        parser.add_argument("--port", type=int, default=urlsplit(settings.PRACTICE_URL).port or 8001)
        parser.add_argument("--faults", type=float, default=0, help="share of requester calls that fail")
        parser.add_argument("--seed", type=int, default=0, help="for the faults")

    def prepare_database(self) -> None:
        """It has a database of its own."""

    def handle(self, host: str, port: int, faults: float, seed: int, **options: Any) -> None:
        from crowd.practice.server import PracticeMarketplace, listen

        if not (0 <= faults <= 1 and 0 <= port < 2**16):
            raise UserError("--faults is a share from 0 to 1, and --port a number up to 65535.")
        server = listen(PracticeMarketplace(local.open_store(), Faults(faults, seed)), host, port)
        self.stderr.write(f"Practice marketplace: http://{host}:{server.port}/", style_func=str)
        server.serve_forever()
