"""How many of a venue's reviews are poor, and how many of those have been found.

Reviews that were graded because they looked poor would overstate it, so only a random sample counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import Sum

from inference.assessment.concerns import GRADABLE, until_changed, with_concern
from inference.assessment.figures import with_quality
from inference.concern.share import likeliest_share, share_interval
from inference.models.assessment import SampledReview
from venues.access import Viewer

LEAST_SAMPLE = 10
# The sample is cut off where fewer than this share of its reviews are graded. Those that happen to have been
# graded early are the doubtful ones.
LEAST_GRADED = 0.9


@dataclass(frozen=True)
class PoorShare:
    share: float
    low: float  # With `high`, a 90% interval.
    high: float
    seen: float | None  # The share of the poor reviews that have been graded. None if there seem to be none.
    sample: int

    def __str__(self) -> str:
        interval = f"{100 * self.low:.0f} to {self.high:.0%}"
        found = f"About {self.share:.0%} of this venue's reviews are poor ({interval})"
        return f"{found}." if self.seen is None else f"{found}, and you have seen {self.seen:.0%} of them."


def record_random_sample(review_ids: Sequence[int]) -> None:
    """Call it with a selection's `sample` when its reviews go out for grading."""
    SampledReview.objects.bulk_create(
        [SampledReview(review_id=pk) for pk in review_ids], 2000, ignore_conflicts=True
    )


def poor_share(viewer: Viewer) -> PoorShare | None:
    """As last assessed, among the reviews whose grades the viewer may see. None without a sample."""
    return until_changed(
        _poor_share, viewer, SampledReview.objects.filter(review__venue=viewer.venue).count()
    )


def _poor_share(viewer: Viewer) -> PoorShare | None:
    reviews = viewer.reviews().filter(GRADABLE, viewer.grade_filter(""))
    graded = with_quality(viewer).filter(review__in=reviews).exclude(grade_evidence=None)
    evidence, size = dict(graded.values_list("pk", "grade_evidence")), reviews.count()
    if len(evidence) >= LEAST_GRADED * size:
        sample = list(evidence)
    else:
        drawn = SampledReview.objects.filter(review__in=reviews).order_by("pk")
        sample = list(drawn.values_list("review_id", flat=True))
        is_graded = np.array([pk in evidence for pk in sample], bool)
        enough = np.flatnonzero(is_graded.cumsum() >= LEAST_GRADED * np.arange(1, len(sample) + 1))
        sample = [pk for pk in sample[: enough.max(initial=-1) + 1] if pk in evidence]
    if len(sample) < LEAST_SAMPLE:
        return None
    log_ratio = np.array([evidence[pk] for pk in sample])
    found = with_concern(viewer, reviews.filter(pk__in=graded.values("pk"))).aggregate(sum=Sum("concern"))[
        "sum"
    ]
    share, (low, high) = likeliest_share(log_ratio), share_interval(log_ratio)
    # However the sample fell, there are no fewer poor reviews than have been found.
    low, share, high = np.maximum([min(low, share), share, max(high, share)], found / size).tolist()
    seen = min(found / (share * size), 1.0) if share * size >= 0.5 else None
    return PoorShare(share, low, high, seen, len(sample))
