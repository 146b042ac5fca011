"""Matches the abstracts and posts in the files to the stored ones. Both are the source's alone to change."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from venues.bulk import chunks, insert_rows, update_rows
from venues.imports.changes import Change
from venues.imports.reviews import ReviewPlan
from venues.models import Abstract, Paper, Part, Post, Relation, Text, Venue
from venues.parsers import concerns, metareviews
from venues.parsers.records import PostRecord, Readers
from venues.parsers.review_form import compose

ETHICS_FIELDS = "review fields"  # as a post's source
COLUMNS = (
    "source", "kind", "role", "readers", "raises_flag", "posted_at", "digest",
    "by_writer_of", "about", "body",
)  # fmt: skip
DEEPEST_THREAD = 200


class Resolved(NamedTuple):
    """A post with its writer and its thread worked out. Reviews go by their keys."""

    record: PostRecord
    kind: str
    role: str
    by_writer_of: str
    about: str

    @property
    def digest(self) -> str:
        record = self.record
        return Text.digest_of(repr((*self[1:], record.readers, record.raises_flag, record.digest)))


class DiscussionPlan:
    def __init__(
        self,
        venue: Venue,
        papers: dict[str, Paper],
        reviews: ReviewPlan,
        left_alone: Collection[str],
        *,
        keep_missing: bool,
    ) -> None:
        self.venue, self.papers, self.reviews = venue, papers, reviews
        self.bundle, self.people = reviews.bundle, reviews.people
        self.changes: list[Change] = []
        self.changed_parts: set[Part] = set()
        self._open = {key for key, paper in papers.items() if key not in left_alone or paper.pk is None}
        self._abstracts: dict[str, int | None] = {}  # those to write, each with its row
        self._posts: list[tuple[Resolved, int | None]] = []
        self._gone: list[int] = []
        self._compare_abstracts()
        self._compare_posts(keep_missing)

    @property
    def writes(self) -> bool:
        return bool(self._abstracts or self._posts or self._gone)

    def _compare_abstracts(self) -> None:
        given = {key: r.abstract for key, r in self.bundle.papers.items() if r.abstract and key in self._open}
        self._abstracts = dict.fromkeys(given)
        stored = (
            Abstract.objects.filter(paper__venue_id=self.venue.pk or 0) if given else Abstract.objects.none()
        )
        for pk, key, text in stored.values_list("pk", "paper__external_id", "text").iterator():
            if given.get(key) == text:
                del self._abstracts[key]
            elif key in given:
                self._abstracts[key] = pk
        for key, row in self._abstracts.items():
            self.changed_parts.add(Part.TEXTS)
            if self.papers[key].pk:
                self.changes.append(Change("abstract", "changed" if row else "added", key, key))

    def _compare_posts(self, keep_missing: bool) -> None:
        rows: Any = Post.objects.filter(venue_id=self.venue.pk or 0).values_list(
            "paper__external_id", "external_id", "pk", "digest", "source", "kind"
        )
        stored = {(paper, key): rest for paper, key, *rest in rows.iterator()}
        with_form = {
            _whole(*key) for key, (_, _, source, _) in stored.items() if source == metareviews.HOTCRP
        }
        replaced = set()
        for post in self._resolved():
            paper, key = post.record.paper, post.record.key
            if post.record.source == metareviews.HOTCRP_WITHOUT_FORM and _whole(paper, key) in with_form:
                continue
            replaced.add(_whole(paper, key))
            pk, digest, *_ = stored.pop((paper, key), (None, None))
            if digest != post.digest:
                self._posts.append((post, pk))
                self._list("changed" if pk else "added", paper, post.kind)
        # A post has gone only if these files would have had it: they hold that paper's reviews or posts.
        covered = self._open & {
            *(review.paper for review in self.bundle.reviews),
            *(post.paper for post in self.bundle.posts),
        }
        listed = self.bundle.lists_posts & {
            post.source for post in self.bundle.posts
        }  # an empty list removes none
        reviewed = {review.key for review in self.bundle.reviews if review.paper in self._open}
        for (paper, key), (pk, _, source, kind) in stored.items():
            if source == ETHICS_FIELDS:
                gone = self._has_ethics_fields and key.removeprefix("ethics ") in reviewed
            else:
                gone = source in listed and paper in covered and not keep_missing
            if gone or _whole(paper, key) in replaced:
                self._gone.append(pk)
                self._list("removed", paper, kind)

    def _list(self, action: str, paper: str, kind: str) -> None:
        self.changed_parts.add(Part.DISCUSSION)
        self.changes.append(Change("post", action, f"paper {paper}", paper, Post.Kind(kind).label.lower()))

    @property
    def _has_ethics_fields(self) -> bool:
        return any(map(concerns.is_ethics_field, self.bundle.fields))

    def _resolved(self) -> Iterator[Resolved]:
        records = {(post.paper, post.key): post for post in self.bundle.posts}
        written = {(s.paper, id(s.reviewer)): key for key, s in self.reviews.after.items() if s.reviewer}
        roles = self._roles() if records else {}
        for record in records.values():
            if record.paper not in self.papers:
                self.bundle.skip(record.where, "belongs to a paper that is not in the venue", record.paper)
            elif record.paper in self._open:
                writer = self.people.known_as(self.bundle.person_aliases.get(record.writer, record.writer))
                review = (
                    written.get((record.paper, id(writer)), "") if record.role in ("", "reviewer") else ""
                )
                role = (
                    "reviewer"
                    if review
                    else record.role or roles.get((record.paper, id(writer)), "committee")
                )
                # Whatever authors say to their reviewers answers them, though the form may call it a comment.
                answers = (
                    record.kind == "comment" and role == "author" and Readers.reach_reviewers(record.readers)
                )
                yield Resolved(
                    record, "rebuttal" if answers else record.kind, role, review, self._head(record, records)
                )
        yield from self._ethics_concerns()

    def _roles(self) -> dict[tuple[str, int], str]:
        """What people are to papers, for posts that they signed with their own names."""
        wanted = (Relation.Kind.AREA_CHAIR, Relation.Kind.AUTHOR)
        stored = Relation.objects.filter(paper__venue_id=self.venue.pk or 0, kind__in=wanted)
        roles = {
            (paper, id(self.people.after(self.people.as_stored(member)))): kind
            for paper, member, kind in stored.order_by("kind").values_list(
                "paper__external_id", "member", "kind"
            )
        }
        given = sorted((each for each in self.bundle.relations if each.kind in wanted), key=lambda r: r.kind)
        return roles | {(paper, id(self.people.members[person])): kind for paper, person, kind in given}

    def _head(self, record: PostRecord, records: dict[tuple[str, str], PostRecord]) -> str:
        """The review under which the post stands, if any."""
        key = record.reply_to
        for _ in range(DEEPEST_THREAD):
            if (review := self.reviews.after.get(key)) and review.paper == record.paper:
                return key
            if (parent := records.get((record.paper, key))) is None:
                break
            key = parent.reply_to
        return ""

    def _ethics_concerns(self) -> Iterator[Resolved]:
        """A review's ethics fields, where they raise a concern. They stay as hidden as they are in it."""
        for review in self.bundle.reviews if self._has_ethics_fields else ():
            answers = concerns.ethics_answers(self.bundle.answers(review))
            if (
                review.paper in self._open
                and review.key in self.reviews.after
                and concerns.raises_concern(answers)
            ):
                shown = answers.keys() <= set(self.reviews.form.shown)
                record = PostRecord(
                    review.where, review.paper, f"ethics {review.key}", "ethics", Readers.NOT_SAID * shown,
                    raises_flag=True, source=ETHICS_FIELDS,
                )  # fmt: skip
                self.bundle.store_post(record, answers)
                yield Resolved(record, "ethics", "reviewer", review.key, review.key)

    def write(self, arrived_at: datetime | None) -> None:
        """Call once the papers and reviews are stored."""
        texts = {key: self.bundle.papers[key].abstract for key in self._abstracts}
        update_rows(Abstract, ["text"], ([texts[key], pk] for key, pk in self._abstracts.items() if pk))
        new = ([self.papers[key].pk, texts[key]] for key, pk in self._abstracts.items() if not pk)
        insert_rows(Abstract, ["paper", "text"], new)
        for some in chunks(self._gone):
            Post.objects.filter(pk__in=some).delete()
        if not self._posts:
            return
        reviews = dict(self.venue.reviews.values_list("external_id", "pk"))

        def row(post: Resolved) -> list[object]:
            record = post.record
            said = [record.source, post.kind, post.role, record.readers, record.raises_flag, record.posted_at]
            return [
                *said,
                post.digest,
                reviews.get(post.by_writer_of),
                reviews.get(post.about),
                self._body(post),
            ]

        update_rows(Post, COLUMNS, ([*row(post), pk] for post, pk in self._posts if pk))
        added = (
            [self.venue.pk, self.papers[post.record.paper].pk, post.record.key, arrived_at, *row(post)]
            for post, pk in self._posts
            if not pk
        )
        insert_rows(Post, ("venue", "paper", "external_id", "arrived_at", *COLUMNS), added)

    def _body(self, post: Resolved) -> str:
        answers = self.bundle.answers(post.record)
        title = answers.pop("title", "")
        # A bare "Yes" needs its question.
        headed = post.kind in ("ethics", "report") and post.kind not in answers
        body = compose(answers, list(answers), always_headed=headed)
        return f"{title}\n\n{body}".strip()


def _whole(paper: str, key: str) -> tuple[str, str]:
    """The post of which this is the part for some of its readers."""
    return paper, key.partition("#")[0]
