"""The reader's advice on imported reviews, for their writers, who may answer that it is wrong."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from crowd.peers import mail, rules
from desk.advice.remarks import WORDING, Remark
from desk.attention.typed import typed_text
from desk.models import AdviceMail, AdviceSettings, Dispute
from inference.flags.refreshing import READER, refresh_flags
from inference.models.attention import Flag
from inference.models.reading import TextReading
from inference.reader.judging import judge_alone
from inference.reader.reading import reader_version
from inference.reader.results import Reading
from inference.reading.reviews import levels_of
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues import audit
from venues.access import Viewer
from venues.bulk import chunks
from venues.models import Relation, Review, Venue

LONGEST_DISPUTE = 1000


@dataclass(frozen=True)
class Advice:
    flag: Flag
    remark: Remark
    dispute: Dispute | None

    @property
    def is_dismissed(self) -> bool:
        return self.flag.state == Flag.State.DISMISSED


def is_shown(venue: Venue) -> bool:
    return AdviceSettings.objects.filter(venue=venue, shown=True).exists()


@transaction.atomic
def set_shown(viewer: Viewer, shown: bool) -> None:
    if shown != is_shown(viewer.venue):
        AdviceSettings.objects.update_or_create(
            venue=viewer.venue, defaults={"shown": shown, "mailed_for": ""}
        )
        detail = f"Turned {'on' if shown else 'off'} advice to reviewers"
        audit.record(viewer, audit.Action.CHANGED_ACCESS, detail)


def _flags(venue: Venue) -> QuerySet[Flag]:
    return Flag.objects.filter(venue=venue, active=True, kind__in=WORDING)


def advice_on(venue: Venue, reviews: Collection[Review]) -> dict[int, list[Advice]]:
    """By review, the findings that its own text and score give when it is judged alone.

    Whatever the reader found only by comparing it with other people's reviews is for the chairs.
    """
    if not reviews or not is_shown(venue):
        return {}
    by_pk = {review.pk: review for review in reviews}
    standing = ~Q(state=Flag.State.DISMISSED) | Q(dispute__isnull=False)
    flags = list(
        _flags(venue).filter(standing, review__in=by_pk).select_related("dispute").order_by("priority", "pk")
    )
    flagged = [by_pk[pk] for pk in {flag.review_id for flag in flags} if pk]
    stored = TextReading.objects.filter(
        pk__in=[review.text_id for review in flagged], version__in=map(reader_version, (True, False))
    )
    readings = {pk: Reading.from_bytes(bytes(data)) for pk, data in stored.values_list("pk", "data")}
    reasons = {
        (review.pk, finding.kind): finding.reason
        for review in flagged
        if review.text_id in readings
        for finding in judge_alone(readings[review.text_id], review.score, levels_of(venue.scale)).findings
    }
    advice: dict[int, list[Advice]] = defaultdict(list)
    for flag in flags:
        review = by_pk[flag.review_id or 0]
        if (reason := reasons.get((review.pk, flag.kind))) and flag.quote in review.text.body:
            remark = Remark(flag.kind, reason, flag.quote)
            advice[review.pk].append(Advice(flag, remark, getattr(flag, "dispute", None)))
    return dict(advice)


@transaction.atomic
def dispute(viewer: Viewer, review: Review, flag_id: int, text: str = "") -> Dispute:
    """For one of `own_reviews`. The finding stays as it is, until a chair or an area chair judges it."""
    text = typed_text(text, "a reason", LONGEST_DISPUTE) if text.strip() else ""
    if not any(each.flag.pk == flag_id for each in advice_on(viewer.venue, [review]).get(review.pk, [])):
        raise UserError("That remark no longer stands, so there is nothing to answer.")
    return Dispute.objects.update_or_create(flag_id=flag_id, defaults={"text": text, "at": timezone.now()})[0]


def mail_advice(venue: Venue, progress: Progress = silent) -> int:
    """Tell writers of their reviews that have advice, once a review, while the paper is undecided."""
    if not is_shown(venue):
        return 0
    refresh_flags(venue, checks=[READER])
    open_flags = _flags(venue).filter(state__in=[Flag.State.OPEN, Flag.State.CONFIRMED])
    due = venue.reviews.filter(
        pk__in=open_flags.values("review"),
        advice_mail=None,
        paper__decision="",
        reviewer__in=rules.willing_members(venue).exclude(email=""),
    )
    pks, sent = list(due.order_by("pk").values_list("pk", flat=True)), 0
    for done, some in enumerate(chunks(pks, 200)):
        progress("Writing mail", 200 * done, len(pks))
        reviews = list(Review.objects.filter(pk__in=some).select_related("paper", "text", "reviewer__venue"))
        advice = advice_on(venue, reviews)
        sent += sum(_mail_once(review, advice[review.pk]) for review in reviews if review.pk in advice)
    return sent


@transaction.atomic
def _mail_once(review: Review, advice: list[Advice]) -> bool:
    writer = review.reviewer
    if writer is None or writer.relations.filter(paper=review.paper, kind__in=Relation.CONFLICTING).exists():
        return False
    if not AdviceMail.objects.get_or_create(review=review)[1]:
        return False
    mail.write_to(
        writer,
        f"{writer.venue.name}: a second look at your review of paper {review.paper.external_id}",
        "advice",
        "own_reviews:page",
        {"review": review, "headings": list(dict.fromkeys(each.remark.heading for each in advice))},
        "Advice on a review",
        f"advice {review.pk}",
        review.paper,
    )
    return True
