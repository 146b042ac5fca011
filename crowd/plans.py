"""What a batch asks of people and what it should find, as one chair may see it."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q, Sum
from django.template.defaultfilters import pluralize

from crowd.channels import channel_of
from crowd.models import Batch
from crowd.tallies import tally
from inference.assessment.concerns import GRADABLE, with_concern
from venues.access import Viewer


@dataclass(frozen=True)
class Finds:
    """Sums of `concern`, so they are the model's estimates."""

    in_batch: float
    at_random: float  # among as many reviews
    in_venue: float

    def __str__(self) -> str:
        if round(self.at_random) == round(self.in_batch):
            return f"By the model's estimate, these reviews hold about {self.in_batch:,.0f} poor ones."
        return (
            f"By the model's estimate, these reviews hold about {self.in_batch:,.0f} of the venue's "
            f"{self.in_venue:,.0f} poor ones. As many drawn at random would hold {self.at_random:,.0f}."
        )


@dataclass(frozen=True)
class Plan:
    adaptive: bool
    coverage: dict[int, int]  # how many reviews get each number of graders; at most that many, if adaptive
    first_grades: int
    most_grades: int
    people: int
    minutes_each: int
    finds: Finds | None  # None until the reviews have been read

    @property
    def reviews(self) -> int:
        return sum(self.coverage.values())

    @property
    def first_minutes(self) -> int:
        return self.first_grades * self.minutes_each

    @property
    def most_minutes(self) -> int:
        return self.most_grades * self.minutes_each

    @property
    def coverage_line(self) -> str:
        reviews, most = f"{self.reviews:,} review{pluralize(self.reviews)}", "up to " * self.adaptive

        def graders(count: int) -> str:
            return f"{most * (count > 1)}{count} grader{pluralize(count)}" if count else "no grader"

        if len(self.coverage) == 1:
            return f"{reviews}, {graders(*self.coverage)} each"
        return f"{reviews}: " + ", ".join(f"{n:,} with {graders(each)}" for each, n in self.coverage.items())

    @property
    def effort_line(self) -> str:
        if not self.people:
            return "It asks nobody for anything."
        people = f"{self.people:,} {pluralize(self.people, 'person,people')}"
        first, most = (
            f"{grades:,} grade{pluralize(grades)} (about {grades * self.minutes_each:,} minutes)"
            for grades in (self.first_grades, self.most_grades)
        )
        if not self.adaptive:
            return f"It asks {people} for {most}."
        return f"It starts by asking {people} for {first}, and never asks for more than {most} in all."

    def lines(self) -> list[str]:
        more = (
            "A review gets more graders only while its verdict is open. Freed places go to the next reviews."
        )
        return [
            self.coverage_line,
            self.effort_line,
            *[more] * self.adaptive,
            *map(str, filter(None, [self.finds])),
        ]


def plan_of(viewer: Viewer, batch: Batch) -> Plan:
    hidden, items = Q(review__in=viewer.hidden_grade_review_ids), batch.items.filter(gold=None)
    channel, coverage, first = channel_of(batch), Counter[int](), 0
    for (wanted, most), count in tally(items, "wanted", "most", less=hidden).items():
        coverage[most if batch.adaptive else wanted] += count
        first += wanted * count
    return Plan(
        batch.adaptive,
        dict(sorted(coverage.items(), reverse=True)),
        first,
        visible_limit(viewer, batch) if batch.adaptive else first,
        channel.people_for(viewer, first),
        0 if channel.by_machine else batch.minutes,
        _finds(viewer, batch),
    )


def visible_limit(viewer: Viewer, batch: Batch) -> int:
    hidden = batch.items.filter(review__in=viewer.hidden_grade_review_ids)
    return batch.grade_limit - hidden.aggregate(sum=Sum("most", default=0))["sum"]


def _finds(viewer: Viewer, batch: Batch) -> Finds | None:
    reviews = with_concern(viewer, viewer.reviews().filter(GRADABLE, viewer.grade_filter("")))
    sums = {"poor": Sum("concern", default=0.0), "read": Count("concern")}
    venue = reviews.aggregate(**sums)
    ours = reviews.filter(pk__in=batch.items.filter(wanted__gt=0).values("review")).aggregate(**sums)
    if not ours["read"]:
        return None
    return Finds(ours["poor"], venue["poor"] * ours["read"] / venue["read"], venue["poor"])


@dataclass(frozen=True)
class Verdicts:
    """How far an adaptive batch has got."""

    settled: int
    joined: int
    grade_limit: int

    def __str__(self) -> str:
        return (
            f"{self.settled:,} review{pluralize(self.settled, ' needs,s need')} no more graders, and "
            f"{self.joined:,} joined on the places that were freed. Further graders are asked as grades come "
            f"in, up to {self.grade_limit:,} grades in all."
        )


def verdicts_of(viewer: Viewer, batch: Batch) -> Verdicts | None:
    if not batch.adaptive:
        return None
    counts = batch.items.exclude(review__in=viewer.hidden_grade_review_ids).aggregate(
        done=Count("pk", filter=Q(settled=True)), new=Count("pk", filter=Q(joined=True))
    )
    return Verdicts(counts["done"], counts["new"], visible_limit(viewer, batch))
