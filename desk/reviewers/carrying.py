"""Records follow a person, by email or profile id, into a venue's later editions and nowhere else."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from desk.models import CarriedRecord, Retention, ReviewerNote, Verdict
from desk.reviewers.facts import Facts, Summary, facts_by_reviewer, prior_of
from desk.reviewers.quality import QualityPrior
from desk.reviewers.retention import has_expired, kept_until, months_kept, require_kept
from inference.editions import later_editions
from venues import audit
from venues.access import Viewer
from venues.bulk import CHUNK_SIZE
from venues.identities import identities_of, profile_id_of
from venues.models import Member, Relation, Venue


@dataclass(frozen=True)
class EarlierRecord:
    edition: str  # its name
    verdict: str
    reason: str
    summary: Summary
    frozen_at: datetime

    @property
    def verdict_label(self) -> str:
        return Verdict(self.verdict).label if self.verdict else ""


def start_records(new: Venue, old: Venue) -> None:
    """Give a new edition its predecessor's records, those that it was given, and its time limit."""
    if months := months_kept(old):
        Retention.objects.create(venue=new, months=months)
    if not has_expired(old):
        inherited = list(_unexpired(old).order_by("pk"))
        _store([*inherited, *_frozen(old)], new)


def carry_forward(viewer: Viewer) -> list[Venue]:
    """Freeze the records as they are now, in place of the copies that later editions have. Returns those."""
    venue, editions = viewer.venue, later_editions(viewer.venue)
    require_kept(venue)
    frozen = _frozen(venue) if editions else []
    with transaction.atomic():
        for later in editions:
            CarriedRecord.objects.filter(venue=later, edition=venue.slug).delete()
            _store(frozen, later)
            audit.record(viewer, audit.Action.EXPORTED, f"Carried reviewers' records into {later.slug}")
    return editions


def carry_note(member: Member, verdict: str, reason: str) -> None:
    """A note that is made, changed or taken back reaches the later editions at once."""
    if not identities_of(member):
        return
    for later in later_editions(member.venue):
        copies = CarriedRecord.objects.filter(_same_person(member), venue=later, edition=member.venue.slug)
        if not copies.update(verdict=verdict, reason=reason) and verdict:
            record = _record_of(member, member.venue, kept_until(member.venue))
            record.verdict, record.reason = verdict, reason
            _store([record], later)


def earlier_records(viewer: Viewer, members: Collection[Member]) -> dict[int, list[EarlierRecord]]:
    """By place in `members`, who may be unsaved; latest first. Nobody sees their own."""
    venue, own = viewer.venue, set(identities_of(viewer.member) if viewer.member else ())
    if not members or venue.pk is None or has_expired(venue) or not _unexpired(venue).exists():
        return {}
    places = defaultdict(set)
    for place, member in enumerate(members):
        for identity in identities_of(member):
            places[identity].add(place)
    rows = _unexpired(venue)
    if len(places) < CHUNK_SIZE:
        rows = rows.filter(Q(email__in=places) | Q(profile_id__in=places))
    found: dict[int, list[EarlierRecord]] = defaultdict(list)
    for row in rows.order_by("-edition_began", "pk").iterator():
        if not own & {row.email, row.profile_id} and (record := _as_seen_by(own, row)):
            for place in places.get(row.email, set()) | places.get(row.profile_id, set()):
                found[place].append(record)
    return dict(found)


def _as_seen_by(identities: set[str], row: CarriedRecord) -> EarlierRecord | None:
    marks = {_mark(row.edition, identity) for identity in identities}
    facts = [Facts(**review["facts"]) for review in row.reviews if marks.isdisjoint(review["hidden_from"])]
    if not (facts or row.verdict):
        return None
    summary = Summary.of(facts, row.prior and QualityPrior(**row.prior))
    return EarlierRecord(row.edition_name, row.verdict, row.reason, summary, row.frozen_at)


def _frozen(venue: Venue) -> list[CarriedRecord]:
    facts = facts_by_reviewer(Viewer.operator(venue))
    prior, until = prior_of(facts), kept_until(venue)
    members = {member.pk: member for member in venue.members.all()}
    notes = {note.member_id: note for note in ReviewerNote.objects.filter(member__venue=venue)}
    hidden_from = dict(_hidden_from(venue, members))
    records = []
    for pk in sorted(facts.keys() | notes.keys()):
        if identities_of(members[pk]):
            record = _record_of(members[pk], venue, until)
            record.prior = prior and asdict(prior)
            record.reviews = [
                {"facts": each._asdict(), "hidden_from": hidden_from.get(review, [])}
                for review, each in facts.get(pk, {}).items()
            ]
            if note := notes.get(pk):
                record.verdict, record.reason = note.verdict, note.reason
            records.append(record)
    return records


def _hidden_from(venue: Venue, members: dict[int, Member]) -> Iterator[tuple[int, list[str]]]:
    """For each review, marks for those who may not see it. Any of them may chair a later edition."""
    marks = {pk: [_mark(venue.slug, each) for each in identities_of(one)] for pk, one in members.items()}
    conflicts = Relation.objects.filter(paper__venue=venue, kind__in=Relation.CONFLICTING)
    by_paper: dict[int, list[str]] = defaultdict(list)
    for paper, member in conflicts.values_list("paper_id", "member_id"):
        by_paper[paper] += marks.get(member, [])
    for review, paper, delegate in venue.reviews.values_list("pk", "paper_id", "delegated_by_id"):
        yield review, sorted({*by_paper[paper], *marks.get(delegate, [])})


def _mark(edition: str, identity: str) -> str:
    return hashlib.blake2b(f"{edition} {identity}".encode(), digest_size=4).hexdigest()


def _record_of(member: Member, venue: Venue, until: datetime | None) -> CarriedRecord:
    return CarriedRecord(
        edition=venue.slug,
        edition_name=venue.name,
        edition_began=venue.created_at,
        email=member.email,
        profile_id=profile_id_of(member),
        expires_at=until,
    )


def _same_person(member: Member) -> Q:
    return Q(email__in=identities_of(member)) | Q(profile_id__in=identities_of(member))


def _unexpired(venue: Venue) -> QuerySet[CarriedRecord]:
    return CarriedRecord.objects.filter(venue=venue).exclude(expires_at__lte=timezone.now())


def _store(records: list[CarriedRecord], venue: Venue) -> None:
    for record in records:
        record.pk, record.venue = None, venue
    CarriedRecord.objects.bulk_create(records, 500)
