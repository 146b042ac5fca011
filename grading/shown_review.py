"""A review as a grader sees it. Grading pages get this, never the Review itself."""

from dataclasses import dataclass

from venues.masking import masked_text
from venues.models import Review


@dataclass(frozen=True)
class ShownReview:
    text: str
    score: str
    confidence: str
    scale: str
    side: int  # 1 accept, -1 reject, 0 on the cut or unscored
    title: str = ""
    digest: str = ""


def show_review(review: Review, *, with_title: bool = False) -> ShownReview:
    """Fetch the review with `select_related("venue", "text", "reviewer")` to save three queries."""
    scale = review.venue.scale
    return ShownReview(
        text=masked_text(review),
        score="none" if review.score is None else scale.label(review.score),
        confidence="" if review.confidence is None else f"{review.confidence:g}",
        scale=scale.describe(),
        side=0 if review.score is None else scale.side(review.score),
        title=review.paper.title if with_title else "",
        digest=review.text.digest,
    )


# For previews, which anyone can open.
SAMPLE_REVIEW = ShownReview(
    text=(
        "This is a made-up sample. The real review appears once you accept the task.\n\n"
        "The paper predicts bus arrival times from sparse location reports. The idea is sensible, and "
        "Figure 3 shows smaller errors than the timetable on all four routes. However, the test week "
        "overlaps the training data (Section 5.1), so the gain may be overstated. I lean towards rejection "
        "until the experiment is repeated on later weeks."
    ),
    score="4",
    confidence="3",
    scale="Scores run from 1 (worst) to 10 (best); 6 or better recommends acceptance.",
    side=-1,
)
