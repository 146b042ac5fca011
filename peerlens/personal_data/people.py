"""Finding one person's members, accounts and graders at every venue."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from crowd.models import Assignment
from desk.models import CarriedRecord
from grading.models import Grader
from jobs.errors import UserError
from venues.identities import identities_of, is_profile_id
from venues.models import Account, Edit, Member, Venue

REVIEWER, GRADER = "reviewer", "grader"
# A shorter id, such as 7, could stand for anything in a text.
SHORTEST_TELLING_ID = 8


@dataclass(frozen=True)
class Person:
    identities: set[str]  # their emails and profile ids
    members: list[Member]
    accounts: list[Account]
    graders: list[Grader]

    @property
    def assignments(self) -> QuerySet[Assignment]:
        return Assignment.objects.filter(grader__in=self.graders)

    @property
    def carried_records(self) -> QuerySet[CarriedRecord]:
        return CarriedRecord.objects.filter(Q(email__in=self.identities) | Q(profile_id__in=self.identities))

    @property
    def venue_ids(self) -> set[int]:
        here = {member.venue_id for member in self.members} | {grader.venue_id for grader in self.graders}
        return here.union(self.carried_records.values_list("venue_id", flat=True))

    @property
    def names(self) -> set[str]:
        """With any that a chair has corrected, or under which they agreed to be listed."""
        former = Edit.objects.filter(member__in=self.members, field="name").values_list(
            "source_said", flat=True
        )
        listed = Member.objects.filter(pk__in=[m.pk for m in self.members]).values_list(
            "thanks__listed_as", flat=True
        )
        return set(filter(None, [*(member.name for member in self.members), *former, *listed]))

    @property
    def telling_ids(self) -> set[str]:
        """Those that mean this person wherever they occur."""
        workers = set(self.assignments.exclude(listing=None).values_list("worker", flat=True))
        return self.identities | {worker for worker in workers if len(worker) >= SHORTEST_TELLING_ID}


def find_person(key: str, venue: Venue | None = None, kind: str = "") -> Person:
    """`key` is an email or a profile id or, given its venue, the id of a reviewer, a grader or a worker."""
    key = key.strip()
    members, graders = [], []
    if "@" in key or is_profile_id(key):
        identities = {key.lower() if "@" in key else key}
    elif venue is None:
        raise UserError(f"{key!r} is not an email or a profile id. For any other id, add --venue VENUE.")
    else:
        members = [] if kind == GRADER else list(venue.members.filter(external_id=key))
        graders = [] if kind == REVIEWER else list(venue.graders.filter(_known_as(key)).distinct())
        if members and graders:
            raise UserError(f"{key!r} is both a reviewer and a grader there. Say which with --as.")
        members += [grader.member for grader in graders if grader.member]
        identities = {identity for member in members for identity in identities_of(member)}
    identities, members = _widened(identities, members)
    theirs = Q(member__in=members) | Q(pk__in=[grader.pk for grader in graders])
    for identity in identities:
        theirs |= _known_as(identity)
    # A marketplace gives a worker the same id at every venue.
    on_marketplaces = Assignment.objects.filter(grader__in=graders, listing__isnull=False)
    theirs |= Q(external_id__in=on_marketplaces.values("grader__external_id"))
    accounts = Account.objects.filter(Q(email__in=identities) | Q(guest_of__in=members))
    person = Person(identities, members, list(accounts), list(Grader.objects.filter(theirs).distinct()))
    if not (person.venue_ids or person.accounts):
        raise UserError(f"Nobody here is known as {key!r}.")
    return person


def _known_as(key: str) -> Q:
    return Q(external_id__iexact=key) | Q(assignments__worker__iexact=key)


def _widened(identities: set[str], members: list[Member]) -> tuple[set[str], list[Member]]:
    """One venue may know them by an email, another by a profile id, and a third by both."""
    while True:
        known = Q(email__in=identities) | Q(external_id__in=identities) | Q(pk__in=[m.pk for m in members])
        members = list(Member.objects.filter(known).select_related("venue").order_by("pk"))
        found = identities.union(*map(identities_of, members))
        carried = CarriedRecord.objects.filter(Q(email__in=found) | Q(profile_id__in=found))
        found |= {each for pair in carried.values_list("email", "profile_id") for each in pair if each}
        if found == identities:
            return identities, members
        identities = found
