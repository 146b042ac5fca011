"""OpenReview's other replies: meta-reviews, rebuttals, comments, ethics reviews and reports."""

import re
from collections import Counter, defaultdict
from datetime import datetime

from venues.parsers import concerns
from venues.parsers.bundle import Bundle
from venues.parsers.cells import moment
from venues.parsers.containers.objects import Object, as_cell, as_list, as_object, dig
from venues.parsers.formats.openreview_form import Form, unwrap
from venues.parsers.records import PostRecord, RatingRecord, Readers

SOURCE = "openreview"
ROLES = {"author": "author", "reviewer": "reviewer", "area_chair": "area_chair", "senior": "area_chair"}
READERS = {"author": Readers.AUTHORS, "reviewer": Readers.REVIEWERS, "area_chair": Readers.AREA_CHAIRS}
REPORT = re.compile(r"issue|report|complaint|rating$", re.IGNORECASE)
# Where ARR's area chairs name reviews by the last four characters of their signatures.
NAMES_POOR_REVIEWS = {"poor_reviews": "a poor review", "reviews_to_remove": "a poor review, to be removed"}


class Posts:
    def __init__(self, bundle: Bundle, form: Form) -> None:
        self.bundle, self.form = bundle, form
        self._signatures: dict[str, dict[str, str]] = defaultdict(dict)  # by forum, each review's
        self._named: list[tuple[RatingRecord, str]] = []
        self._others: Counter[str] = Counter()  # by invitation, the notes that are kept as comments

    def note_review(self, forum: str, key: str, signature: str) -> None:
        self._signatures[forum][key] = signature

    def is_by_authors(self, signature: str) -> bool:
        return self._role(signature) == "author"

    def add(self, note: Object, key: str, forum: str, kinds: list[str], where: str) -> None:
        signature = as_cell(next(iter(as_list(note.get("signatures"))), ""), where)
        readers, role = self._readers(note.get("readers")), self._role(signature)
        role = role or ("public" if "public" in " ".join(kinds).lower() else "")
        content = as_object(note["content"])
        answers = {name: as_cell(unwrap(value), where) for name, value in content.items()}
        kind = self._kind(kinds, role)
        if kind == "comment":
            self._others[kinds[0][:60] if kinds else "without an invitation"] += 1
        # A field may have fewer readers than its note.
        parts: dict[str, dict[str, str]] = defaultdict(dict)
        for name, answer in answers.items():
            own = dig(content, name, "readers")
            parts[readers if own is None else self._readers(own)][name] = answer
        for seen_by, fields in parts.items():
            record = PostRecord(
                where,
                forum,
                key if seen_by == readers else f"{key}#{seen_by}",
                kind,
                seen_by,
                role,
                writer=signature,
                reply_to=as_cell(note.get("replyto"), where),
                posted_at=_posted_at(note),
                raises_flag=_raises_flag(kind, kinds, fields),
                source=SOURCE,
            )
            self.bundle.add_post(record, fields)
        for name, label in NAMES_POOR_REVIEWS.items():
            if kind == "meta_review" and answers.get(name):
                self._named.append(
                    (RatingRecord(where, forum, f"In the meta-review: {label}"), answers[name])
                )

    def finish(self, file: str) -> None:
        self.bundle.lists_posts.add(SOURCE)
        if self._others:
            kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(self._others.items())[:12])
            self.bundle.note(f"{file}: these notes are not reviews, and join the discussion: {kinds}.")
        for rating, names in self._named:
            for key, signature in self._signatures[rating.paper].items():
                if signature.rpartition("_")[2] in re.findall(r"[^\W_]+", names):
                    self.bundle.ratings.append(rating._replace(review=key))

    def _kind(self, kinds: list[str], role: str) -> str:
        name = kinds[0] if kinds else ""
        if self.form.meta_review_name in kinds:
            return "meta_review"
        if "ethic" in name.lower() and "comment" not in name.lower():
            return "ethics"
        if name.endswith("Issue_Report") or (role == "author" and REPORT.search(name)):
            return "report"
        return "rebuttal" if role == "author" and "rebuttal" in name.lower() else "comment"

    def _role(self, signature: str) -> str:
        if group := self.form.committee.group(signature):
            return ROLES[group.role]
        return "chair" if signature.endswith(("/Program_Chairs", "/Editors_In_Chief")) else ""

    def _readers(self, groups: object) -> str:
        names = [name for name in as_list(groups) if isinstance(name, str)]
        if not names:
            return Readers.NOT_SAID
        if "everyone" in names:
            return Readers.EVERYONE
        committee, roles = self.form.committee, set()
        for name in (each.removesuffix("/Submitted") for each in names):
            group = committee.group(name)
            roles.add(group.role if group else committee.roles.get(name.rpartition("/")[2]))
        return " ".join(word for role, word in READERS.items() if role in roles)


def _posted_at(note: Object) -> datetime | None:
    milliseconds = note.get("tcdate") or note.get("cdate")
    return moment(milliseconds / 1000) if isinstance(milliseconds, int | float) else None


def _raises_flag(kind: str, kinds: list[str], fields: dict[str, str]) -> bool:
    if kind == "report":  # authors may rate a review well, too
        rated = (f"{name.replace('_', ' ')}: {text}" for name, text in fields.items())
        return not kinds[0].endswith("Rating") or any(map(concerns.is_poor, rated))
    verdict = {name: text for name, text in fields.items() if kind == "ethics" and name == "recommendation"}
    return concerns.raises_concern(verdict or concerns.ethics_answers(fields))
