"""What people said in the conference system: reports, ratings, ethics concerns, and answers that are owed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from textwrap import shorten
from typing import NamedTuple

from django.db.models.functions import Coalesce
from django.utils import timezone

from inference.flags.announced_scores import Announcement, last_announcement
from inference.flags.findings import Finding, live_reviews
from inference.models.attention import Flag
from venues.discussion import FOR_AREA_CHAIRS, Rebuttals
from venues.models import HistoryEntry, Paper, Post, Venue
from venues.parsers.concerns import HOTCRP_RATINGS, is_poor
from venues.scale import Scale

What = HistoryEntry.What
QUOTE_LENGTH = 400
# A review may have been edited before Peerlens first saw it, and then only its own words tell.
AFTER_THE_REBUTTAL = re.compile(
    r"(after|post|following)[- ](reading )?(the )?(authors?['’]?s?['’]? )?(rebuttal|response|discussion)"
    r"|(thanks?( you| the authors)? for|I have read|I['’]ve read) (the|their|your)( \w+)? "
    r"(authors?['’]?s?['’]? )?(rebuttal|response|reply)",
    re.IGNORECASE,
)


def check_reports(venue: Venue) -> Iterator[Finding]:
    """One flag for each kind on a review or a paper, quoting the latest post."""
    posts = venue.posts.filter(raises_flag=True, paper__status=Paper.Status.ACTIVE).exclude(
        about__removed=True
    )
    shared = set(posts.filter(FOR_AREA_CHAIRS).values_list("pk", flat=True))
    found: dict[tuple[Flag.Kind, int, int | None], list[Post]] = defaultdict(list)
    for post in posts.select_related("by_writer_of").order_by("pk"):
        if post.kind == Post.Kind.REPORT:
            found[Flag.Kind.AUTHOR_REPORT, post.paper_id, post.about_id].append(post)
        else:  # a concern about the paper, and no fault of the review that raises it
            found[Flag.Kind.ETHICS, post.paper_id, None].append(post)
    for (kind, paper_id, review_id), all_posts in found.items():
        told = [post for post in all_posts if post.pk in shared] or all_posts
        if kind == Flag.Kind.ETHICS:
            writers = ", ".join(dict.fromkeys(post.writer[0].lower() + post.writer[1:] for post in told))
            reason = f"An ethics concern was raised by {writers}."
        else:
            subject = "this review" if review_id else "this paper's reviewing"
            reason = (
                f"The authors reported a problem with {subject}. That is their view, and changes no figure."
            )
        yield Finding(
            kind,
            paper_id,
            review_id,
            reason,
            1 - 1 / (1 + len(told)),
            shorten(told[-1].body, QUOTE_LENGTH, placeholder="…"),
            chairs_only=told[0].pk not in shared,
            evidence=" ".join(post.digest for post in all_posts),
        )


def check_ratings(venue: Venue) -> Iterator[Finding]:
    for paper_id, review_id, ratings in live_reviews(venue).values_list("paper_id", "pk", "ratings"):
        if not (poor := Counter(filter(is_poor, ratings))):
            continue
        said = ", ".join(
            HOTCRP_RATINGS.get(label, f"“{label}”") + f" ({n}×)" * (n > 1) for label, n in poor.items()
        )
        who = "Committee members in HotCRP" if poor.keys() <= HOTCRP_RATINGS.keys() else "An area chair"
        reason = f"{who} rated it: {said}."
        if good := ratings.count("good"):
            reason += f" {good} rated it good."
        yield Finding(
            Flag.Kind.POOR_RATING, paper_id, review_id, reason, poor.total() / len(ratings), evidence=said
        )


def check_answers(venue: Venue) -> Iterator[Finding]:
    """Reviews whose writers have neither posted nor edited since the authors answered them."""
    if not (rebuttals := Rebuttals(venue.posts.all())):
        return
    posts = venue.posts.exclude(by_writer_of=None).exclude(kind=Post.Kind.ETHICS)
    edits = venue.history.filter(what__in=[What.SCORE, What.CONFIDENCE, What.TEXT, What.REMARKS])
    acts = posts.values_list("by_writer_of", Coalesce("posted_at", "arrived_at"))
    last_act: dict[int | None, datetime] = {}
    for review_id, at in [*acts, *edits.values_list("review_id", "at")]:
        at = at or venue.created_at
        last_act[review_id] = max(at, last_act.get(review_id, at))
    for paper_id, review_id, text in (
        live_reviews(venue).values_list("paper_id", "pk", "text__body").iterator()
    ):
        asked = rebuttals.to(paper_id, review_id)
        if (
            asked
            and not (review_id in last_act and last_act[review_id] >= asked)
            and not AFTER_THE_REBUTTAL.search(text)
        ):
            day = f"{timezone.localtime(asked).day} {timezone.localtime(asked):%B}"
            reason = f"The authors answered on {day}. Its writer has not replied or edited it since."
            yield Finding(Flag.Kind.UNANSWERED, paper_id, review_id, reason, 0.5)


class Said(NamedTuple):
    announcement: Announcement
    seen_at: datetime | None  # None if it was there from the first import
    chairs_only: bool = False


def check_announced_scores(venue: Venue) -> Iterator[Finding]:
    latest = _latest_announcements(venue)
    changed = dict(venue.history.filter(what=What.SCORE).order_by("at").values_list("review_id", "at"))
    for paper_id, review_id, score in live_reviews(venue).values_list("paper_id", "pk", "score"):
        said = latest.get(review_id)
        if (
            said
            and score is not None
            and (reason := _not_entered(venue.scale, said, score, changed.get(review_id)))
        ):
            quote, severity = said.announcement.quote[:QUOTE_LENGTH], 0.9 if said.announcement.level else 0.4
            found = Finding(Flag.Kind.UNENTERED_SCORE, paper_id, review_id, reason, severity, quote)
            yield replace(found, chairs_only=said.chairs_only, evidence=quote)


def _latest_announcements(venue: Venue) -> dict[int, Said]:
    """By review, from its text or from its writer's posts."""
    latest = {}
    edited = set(venue.history.filter(what=What.TEXT).values_list("review_id", flat=True))
    for review_id, text in live_reviews(venue).values_list("pk", "text__body").iterator():
        if found := last_announcement(text):
            latest[review_id] = Said(
                found, _edited_in(venue, review_id, found) if review_id in edited else None
            )
    posts = venue.posts.exclude(by_writer_of=None).order_by("posted_at", "pk")
    shared = set(posts.filter(FOR_AREA_CHAIRS).values_list("pk", flat=True))
    for pk, review_id, body, at in posts.values_list("pk", "by_writer_of", "body", "arrived_at").iterator():
        earlier = latest[review_id].seen_at if review_id in latest else None
        if (found := last_announcement(body)) and (earlier is None or (at and at >= earlier)):
            latest[review_id] = Said(found, at, pk not in shared)
    return latest


def _edited_in(venue: Venue, review_id: int, found: Announcement) -> datetime | None:
    """When an edit brought these words into the review."""
    edits = venue.history.filter(review_id=review_id, what=What.TEXT).order_by("-at")
    without = (
        at for at, old in edits.values_list("at", "text_before__body") if found.quote not in (old or "")
    )
    return next(without, None)


def _not_entered(scale: Scale, said: Said, score: float, changed_at: datetime | None) -> str:
    _, direction, level = said.announcement
    named = next((each for each in scale.levels if each.label == level), None)
    if named is None:
        # With no level named, only a score that has stood still since before the words shows anything.
        if level or not direction or said.seen_at is None or changed_at:
            return ""
        way = "a higher" if direction > 0 else "a lower"
        return f"Its writer announced {way} score, but the score entered is still {scale.label(score)}."
    thought_again = changed_at and (said.seen_at is None or changed_at > said.seen_at)
    if named.value == score or thought_again:
        return ""
    return f"Its writer announced a score of {named.label}, but the score entered is {scale.label(score)}."
