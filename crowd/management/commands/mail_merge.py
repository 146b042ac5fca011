import io
from argparse import ArgumentParser
from typing import Any

from crowd.models import Batch
from crowd.peers import rules
from crowd.peers.mail import mail_merge
from jobs.commands import PeerlensCommand, positive_int
from jobs.errors import UserError
from venues.access import Viewer
from venues.table_writers import write_csv


class Command(PeerlensCommand):
    help = "Write, as CSV, a sign-in link for everyone with reviews left in a committee's batch."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("batch", type=positive_int, help="its number")

    def handle(self, batch: int, **options: Any) -> None:
        found = Batch.objects.filter(pk=batch, channel=rules.CHANNEL).first()
        if found is None:
            raise UserError(
                f"There is no committee batch number {batch}. `peerlens batch status` lists them."
            )
        file = io.BytesIO()
        write_csv(mail_merge(Viewer.operator(found.venue), found), file)
        self.stdout.write(file.getvalue().decode(), ending="")
