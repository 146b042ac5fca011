"""What it means that the files lack a paper which the venue has."""

from collections.abc import Collection

from venues.models import Paper, Relation, Role, Venue
from venues.parsers.bundle import Bundle
from venues.parsers.choices import Choices


class Absences:
    def __init__(
        self,
        venue: Venue,
        bundle: Bundle,
        choices: Choices,
        papers: dict[str, Paper],
        reviewed: Collection[str],
    ) -> None:
        absent = [key for key in papers if key not in bundle.papers and key not in bundle.withheld]
        active = [key for key in absent if papers[key].status == Paper.Status.ACTIVE]
        self.possibly_withdrawn = [
            key
            for key in ([] if choices.keep_missing else active)
            if bundle.lists_all_papers or (bundle.reviews and key in reviewed)
        ]
        # A system leaves out the conflicts of whoever downloads.
        of_chairs = Relation.objects.filter(
            member__venue_id=venue.pk or 0, member__role=Role.CHAIR, kind__in=Relation.CONFLICTING
        ).values_list("paper__external_id", flat=True)
        unexplained = set() if choices.keep_absent_papers else set(absent).difference(of_chairs)
        self.keep_their_reviews = bundle.withheld.union(absent) - unexplained
