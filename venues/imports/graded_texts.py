"""Showing graders another field changes every text and ends every grade, so only a chair may do it."""

from venues.models import Review, Venue
from venues.parsers.bundle import Bundle
from venues.parsers.cells import listed
from venues.parsers.choices import Choices, Remembered
from venues.parsers.fields import heading, reading_order
from venues.parsers.review_form import ReviewForm

SEARCHED = 200


def keep_graded_texts(
    venue: Venue, bundle: Bundle, form: ReviewForm, choices: Choices, kept: Remembered
) -> None:
    """Leave hidden the fields that graded reviews have hidden, though they would now be shown by default."""
    if choices.text:
        return
    graded = Review.objects.filter(venue_id=venue.pk or 0, grades__current=True, remarks__isnull=False)
    remarks = [
        f"\n\n{body}" for body in graded.order_by("pk").values_list("remarks__body", flat=True)[:SEARCHED]
    ]
    hidden = [
        name
        for name in form.shown
        if name not in kept.ticked
        and any(
            f"\n\n{heading(each)}:\n" in body
            for each in {name, *bundle.fields[name].aliases}
            for body in remarks
        )
    ]
    if hidden:
        form.shown = [name for name in form.shown if name not in hidden]
        form.hidden = sorted([*form.hidden, *hidden], key=reading_order)
        bundle.note(
            f"Graders could also be shown {listed(hidden)}, but the grades so far would then stop counting. "
            "That is left for you to choose (--text FIELD)."
        )
