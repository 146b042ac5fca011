"""Graders' complaints about objectivity. They show at once, without waiting for a run."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from django.db.models import Count, Q

from grading.grades import usable_grades
from grading.rubric import POOR
from inference.attention.findings import Finding
from inference.models.attention import Flag
from venues.models import Paper, Venue

# One grader may be careless, or hold a grudge.
FEWEST_GRADES = 2
COMPLAINTS = {"offensiveness": Flag.Kind.OFFENSIVE, "fairness": Flag.Kind.UNFAIR}


def check_complaints(venue: Venue) -> Iterator[Finding]:
    grades = usable_grades(venue).filter(review__paper__status=Paper.Status.ACTIVE)
    for criterion, kind in COMPLAINTS.items():
        poor = Q(**{f"{criterion}__lte": POOR})
        tallies = (
            grades.values_list("review__paper_id", "review_id")
            .annotate(complaints=Count("pk", filter=poor), rated=Count(criterion))
            .filter(complaints__gte=FEWEST_GRADES)
        )
        passages: dict[int, Counter[str]] = defaultdict(Counter)
        for review_id, quotes in grades.filter(poor).exclude(quotes={}).values_list("review_id", "quotes"):
            if quotes.get(criterion):
                passages[review_id][quotes[criterion]] += 1
        for paper_id, review_id, complaints, rated in tallies:
            if 2 * complaints >= rated:
                reason = f"{complaints} of {rated} graders found it {kind.label.lower()}."
                quote = max(passages[review_id], key=passages[review_id].__getitem__, default="")
                yield Finding(kind, paper_id, review_id, reason, complaints / rated, quote, (criterion,))
