"""What counts for or against a reviewer, review by review. Only what people confirmed or graded does."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from desk.models import Excellence, Reply
from desk.reviewers.quality import Quality, QualityPrior, fit_prior
from inference.assessment.figures import with_quality
from inference.flags.revision_requests import RequestState, with_state
from inference.models.attention import Flag, RevisionRequest
from venues.access import Viewer
from venues.models import Paper, Review

Ending = RevisionRequest.Ending
REVISED, REPLIED, WAITING, OVERDUE = "revised", "replied", "waiting", "overdue"


class Facts(NamedTuple):
    """Of one review. Later editions keep these as JSON objects."""

    confirmed: int = 0  # findings that a person confirmed, and that still stand
    repaired: int = 0  # and those that an edit has removed since
    excellent: bool = False
    quality: float | None = None
    quality_sd: float | None = None
    answer: str = ""  # to a request to revise; empty if there was none


ByReviewer = dict[int, dict[int, Facts]]  # by member, then by review


@dataclass(frozen=True)
class Summary:
    n_reviews: int
    n_graded: int
    confirmed: int
    repaired: int
    excellent: int
    quality: Quality | None
    requests: int
    revised: int
    replied: int  # without revising
    overdue: int

    @classmethod
    def of(cls, reviews: Sequence[Facts], prior: QualityPrior | None) -> "Summary":
        answers, graded = Counter(facts.answer for facts in reviews if facts.answer), _graded(reviews)
        return cls(
            n_reviews=len(reviews),
            n_graded=len(graded),
            confirmed=sum(facts.confirmed for facts in reviews),
            repaired=sum(facts.repaired for facts in reviews),
            excellent=sum(facts.excellent for facts in reviews),
            quality=prior.quality(graded) if prior else None,
            requests=answers.total(),
            revised=answers[REVISED],
            replied=answers[REPLIED],
            overdue=answers[OVERDUE],
        )


def recorded_reviews(viewer: Viewer) -> QuerySet[Review]:
    """Not those of the viewer's conflicts, nor those that the viewer wrote or answers for."""
    return viewer.reviews().filter(viewer.grade_filter(""), reviewer__isnull=False)


def confirmed_flags(viewer: Viewer) -> QuerySet[Flag]:
    """Those that are no longer active were repaired, since their papers are still under review."""
    flags = Flag.objects.filter(
        viewer.grade_filter("review"), venue=viewer.venue, review__removed=False, confirmed_at__isnull=False
    )
    return flags.filter(Q(active=True) | Q(paper__status=Paper.Status.ACTIVE)).exclude(kind__in=Flag.NO_FAULT)


def answers_to_requests(viewer: Viewer) -> dict[int, str]:
    """By review, how its latest request was met. One that the chairs withdrew is held against nobody."""
    asked = RevisionRequest.objects.filter(
        viewer.grade_filter("review"), review__venue=viewer.venue, review__removed=False
    )
    asked = asked.annotate(replied=Exists(Reply.objects.filter(request=OuterRef("pk")))).order_by("pk")
    rows = with_state(asked, viewer.venue).values_list(
        "review_id", "state", "ending", "replied", "review__paper__status"
    )
    answers = {}
    for review, state, ending, replied, status in rows:
        if state == RequestState.REVISED or ending == Ending.ACCEPTED:
            answers[review] = REVISED
        elif state != RequestState.CLOSED and status == Paper.Status.ACTIVE:
            answers[review] = REPLIED if replied else OVERDUE if state == RequestState.OVERDUE else WAITING
    return answers


def facts_by_reviewer(viewer: Viewer) -> ByReviewer:
    qualities = qualities_by_reviewer(viewer)
    return qualities | with_verdicts(viewer, qualities)


def qualities_by_reviewer(viewer: Viewer) -> ByReviewer:
    """Every review, with only the facts that come from grades."""
    assessed = with_quality(viewer).filter(review__venue=viewer.venue)
    rows = assessed.values_list("pk", "quality", "quality_sd")
    graded, ungraded = {pk: Facts(quality=mean, quality_sd=sd) for pk, mean, sd in rows}, Facts()
    found: ByReviewer = defaultdict(dict)
    for pk, member in recorded_reviews(viewer).order_by("pk").values_list("pk", "reviewer_id"):
        found[member][pk] = graded.get(pk, ungraded)
    return dict(found)


def with_verdicts(viewer: Viewer, qualities: ByReviewer) -> ByReviewer:
    """All the facts, for only those reviewers who have a confirmed finding, a mark or a request."""
    findings = Counter(confirmed_flags(viewer).values_list("review_id", "active"))
    excellent = set(Excellence.objects.filter(review__venue=viewer.venue).values_list("review_id", flat=True))
    answers = answers_to_requests(viewer)
    judged = {pk for pk, _ in findings} | excellent | answers.keys()
    return {
        member: {
            pk: facts._replace(
                confirmed=findings[pk, True],
                repaired=findings[pk, False],
                excellent=pk in excellent,
                answer=answers.get(pk, ""),
            )
            for pk, facts in reviews.items()
        }
        for member, reviews in qualities.items()
        if not judged.isdisjoint(reviews)
    }


def prior_of(facts: ByReviewer) -> QualityPrior | None:
    return fit_prior([_graded(list(reviews.values())) for reviews in facts.values()])


def _graded(reviews: Sequence[Facts]) -> list[tuple[float, float]]:
    return [(each.quality, each.quality_sd or 0.0) for each in reviews if each.quality is not None]
