"""Quality from the grades as they stand, without a stored run."""

from dataclasses import replace

import numpy as np

from grading.grades import usable_grades
from inference.assessment.loading import load_grades
from inference.pgpr.quality import estimate_quality
from venues.models import Venue


def current_quality_sd(venue: Venue) -> dict[int, float]:
    """The posterior sd of each graded review's overall quality, from 1 to 4, by the review's key."""
    review_ids = np.unique(list(usable_grades(venue).values_list("review_id", flat=True)))
    grades, _ = load_grades(venue, review_ids)
    quality = estimate_quality(replace(grades, criteria=None), len(review_ids))
    return dict(zip(review_ids.tolist(), quality.overall.sd.tolist(), strict=True))
