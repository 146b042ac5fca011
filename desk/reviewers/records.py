"""A venue's reviewers with their figures, as one chair may see them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import QuerySet

from desk.models import ReviewerNote, Thanks
from desk.reviewers.carrying import EarlierRecord, earlier_records
from desk.reviewers.facts import ByReviewer, Facts, Summary, prior_of, qualities_by_reviewer, with_verdicts
from desk.reviewers.grading_done import grading_done
from desk.reviewers.quality import QualityPrior
from desk.reviewers.retention import has_expired
from inference.assessment.concerns import until_graded
from venues import audit
from venues.access import Viewer
from venues.models import Member
from venues.people import search_members

# A mark of excellence is worth a grade point on that review. Like quality, its rate is drawn towards the
# usual, as if the person had written this many more reviews without one.
UNMARKED_REVIEWS = 2


@dataclass(frozen=True)
class Record:
    member: Member
    reviews: dict[int, Facts]
    summary: Summary
    typical: float | None  # the quality of the venue's average review
    grading: str  # a band of numbers, or empty
    note: ReviewerNote | None
    thanks: Thanks | None
    earlier: list[EarlierRecord]

    @property
    def merit(self) -> float:
        """In grade points above the usual reviewer. Few reviews can move it only a little."""
        quality = self.summary.quality
        above = quality.mean - self.typical if quality and self.typical else 0.0
        return above + self.summary.excellent / (self.summary.n_reviews + UNMARKED_REVIEWS)

    @property
    def earlier_notes(self) -> list[EarlierRecord]:
        return [record for record in self.earlier if record.verdict]


ORDERS: dict[str, tuple[str, Callable[[Record], float]]] = {
    "best": ("Best first", lambda record: -record.merit),
    "findings": ("Most confirmed findings first", lambda record: -record.summary.confirmed),
    "reviews": ("Most reviews first", lambda record: -record.summary.n_reviews),
    "notes": ("Those with notes first", lambda record: not (record.note or record.earlier_notes)),
}


def people_with_records(viewer: Viewer, words: str = "") -> QuerySet[Member]:
    """Nobody sees their own record, and someone who was erased has none."""
    members = search_members(viewer, words).exclude(pk=viewer.member.pk if viewer.member else 0)
    members = members.exclude(external_id__in=viewer.venue.erasures.values("pseudonym"))
    return members.none() if has_expired(viewer.venue) else members


class _Graded(NamedTuple):
    """What takes seconds in a large venue, and does not change as chairs work through their list."""

    facts: ByReviewer
    prior: QualityPrior | None
    summaries: dict[int, Summary]
    grading: dict[int, str]


def _graded(viewer: Viewer) -> _Graded:
    facts = qualities_by_reviewer(viewer)
    prior = prior_of(facts)
    return _Graded(facts, prior, _summaries(facts, prior), grading_done(viewer))


def _summaries(facts: ByReviewer, prior: QualityPrior | None) -> dict[int, Summary]:
    return {member: Summary.of(list(reviews.values()), prior) for member, reviews in facts.items()}


def records_of(viewer: Viewer, members: list[Member]) -> list[Record]:
    """For some of `people_with_records`. The caller audits it."""
    venue, graded = viewer.venue, until_graded(_graded, viewer)
    judged, prior = with_verdicts(viewer, graded.facts), graded.prior
    facts, summaries = graded.facts | judged, graded.summaries | _summaries(judged, prior)
    earlier, no_reviews = earlier_records(viewer, members), Summary.of([], prior)
    notes = ReviewerNote.objects.filter(member__venue=venue).select_related("author")
    noted = {note.member_id: note for note in notes}
    thanked = {each.member_id: each for each in Thanks.objects.filter(member__venue=venue)}
    return [
        Record(
            member,
            reviews := facts.get(member.pk, {}),
            summaries.get(member.pk, no_reviews),
            prior.mean if prior else None,
            graded.grading.get(member.pk, ""),
            noted.get(member.pk),
            # Otherwise it would show that they reviewed one of the viewer's conflicts.
            thanked.get(member.pk) if reviews else None,
            earlier.get(place, []),
        )
        for place, member in enumerate(members)
    ]


def list_records(viewer: Viewer, words: str = "", order: str = "") -> list[Record]:
    """Of those with anything to show. The caller audits it."""
    records = records_of(viewer, list(people_with_records(viewer, words)))
    shown = [each for each in records if each.reviews or each.grading or each.note or each.earlier]
    return sorted(shown, key=ORDERS[order][1]) if order in ORDERS else shown


def open_list(viewer: Viewer, words: str = "", order: str = "") -> list[Record]:
    audit.record_identities_seen(viewer, "Opened the list of reviewers' records")
    return list_records(viewer, words, order)


def open_record(viewer: Viewer, member: Member) -> Record:
    audit.record(viewer, audit.Action.SAW_IDENTITIES, f"Opened the record of {member.external_id}")
    return records_of(viewer, [member])[0]
