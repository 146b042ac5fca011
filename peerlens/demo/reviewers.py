"""The reviewers' side of the demo: last year's thanks and notes, and this year's advice and requests."""

from collections import Counter

from crowd.peers.feedback import release_feedback
from desk.attention.actions import set_state
from desk.attention.notes import mark_excellent
from desk.attention.revisions import request_revision
from desk.models import Thanks, Verdict
from desk.own_reviews import advice
from desk.reviewers import thanks
from desk.reviewers.carrying import start_records
from desk.reviewers.notes import set_note
from desk.reviewers.records import list_records
from inference.assessment.figures import with_quality
from inference.models.attention import Flag
from venues.access import Viewer
from venues.models import Venue

EXCELLENT = 6
THANKED = 3
NOTE = "Thank you for your work. These ratings come from simulated graders."
REQUEST = "Could you look at this review again? The authors will need to know what to change, and why."


def close_records(venue: Venue) -> None:
    """For the edition that is over."""
    chair = _praise_and_rate(venue)
    offensive = venue.flags.filter(active=True, kind__in=[Flag.Kind.OFFENSIVE, Flag.Kind.TONE])
    set_state(chair, list(offensive.select_related("paper")), Flag.State.CONFIRMED)
    thanks.propose(chair, THANKED)
    chosen = Thanks.objects.filter(member__venue=venue)
    thanks.send_thanks(list(chosen.values_list("pk", flat=True)), thanks.USUAL_MESSAGE)
    if best := chosen.first():
        set_note(chair, best.member, Verdict.PROMOTE, "Careful and specific. Would make a good area chair.")
    worst = list_records(chair, order="findings")[0]
    set_note(chair, worst.member, Verdict.DO_NOT_INVITE, "Wrote insults to the authors.")


def follow_up(venue: Venue) -> None:
    """For the edition that is under way."""
    assert venue.previous
    start_records(venue, venue.previous)
    chair = _praise_and_rate(venue)
    advice.set_shown(chair, True)
    reviews = list(venue.reviews.filter(reviewer__pooled_feedback__isnull=False).select_related("text"))
    found = advice.advice_on(venue, reviews)
    flags = venue.flags.filter(active=True, state=Flag.State.OPEN).exclude(review=None)
    open_of_kind = Counter(kind for kind, _ in set(flags.values_list("kind", "review")))
    # The work list should go on showing every kind of finding.
    asked = next(
        review
        for review in reviews
        if review.pk in found and all(open_of_kind[flag.kind] > 1 for flag in flags.filter(review=review))
    )
    request_revision(chair, asked, REQUEST)
    if other := next((r for r in reviews if r.pk in found and r.reviewer_id != asked.reviewer_id), None):
        advice.dispute(chair, other, found[other.pk][0].flag.pk, "I meant this as I wrote it.")


def _praise_and_rate(venue: Venue) -> Viewer:
    chair = Viewer.operator(venue)
    best = with_quality(chair).filter(review__venue=venue).select_related("review").order_by("-quality")
    for assessed in best[:EXCELLENT]:
        mark_excellent(chair, assessed.review)
    release_feedback(chair, NOTE)
    return chair
