"""Flags that rest on grades. None rests on one grade alone, or on `conformity`."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from django.db.models import Count, Q, QuerySet

from grading.grades import usable_grades
from grading.models import Grade
from grading.rubric import BEST, POOR, WORST
from inference.assessment.figures import weak_reviews
from inference.flags.findings import Finding, live_reviews
from inference.models.assessment import GraderAssessment
from inference.models.attention import Flag
from venues.access import Viewer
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
    papers = dict(live_reviews(venue).values_list("pk", "paper_id"))
    for pk, figures in weak_reviews(Viewer.operator(venue)).items():
        assert figures.quality is not None and figures.criteria is not None
        interval = f"90% interval {figures.quality_low:.1f} to {figures.quality_high:.1f}"
        reason = f"Overall {figures.quality:.1f} of 4 from {figures.n_grades} grades ({interval})."
        if criteria := figures.weak_criteria:
            means = ", ".join(f"{key} ({figures.criteria[key]['mean']:.1f})" for key in criteria)
            reason = f"Weak on {means}. {reason}"
        quote = passages.get(pk, "") if "justification" in criteria else ""
        severity = (BEST - figures.quality) / (BEST - WORST)
        reason = f"{reason} {figures.stale}".strip()
        yield Finding(Flag.Kind.WEAK, papers[pk], pk, reason, severity, quote, criteria)


def _passages(grades: QuerySet[Grade], criterion: str) -> dict[int, str]:
    """For each review, the passage most often quoted to back a poor rating."""
    quoted: dict[int, Counter[str]] = defaultdict(Counter)
    poor = grades.filter(**{f"{criterion}__lte": POOR}).exclude(quotes={}).order_by("pk")
    for review_id, quotes in poor.values_list("review_id", "quotes"):
        if quotes.get(criterion):
            quoted[review_id][quotes[criterion]] += 1
    return {review_id: counts.most_common(1)[0][0] for review_id, counts in quoted.items()}
