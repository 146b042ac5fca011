"""What workers are told before they start. None of it names the venue or a paper."""

from crowd.models import Batch

CONTENT_WARNING = "Some reviews are harsh, and a few use insulting language."
CONSENT = (
    "You will read reviews of scientific papers and rate how well they are written. Your ratings, the "
    "passages that you quote, your comments and the time that you take are stored with your participant id, "
    "and are used to judge the reviews' quality. Some questions check that you are paying attention. "
    "Taking part is voluntary, and you may stop at any time. You agree not to copy or share the reviews."
)


def title(batch: Batch) -> str:
    count = batch.reviews_per_person
    return (
        "Rate a review of a scientific paper" if count == 1 else f"Rate {count} reviews of scientific papers"
    )


def description(batch: Batch) -> str:
    return (
        "Read a peer review, rate it on eight criteria and quote the passages behind three of your ratings. "
        f"A review takes about {batch.minutes} minutes, and needs no scientific background. {CONTENT_WARNING}"
    )
