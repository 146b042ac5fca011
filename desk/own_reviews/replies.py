"""A reviewer's reply to a request to revise."""

from django.db import transaction
from django.urls import reverse

from desk.attention.typed import typed_text
from desk.models import Reply
from inference.models.attention import RevisionRequest
from jobs.errors import UserError
from venues.access import Viewer
from venues.mail import absolute_url
from venues.models import Review
from venues.outbox import queue_mail

LONGEST_REPLY = 5000
MOST_REPLIES = 10


@transaction.atomic
def reply_to_request(review: Review, text: str) -> Reply:
    """For one of `own_reviews`. The request stays open: only an edit answers it, and a person closes it."""
    text = typed_text(text, "a reply", LONGEST_REPLY)
    requests = RevisionRequest.objects.select_for_update().filter(review=review, closed_at=None)
    if (request := requests.order_by("pk").last()) is None:
        raise UserError("There is no open request about this review.")
    earlier = list(Reply.objects.filter(request=request))
    if earlier and earlier[-1].text == text:
        return earlier[-1]
    if len(earlier) >= MOST_REPLIES:
        raise UserError(f"A request takes up to {MOST_REPLIES} replies. Please write to the chairs instead.")
    reply = Reply.objects.create(request=request, text=text)
    _tell_whoever_asked(reply, review)
    return reply


def topic_of(reply_id: int) -> str:
    return f"reply {reply_id}"


def _tell_whoever_asked(reply: Reply, review: Review) -> None:
    asker, venue = reply.request.asked_by, review.venue
    if asker and asker.email and Viewer(venue, asker.role, asker).reviews().filter(pk=review.pk).exists():
        page = absolute_url(reverse("attention:review", args=[venue.slug, review.pk]))
        queue_mail(
            asker,
            f"{venue.name}: a reply about a review of paper {review.paper.external_id}",
            "own_reviews/reply_mail.txt",
            {"review": review, "reply": reply, "page": page},
            purpose="A reviewer's reply to a request",
            topic=topic_of(reply.pk),
            paper=review.paper,
        )
