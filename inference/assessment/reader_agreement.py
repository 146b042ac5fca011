"""How often the graders and the chairs agree with the reader, by kind of finding."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Count, Q

from grading.rubric import CRITERIA
from inference.assessment.concern_inputs import KIND_BITS
from inference.assessment.concerns import until_changed
from inference.assessment.figures import with_quality
from inference.concern.faults import CRITERIA_OF_KIND
from inference.models.attention import Flag
from inference.pgpr.data import Z_90
from venues.access import Viewer


@dataclass(frozen=True)
class Proportion:
    count: int
    total: int
    share: float
    low: float  # With `high`, Wilson's 90% interval.
    high: float

    @classmethod
    def of(cls, count: int, total: int) -> "Proportion | None":
        if not total:
            return None
        centre = (count + Z_90**2 / 2) / (total + Z_90**2)
        reach = Z_90 * (count * (total - count) / total + Z_90**2 / 4) ** 0.5 / (total + Z_90**2)
        return cls(count, total, count / total, max(centre - reach, 0), min(centre + reach, 1))


@dataclass(frozen=True)
class KindAgreement:
    kind: str
    label: str
    criteria: tuple[str, ...]  # Graders agree when they put one of these below the middle of the scale.
    graders_agreed: Proportion | None  # Of the graded reviews with such a finding.
    low_without: Proportion | None  # The same of the graded reviews without one, to compare with.
    reader_found: Proportion | None  # Of the reviews that graders put low there.
    chairs_confirmed: Proportion | None  # Of the findings that a chair has acted on.


def reader_agreement(viewer: Viewer) -> list[KindAgreement]:
    """Graders as last assessed and chairs as of now, on the reviews whose grades the viewer may see."""
    kinds, low, count = until_changed(_tallies, viewer)
    flags = Flag.objects.filter(viewer.grade_filter("review"), venue=viewer.venue, kind__in=KIND_BITS)
    handled = flags.exclude(state=Flag.State.OPEN).order_by().values_list("kind")
    counted = handled.annotate(upheld=Count("pk", filter=~Q(state=Flag.State.DISMISSED)), all=Count("pk"))
    verdicts = {kind: Proportion.of(upheld, total) for kind, upheld, total in counted}

    def share(part: np.ndarray, whole: np.ndarray) -> Proportion | None:
        return Proportion.of(int(count[part & whole].sum()), int(count[whole].sum()))

    rows = []
    for kind, criteria in CRITERIA_OF_KIND.items():
        found = (kinds & KIND_BITS[kind]) > 0
        is_low = (low & sum(1 << CRITERIA.index(key) for key in criteria)) > 0
        shares = share(is_low, found), share(is_low, ~found), share(found, is_low)
        rows.append(KindAgreement(kind, str(Flag.Kind(kind).label), criteria, *shares, verdicts.get(kind)))
    return rows


def _tallies(viewer: Viewer) -> np.ndarray:
    rows = with_quality(viewer).filter(review__venue=viewer.venue, review__removed=False)
    rows = rows.exclude(grade_evidence=None).exclude(reader_kinds=None)
    grouped = rows.order_by().values_list("reader_kinds", "low_criteria").annotate(Count("pk"))
    return np.array(list(grouped), np.int64).reshape(-1, 3).T
