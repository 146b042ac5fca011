import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from jobs.commands import PeerlensCommand
from peerlens.personal_data.arguments import add_person_arguments, person_from
from peerlens.personal_data.exporting import export_person
from venues.files import private_file


class Command(PeerlensCommand):
    help = "Write all that is held about one person, at every venue, as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_person_arguments(parser)
        parser.add_argument("--output", "-o", metavar="FILE", type=Path, help="instead of standard output")

    def handle(self, **options: Any) -> None:
        with self.progress() as progress:
            text = json.dumps(export_person(person_from(options), progress), cls=DjangoJSONEncoder, indent=1)
        if options["output"]:
            with private_file(Path(options["output"]), "w") as file:
                file.write(text)
        else:
            self.say(text)
        self.warn(
            "It holds chairs' notes and the single grades of their reviews. Read it before you pass it on."
        )
