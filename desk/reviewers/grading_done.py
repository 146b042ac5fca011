"""How much grading each member did, in bands: exact counts would put names to the graders' pseudonyms."""

from itertools import pairwise

from grading.counts import count_by
from grading.grades import visible_grades
from venues.access import Viewer

STEPS = (5, 10, 20, 50)
SMALLEST_BAND = 5  # people


def grading_done(viewer: Viewer) -> dict[int, str]:
    """By member, for those who graded at all."""
    sent = visible_grades(viewer).filter(current=True, withdrawn=False, grader__member__isnull=False)
    return in_bands(count_by(sent, "grader__member"))


def in_bands(counts: dict[int, int]) -> dict[int, str]:
    starts = [1]
    for step in STEPS:
        below = sum(starts[-1] <= count < step for count in counts.values())
        if min(below, sum(count >= step for count in counts.values())) >= SMALLEST_BAND:
            starts.append(step)
    labels = {start: f"{start} to {end - 1}" for start, end in pairwise(starts)}
    labels[starts[-1]] = f"{starts[-1]} or more"
    return {pk: labels[max(start for start in starts if start <= count)] for pk, count in counts.items()}
