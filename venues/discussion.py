"""A paper's discussion, as a viewer may see it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet

from venues.access import Viewer
from venues.models import Abstract, Paper, Post, Review
from venues.parsers.records import Readers

# Peerlens shows papers only to chairs and area chairs, so this is all that it has to enforce.
FOR_AREA_CHAIRS = Q(readers__contains=Readers.AREA_CHAIRS) | Q(readers=Readers.EVERYONE)


@dataclass(frozen=True)
class Thread:
    review: Review | None  # None for what was said of the paper as a whole
    posts: list[Post]


def visible_posts(viewer: Viewer) -> QuerySet[Post]:
    """What authors report of the viewer's own review is hidden, as its grades and ratings are."""
    posts = Post.objects.filter(viewer.paper_filter("paper_id"), venue=viewer.venue)
    posts = posts.exclude(kind=Post.Kind.REPORT, about__in=viewer.own_review_ids)
    return posts if viewer.is_chair else posts.filter(FOR_AREA_CHAIRS)


def posts_on(viewer: Viewer, paper: Paper) -> list[Post]:
    """Oldest first."""
    posts = visible_posts(viewer).filter(paper=paper).select_related("about", "by_writer_of")
    return sorted(
        posts, key=lambda post: (post.posted_at or post.arrived_at or viewer.venue.created_at, post.pk)
    )


def threads_of(viewer: Viewer, paper: Paper) -> list[Thread]:
    threads: dict[Review | None, list[Post]] = defaultdict(list)
    for post in sorted(posts_on(viewer, paper), key=lambda post: post.kind != Post.Kind.META_REVIEW):
        threads[post.about].append(post)
    return [Thread(review, threads[review]) for review in sorted(threads, key=lambda r: r.pk if r else 0)]


def abstract_of(paper: Paper) -> str:
    return Abstract.objects.filter(paper=paper).values_list("text", flat=True).first() or ""


def readers_in_words(readers: str) -> str:
    named = readers.split()
    if Readers.UNSTATED in named:
        return "The export does not say who sees it"
    if Readers.EVERYONE in named:
        return "Public"
    groups = [*(each.replace("_", " ") for each in named), "chairs"]
    return f"Seen by {', '.join(groups[:-1])} and chairs" if named else "Seen by chairs only"


class Rebuttals:
    """When the authors first answered each review, in its own thread or for the paper as a whole."""

    def __init__(self, posts: QuerySet[Post]) -> None:
        self._first: dict[tuple[int, int | None], datetime] = {}
        rows = posts.filter(kind=Post.Kind.REBUTTAL).values_list(
            "paper_id", "about_id", "posted_at", "arrived_at", "venue__created_at"
        )
        for paper, review, posted_at, arrived_at, created_at in rows:
            at = posted_at or arrived_at or created_at
            self._first[paper, review] = min(at, self._first.get((paper, review), at))

    def __bool__(self) -> bool:
        return bool(self._first)

    def to(self, paper_id: int, review_id: int) -> datetime | None:
        times = (self._first.get((paper_id, key)) for key in (review_id, None))
        return min(filter(None, times), default=None)
