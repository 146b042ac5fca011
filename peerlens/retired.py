"""Released names that Peerlens itself no longer uses. `moved.table` leads their old paths here."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.db.models import Prefetch, Q, QuerySet

from crowd.peers.mail import write_to
from inference.models.attention import Flag
from inference.models.runs import Run
from inference.staleness import stale_reason
from jobs.errors import UserError
from venues.access import Viewer
from venues.models import Mail, Member, Review
from venues.outbox.sending import send_due_mail

BEFORE_GRADES = ("p_agrees", "entropy")
MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
]
WESTERN = ["cp1252", "mac_roman", "cp850"]
USUAL = set("àáâãäåæçèéêëìíîïñòóôõöøùúûüßÀÄÅÇÉÖØÜ‘’“”–—…•°±×µ§€£«»\xa0")
ODD_IN_A_WORD = re.compile(r"(?<=[a-z])[À-ÖØ-Þ•‘“…](?=[a-z])|(?<=[a-z])[À-ÖØ-Þ]")
ANONYMOUS = re.compile(r".+/[A-Za-z_]+\d+/(AnonReviewer\d+|[A-Za-z_]*Reviewer_\w+|Area_Chair_?\w+)")
COMMITTEE = re.compile(r".+/[A-Za-z_]+(\d+)/(Area_Chairs|Reviewers)")
STOCK_KEYWORDS = {"ovemer": "Overall merit", "revexp": "Reviewer expertise", "revcon": "Reviewer confidence"}
STOCK_NAMES = STOCK_KEYWORDS | {
    "papsum": "Paper summary",
    "comaut": "Comments for authors",
    "compc": "Comments for PC",
}
FIRST_PAPER, ALIGNMENTS = 200, {"start": "left", "middle": "center", "end": "right"}
SENTENCE_END = re.compile(r"[.!?。！？\n]")


def why_outdated(evaluation: Run) -> str:
    return stale_reason(evaluation)


def visible(viewer: Viewer, review: str) -> Q:
    return viewer.grade_filter(review)


@contextmanager
def mail_server() -> Iterator[BaseEmailBackend]:
    try:
        with get_connection() as server:
            yield server
    except OSError as error:
        raise UserError(f"The mail server did not take the messages ({type(error).__name__}).") from error


def deliver(message: EmailMessage) -> None:
    with mail_server() as server:
        server.send_messages([message])


def send(
    server: BaseEmailBackend, member: Member, subject: str, template: str, route: str, context: dict[str, Any]
) -> bool:
    mail = write_to(member, subject, template, route, context, "A message about grading", "")
    send_due_mail()
    return not Mail.objects.filter(pk=mail.pk, state=Mail.State.FAILED).exists()


def with_subjects(flags: QuerySet[Flag]) -> QuerySet[Flag]:
    scores = Prefetch("paper__reviews", Review.objects.filter(removed=False).order_by("pk"))
    return flags.prefetch_related("review", "paper", scores)
