"""A venue's mail, as one chair may see it."""

from django.db.models import OuterRef, Q, QuerySet

from crowd.peers.mail import TOPIC_PREFIX
from crowd.visibility import visible_tasks
from venues.access import Viewer
from venues.models import Mail
from venues.outbox.queueing import UNSENT
from venues.queries import has_a_row

SHOWN_STATES = (Mail.State.FAILED, Mail.State.WAITING, Mail.State.SENT)


def visible_mail(viewer: Viewer) -> QuerySet[Mail]:
    """The venue's messages, and the sign-in links that its people asked for and have not been sent."""
    asked_for = Q(venue=None, state__in=UNSENT, address__in=viewer.venue.members.values("email"))
    mail = Mail.objects.filter(Q(venue=viewer.venue) | asked_for).exclude(state=Mail.State.WITHDRAWN)
    mail = mail.exclude(paper_id__in=viewer.conflicted_paper_ids)
    if not viewer.hidden_grade_review_ids:
        return mail
    # A message that went to one grader alone, when this chair's review was passed on, would give them away.
    mail = mail.exclude(topic__startswith=TOPIC_PREFIX, state=Mail.State.SENT)
    # So would mail to someone who is missing from the batch's page.
    shown = ~Q(topic__startswith=TOPIC_PREFIX)
    theirs = visible_tasks(viewer).filter(holds_place=True, grader__member=OuterRef("member"))
    for batch in viewer.venue.batches.values_list("pk", flat=True):
        shown |= Q(topic=f"{TOPIC_PREFIX}{batch}") & has_a_row(theirs.filter(item__batch=batch))
    return mail.filter(shown)


def delayed_or_failed(viewer: Viewer) -> QuerySet[Mail]:
    return visible_mail(viewer).filter(state__in=UNSENT).exclude(problem="")


def search_mail(viewer: Viewer, words: str = "", state: str = "") -> QuerySet[Mail]:
    """By default, what has not been sent, with failures first."""
    mail = visible_mail(viewer).filter(state__in=[state] if state else UNSENT)
    if words:
        mail = mail.filter(
            Q(address__icontains=words) | Q(member__name__icontains=words) | Q(purpose__icontains=words)
        )
    return mail.select_related("member").defer("body").order_by("state", "-pk")
