"""The mail that tells an area chair what there is to do on their papers. It quotes no review."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from desk.attention.items import Item, State
from desk.attention.rows import Row, rows_of
from desk.attention.typed import typed_text
from desk.attention.work_filter import WorkFilter
from desk.models import DigestSettings, LastDigest
from inference.flags.refreshing import refresh_flags
from inference.models.attention import Flag
from inference.ranking.paper_filter import area_chairs
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues import audit
from venues.access import Viewer
from venues.mail import absolute_url, compose
from venues.models import Member, Venue
from venues.outbox import SignIn, queue_mail
from venues.services import lock_venue

TEMPLATE = "area_chairs/digest_mail.txt"
LONGEST_INTRODUCTION = 2000
MOST_PAPERS = 20


@dataclass(frozen=True)
class Digest:
    member: Member
    subject: str
    context: dict[str, Any]
    keys: list[str]
    news: int  # items that the last digest did not hold

    @property
    def reason_not_to_send(self) -> str:
        if not self.member.email:
            return f"{self.member} has no email address."
        if not self.keys:
            return f"{self.member} has nothing to do."
        return "" if self.news else f"Nothing is new since {self.member}'s last digest."

    @property
    def body(self) -> str:
        """For a preview. The real link is made as the mail leaves."""
        context = self.context | {"link": "[a link that signs them in]"}
        return str(compose(self.member.email, self.subject, TEMPLATE, context).body)


def digest_settings(venue: Venue) -> DigestSettings:
    return DigestSettings.objects.filter(venue=venue).first() or DigestSettings(venue=venue)


@transaction.atomic
def change_settings(viewer: Viewer, *, daily: bool, introduction: str) -> DigestSettings:
    introduction = introduction.strip() and typed_text(introduction, "an introduction", LONGEST_INTRODUCTION)
    values = {"daily": daily, "introduction": introduction}
    settings, _ = DigestSettings.objects.update_or_create(values, venue=viewer.venue)
    detail = f"Set area chairs' digests to go {'daily' if daily else 'only when a chair sends them'}"
    audit.record(viewer, audit.Action.CHANGED_DATA, detail)
    return settings


def digest_for(viewer: Viewer, member: Member) -> Digest:
    """It holds only what both the viewer and the area chair may see."""
    chosen = WorkFilter(viewer.writing_for(member), area_chair=member.pk)
    told = set(LastDigest.objects.filter(member=member).values_list("told", flat=True).first() or ())
    new = {(item.paper, item.review) for item in chosen.items if not told.issuperset(_keys(item))}
    with_news = {paper for paper, _ in new}
    # The news must be among those that fit. Within that, the work list's order holds.
    fitting = set(sorted(chosen.papers, key=lambda paper: paper not in with_news)[:MOST_PAPERS])
    rows = rows_of(chosen.work, [paper for paper in chosen.papers if paper in fitting], chosen.items)
    count, venue, ranking = len(chosen.items), viewer.venue, chosen.work.ranking
    has_chances = any(entry.wanted and entry.moves_the_paper for row in rows for entry in row.entries)
    context = {
        "venue": venue,
        "member": member,
        "introduction": digest_settings(venue).introduction,
        "count": count,
        "news": len(new) if told else 0,
        "papers": [(row, _lines(row, new if told else set())) for row in rows],
        "more": len(chosen.papers) - len(rows),
        "waiting": chosen.count_states()[State.REQUESTED],
        "recommendations": absolute_url(reverse("meeting:recommendations", args=[venue.slug])),
        "has_chances": has_chances,
        "stale": has_chances and ranking and ranking.stale(),
    }
    subject = f"{venue.name}: {count:,} item{'s' * (count != 1)} to look at on your papers"
    return Digest(member, subject, context, [key for item in chosen.items for key in _keys(item)], len(new))


def send_digest(viewer: Viewer, member: Member) -> Digest:
    digest = digest_for(viewer, member)
    if reason := digest.reason_not_to_send or _queue(viewer, digest):
        raise UserError(f"{reason} Nothing was sent.")
    audit.record(viewer, audit.Action.CHANGED_DATA, f"Sent a digest to {member}")
    return digest


def send_digests(viewer: Viewer, progress: Progress = silent) -> int:
    """To every area chair who has news. Returns how many that was."""
    refresh_flags(viewer.venue, progress)
    members, sent = list(area_chairs(viewer).exclude(email="").order_by("pk")), 0
    for done, member in enumerate(members):
        progress("Writing the digests", done, len(members))
        digest = digest_for(viewer, member)
        sent += not (digest.reason_not_to_send or _queue(viewer, digest))
    if sent:
        audit.record(viewer, audit.Action.CHANGED_DATA, "Sent digests to the area chairs who had news")
    return sent


@transaction.atomic
def _queue(viewer: Viewer, digest: Digest) -> str:
    """Returns why it was not queued, if it was not."""
    lock_venue(viewer.venue)
    last, _ = LastDigest.objects.get_or_create(member=digest.member)
    if set(last.told).issuperset(digest.keys):
        return "The same digest has just been sent."
    last.told, last.at = digest.keys, timezone.now()
    last.save()
    # No Reply-To: a reply would quote the sign-in link to a chair.
    queue_mail(
        digest.member,
        digest.subject,
        TEMPLATE,
        digest.context,
        purpose="Area chair's digest",
        topic="digest",
        sign_in=SignIn(reverse("attention:report", args=[viewer.venue.slug])),
    )
    return ""


def _keys(item: Item) -> list[str]:
    """One for each thing about the item that would be news."""
    keys = [f"flag {flag.pk}" for flag in item.flags if flag.state == Flag.State.OPEN]
    return [*keys, f"{item.state} {item.request}"] if item.state != State.OPEN else keys


def _lines(row: Row, new: set[tuple[int, int | None]]) -> list[tuple[Any, bool]]:
    to_do = (entry for entry in row.entries if entry.wanted)
    return [(entry, (row.paper.pk, entry.review and entry.review.pk) in new) for entry in to_do]
