"""Who may see what. Every page, PDF, mail, export and API call asks a Viewer."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Q, QuerySet

from jobs.models import Job
from venues.models import Account, Member, Paper, Relation, Review, Role, Venue


@dataclass(frozen=True)
class Viewer:
    venue: Venue
    role: str
    member: Member | None = None
    account: Account | None = None
    recipient: "Viewer | None" = None  # see `writing_for`

    @classmethod
    def operator(cls, venue: Venue) -> "Viewer":
        """The command line, which sees everything."""
        return cls(venue, Role.CHAIR)

    @classmethod
    def of(cls, account: Account, slug: str) -> "Viewer | None":
        member = memberships(account).filter(venue__slug=slug).first()
        if member is None:
            return None
        return cls(member.venue, Role.REVIEWER if account.guest_of_id else member.role, member, account)

    def writing_for(self, member: Member) -> "Viewer":
        """The view for a document that this viewer makes for someone else: only what both may see."""
        return replace(self, recipient=Viewer(self.venue, member.role, member))

    @property
    def name(self) -> str:
        return (self.member.email or self.member.external_id) if self.member else "command line"

    @property
    def account_id(self) -> int | None:
        return self.account.pk if self.account else None

    @property
    def is_chair(self) -> bool:
        return all(person.role == Role.CHAIR for person in self._people)

    @cached_property
    def conflicted_paper_ids(self) -> frozenset[int]:
        return frozenset().union(*(person._related(*Relation.CONFLICTING) for person in self._people))

    @cached_property
    def own_review_ids(self) -> frozenset[int]:
        """Reviews that the viewer wrote or answers for. How they were graded is hidden from the viewer."""
        members = [person.member for person in self._people if person.member]
        own = Review.objects.filter(Q(reviewer__in=members) | Q(delegated_by__in=members))
        return frozenset(own.values_list("pk", flat=True))

    @cached_property
    def sees_all_papers(self) -> bool:
        return self.is_chair and not self.conflicted_paper_ids

    def paper_filter(self, path: str) -> Q:
        """Keeps this venue's rows to those whose paper, found at `path`, the viewer may see."""
        if self.sees_all_papers:
            return Q()
        if self.is_chair:
            return ~Q(**{f"{path}__in": self.conflicted_paper_ids})
        return Q(**{f"{path}__in": self._own_paper_ids})

    def grade_filter(self, review_path: str) -> Q:
        """Keeps rows to those whose review, found at `review_path`, has grades that the viewer may see.

        That excludes the viewer's own reviews, even for a chair: with so few co-reviewers, any figure that
        rests on the grades would give the graders away. An empty path filters the reviews themselves.
        """
        prefix = f"{review_path}__" if review_path else ""
        return self.paper_filter(f"{prefix}paper_id") & ~Q(**{f"{prefix}pk__in": self.own_review_ids})

    def sees_grades_of(self, review_id: int) -> bool:
        """`grade_filter` for one of `reviews()`."""
        return review_id not in self.hidden_grade_review_ids

    @cached_property
    def hidden_grade_review_ids(self) -> frozenset[int]:
        """The viewer's own reviews and those of their conflicts, to take out of a venue's totals."""
        conflicted = Review.objects.filter(paper_id__in=self.conflicted_paper_ids)
        return self.own_review_ids.union(conflicted.values_list("pk", flat=True))

    def papers(self) -> QuerySet[Paper]:
        return Paper.objects.filter(self.paper_filter("pk"), venue=self.venue)

    def reviews(self) -> QuerySet[Review]:
        return Review.objects.filter(self.paper_filter("paper_id"), venue=self.venue, removed=False)

    def ratings_of(self, review: Review) -> list[str]:
        """The conference system's ratings, which are hidden wherever grades are."""
        return review.ratings if self.sees_grades_of(review.pk) else []

    def remarks_of(self, review: Review) -> str:
        """The fields that graders never see, which are for chairs alone."""
        return review.remarks.body if review.remarks and self.is_chair else ""

    def jobs(self) -> QuerySet[Job]:
        jobs = Job.objects.filter(venue_id=self.venue.pk)
        return jobs if self.is_chair else jobs.filter(account_id=self.account_id)

    def reads_message_of(self, job: Job) -> bool:
        """Someone else's result may speak of papers that this viewer has a conflict with."""
        return self.sees_all_papers or job.account_id == self.account_id

    @property
    def _people(self) -> list["Viewer"]:
        return [self, self.recipient] if self.recipient else [self]

    @cached_property
    def _own_paper_ids(self) -> frozenset[int]:
        duties = (
            person._related(Relation.Kind.AREA_CHAIR) if person.role == Role.AREA_CHAIR else frozenset()
            for person in self._people
            if person.role != Role.CHAIR
        )
        return frozenset.intersection(*duties) - self.conflicted_paper_ids

    def _related(self, *kinds: str) -> frozenset[int]:
        if self.member is None:
            return frozenset()
        return frozenset(self.member.relations.filter(kind__in=kinds).values_list("paper_id", flat=True))


def memberships(account: Account) -> QuerySet[Member]:
    who = Q(pk=account.guest_of_id) if account.guest_of_id else Q(email=account.email)
    return Member.objects.filter(who).exclude(role=Role.NONE).select_related("venue")
