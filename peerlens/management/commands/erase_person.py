from argparse import ArgumentParser
from typing import Any

from grading.models import Grade
from jobs.commands import PeerlensCommand
from jobs.errors import UserError
from peerlens.personal_data.arguments import add_person_arguments, person_from
from peerlens.personal_data.erasing import erase_person, require_settled, venues_left_without_a_chair
from venues.models import Review, Venue


class Command(PeerlensCommand):
    help = "Erase one person from every venue. Their reviews, grades and payments stay, anonymised."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_person_arguments(parser)
        parser.add_argument("--yes", action="store_true", help="confirm it; there is no undo")

    def handle(self, **options: Any) -> None:
        person = person_from(options)
        require_settled(person)
        slugs = Venue.objects.filter(pk__in=person.venue_ids).order_by("slug").values_list("slug", flat=True)
        where = ", ".join(slugs) or "this site"
        reviews = Review.objects.filter(reviewer__in=person.members).count()
        grades = Grade.objects.filter(grader__in=person.graders, current=True).count()
        kept = f"Reviews that stay, anonymised: {reviews:,}. Grades: {grades:,}."
        for venue in venues_left_without_a_chair(person):
            self.warn(f"They are the only chair of {venue.slug}. `peerlens add-chair` adds another.")
        if not options["yes"]:
            who = ", ".join(sorted(person.identities | person.names)) or options["person"]
            raise UserError(f"This would erase {who} from {where} for good. {kept} Add --yes to go ahead.")
        with self.progress() as progress:
            erase_person(person, progress)
        self.say(f"Erased from {where}. {kept} Earlier backups, archives and exports still hold them.")
