"""Flags that rest on grades. None rests on one grade alone, or on `conformity`."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from django.db.models import Count, Q, QuerySet

from grading.grades import usable_grades
from grading.models import Grade
from grading.rubric import BEST, POOR, WORST
from inference.attention.findings import Finding, live_reviews
from inference.models.assessment import GraderAssessment, ReviewAssessment
from inference.models.attention import Flag
from venues.models import Paper, Venue

# One grader may be careless, or hold a grudge.
FEWEST_GRADES = 2
COMPLAINTS = {"offensiveness": Flag.Kind.OFFENSIVE, "fairness": Flag.Kind.UNFAIR}


def check_complaints(venue: Venue) -> Iterator[Finding]:
    """Complaints about objectivity show at once, without waiting for a run."""
    careless = GraderAssessment.objects.filter(grader__venue=venue, p_ignores__gt=0.5).values("grader")
    grades = (
        usable_grades(venue).filter(review__paper__status=Paper.Status.ACTIVE).exclude(grader__in=careless)
    )
    for criterion, kind in COMPLAINTS.items():
        poor = Q(**{f"{criterion}__lte": POOR})
        tallies = (
            grades.values_list("review__paper_id", "review_id")
            .annotate(complaints=Count("pk", filter=poor), rated=Count(criterion))
            .filter(complaints__gte=FEWEST_GRADES)
        )
        passages = _passages(grades, criterion)
        for paper_id, review_id, complaints, rated in tallies:
            if 2 * complaints >= rated:
                reason = f"{complaints} of {rated} graders found it {kind.label.lower()}."
                quote = passages.get(review_id, "")
                if not quote:
                    reason += " None quoted a passage."
                severity = (complaints / rated + bool(quote)) / 2
                yield Finding(kind, paper_id, review_id, reason, severity, quote, (criterion,))


def check_quality(venue: Venue) -> Iterator[Finding]:
    """Reviews that the latest assessment found weak, overall or on a criterion."""
    passages = _passages(usable_grades(venue), "justification")
    # Grades may have gone stale or been excluded since the run.
    graded = usable_grades(venue).values("review").annotate(n=Count("pk")).filter(n__gte=FEWEST_GRADES)
    still_graded = set(graded.values_list("review", flat=True))
    found = ReviewAssessment.objects.filter(
        Q(weak=True) | ~Q(weak_criteria=""), review__in=live_reviews(venue)
    )
    for assessed in found.select_related("review"):
        # Objectivity has flags of its own, with the passage.
        criteria = tuple(key for key in assessed.weak_criteria.split() if key not in COMPLAINTS)
        if assessed.quality is None or assessed.pk not in still_graded or not (assessed.weak or criteria):
            continue
        interval = f"90% interval {assessed.quality_low:.1f} to {assessed.quality_high:.1f}"
        reason = f"Overall {assessed.quality:.1f} of 4 from {assessed.n_grades} grades ({interval})."
        if criteria:
            means = ", ".join(f"{key} ({assessed.criteria[key]['mean']:.1f})" for key in criteria)
            reason = f"Weak on {means}. {reason}"
        quote = passages.get(assessed.pk, "") if "justification" in criteria else ""
        severity = (BEST - assessed.quality) / (BEST - WORST)
        yield Finding(
            Flag.Kind.WEAK, assessed.review.paper_id, assessed.pk, reason, severity, quote, criteria
        )


def _passages(grades: QuerySet[Grade], criterion: str) -> dict[int, str]:
    """For each review, the passage most often quoted to back a poor rating."""
    quoted: dict[int, Counter[str]] = defaultdict(Counter)
    poor = grades.filter(**{f"{criterion}__lte": POOR}).exclude(quotes={}).order_by("pk")
    for review_id, quotes in poor.values_list("review_id", "quotes"):
        if quotes.get(criterion):
            quoted[review_id][quotes[criterion]] += 1
    return {review_id: counts.most_common(1)[0][0] for review_id, counts in quoted.items()}
