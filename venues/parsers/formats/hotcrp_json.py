"""HotCRP's JSON: the download for reviewqualitycollector.org, the papers download, and the API's replies."""

import html
import re
from functools import cached_property

from venues.parsers import cells, metareviews, records
from venues.parsers.bundle import Bundle
from venues.parsers.containers.objects import Object, as_cell, as_list, as_object, top_level
from venues.parsers.containers.text import Text
from venues.parsers.fields import SCORE_NAMES
from venues.parsers.formats import hotcrp_comments
from venues.parsers.formats.hotcrp import SEARCH_ALL
from venues.parsers.records import PaperRecord, PersonRecord, ReviewRecord
from venues.parsers.scores import Score, parse_score

METAREVIEW = 5
SEEN_BY_AUTHORS = {"au", "audec"}
SUBMITTED = {"complete", "submitted", None}
# Other JSON may have a `pid` too.
OWN_KEYS = {"object", "error", "rtype", "ordinal", "pc_conflicts", "submitted", "submitted_at", "cid"}
STATUS_MEANINGS = {"accept": "accept", "accepted": "accept", "reject": "reject", "rejected": "reject"}
STATUS_MEANINGS |= {"desk_reject": "desk_rejected"}
STATUS_LABELS = {"withdrawn": "Withdrawn", "desk_reject": "Desk-rejected"}


class Reader:
    name = "HotCRP JSON"

    def __init__(self, text: Text, bundle: Bundle) -> None:
        self.text, self.bundle = text, bundle
        self.statuses: set[str] = set()

    @cached_property
    def form(self) -> dict[str, str]:
        """The name of each field by its key in a review."""
        names = {}
        for uid, about in as_object(top_level(self.text, "reviewform")).items():
            about = as_object(about)
            field = self.bundle.field(as_cell(about.get("name"), self.text.name) or uid)
            field.aliases.add(uid)
            field.private = as_cell(about.get("visibility"), self.text.name) not in SEEN_BY_AUTHORS
            field.for_authors, field.is_keyword = not field.private, False
            field.levels = _levels(about, self.text.name)
            names[uid] = field.name
        self.bundle.has_hotcrp_form |= bool(names)
        return names

    def take(self, item: Object, path: list[str]) -> bool:
        if "pid" not in item:
            return self._take_other(item, path)
        is_a_row = any(cells.squash(key) in SCORE_NAMES for key in item if key.islower())
        if is_a_row or not (OWN_KEYS & item.keys() or self.form):
            return False
        paper = cells.identifier(as_cell(item["pid"], self.text.name), self.text.name)
        where = f"{self.text.name}, paper {paper}"
        if not paper or not isinstance(item["pid"], int | float | str):
            self.bundle.skip(self.text.name, "an entry has no paper number")
        elif item.get("object") == "comment" or "cid" in item:
            hotcrp_comments.add_comment(self.bundle, paper, item, where)
        elif item.get("object") == "review" or "rid" in item:
            self._review(
                item, paper, f"{where}, review {as_cell(item.get('ordinal') or item.get('rid'), where)[:40]}"
            )
        elif "error" in item:
            self.bundle.skip(where, "HotCRP did not let the person who downloaded it see this paper", paper)
            self.bundle.withheld.add(paper)
        elif item.get("status") == "draft":
            self.bundle.skip(where, "was never submitted", paper)
        else:
            self._paper(item, paper, where)
        return True

    def _take_other(self, item: Object, path: list[str]) -> bool:
        """The API's committee, and the frames of its replies, whose lists may be empty."""
        if path == ["", "pc", ""] and "email" in item:
            name = as_cell(item.get("name"), self.text.name) or _name(item, self.text.name)
            role = "chair" if "chair" in re.findall(r"\w+", str(item.get("roles"))) else "reviewer"
            self._person(item["email"], name, role, self.text.name)
            return True
        if path != [""] or item.get("ok") is not True:
            return False
        if isinstance(item.get("comments"), list):
            self.bundle.lists_posts.add(hotcrp_comments.SOURCE)
        return any(isinstance(item.get(key), list) for key in ("comments", "pc"))

    def finish(self) -> None:
        if self.statuses and self.statuses.isdisjoint({*STATUS_LABELS, "draft"}):
            self.bundle.note(SEARCH_ALL)
        if self.statuses and self.form:
            self.bundle.lists_posts |= {metareviews.HOTCRP, metareviews.HOTCRP_WITHOUT_FORM}
        if self.statuses and not self.bundle.reviews:
            self.bundle.note(
                f"{self.text.name} has no reviews. They are in HotCRP's download "
                '"JSON for reviewqualitycollector.org".'
            )

    def _paper(self, item: Object, paper: str, where: str) -> None:
        status = as_cell(item.get("status"), where)
        self.statuses.add(status)
        label = "" if status == "withdrawn" else as_cell(item.get("decision"), where)
        label = label or STATUS_LABELS.get(status, "")
        if meaning := STATUS_MEANINGS.get(status):
            label = label or status
            self.bundle.decision_meanings[label] = meaning
        title, active = as_cell(item.get("title"), where), status == "submitted"
        abstract = as_cell(item.get("abstract"), where)
        self.bundle.add_paper(
            PaperRecord(paper, title, decision=label, active=active, abstract=abstract), where
        )
        self.bundle.lists_all_papers = True
        for address, kinds in as_object(item.get("pc_conflicts")).items():
            if kinds and kinds != "none":
                kind = "author" if "author" in str(kinds).split() else "conflict"
                self.bundle.relate(paper, self._person(address, "", "reviewer", where), kind)
        for author in map(as_object, as_list(item.get("authors")) + as_list(item.get("contacts"))):
            name = _name(author, where)
            self.bundle.relate(paper, self._person(author.get("email"), name, "", where), "author")

    def _review(self, item: Object, paper: str, where: str) -> None:
        meta = as_cell(item.get("rtype"), where) in (str(METAREVIEW), "meta")
        name = html.unescape(re.sub(r"<[^<>]*>", "", as_cell(item.get("reviewer"), where)))
        reviewer = self._person(item.get("reviewer_email"), name, "area_chair" if meta else "reviewer", where)
        ordinal = as_cell(item.get("ordinal"), where)
        key = cells.identifier(paper + (ordinal or f"r{as_cell(item.get('rid'), where)}"), where)
        self.bundle.tells_metareviews = True
        self.bundle.metareviews |= {(paper, name): meta for name in (reviewer, ordinal and key) if name}
        is_submitted = not item.get("draft") and (as_cell(item.get("status"), where) or None) in SUBMITTED
        if meta:
            self.bundle.relate(paper, reviewer, "area_chair")
            self.bundle.skip(where, records.METAREVIEW, paper)
            if is_submitted:
                record = ReviewRecord(where, paper, key)
                self.bundle.set_aside(record, self._answers(item, where))
                self.bundle.metareview_records.append(record)
        elif item.get("status") in ("approved", "delivered") or (item.get("subreview") and not ordinal):
            self.bundle.skip(where, "is a subreview, which counts only through its requester's review", paper)
        elif not is_submitted:
            self.bundle.relate(paper, reviewer, "assigned")
            self.bundle.skip(where, "has not been submitted", paper)
        else:
            ratings = [as_cell(flag, where) for flag in as_list(item.get("ratings")) if flag != "none"]
            record = ReviewRecord(where, paper, key, reviewer, ratings=ratings)
            record.source_id = cells.identifier(as_cell(item.get("rid"), where), where)
            self.bundle.add_review(record, self._answers(item, where))

    def _answers(self, review: Object, where: str) -> dict[str, str]:
        names = self.form or self._keywords(review)
        return {name: as_cell(review.get(uid), where) for uid, name in names.items()}

    def _keywords(self, review: Object) -> dict[str, str]:
        """Without the form, fields are the keys that start with a capital."""
        keywords = {key: key for key in review if key[:1].isupper()}
        for keyword in keywords.keys() - self.bundle.fields.keys():
            self.bundle.hotcrp_field(keyword, is_keyword=True)
        return keywords

    def _person(self, address: object, name: str, role: str, where: str) -> str:
        if not isinstance(address, str) or "@" not in address:
            return ""
        record = PersonRecord("", cells.email(address.strip(), where), " ".join(name.split()), role)
        return self.bundle.add_person(record, where)


def _name(person: Object, where: str) -> str:
    return " ".join(as_cell(person.get(key), where) for key in ("given_name", "first", "family_name", "last"))


def _levels(about: Object, where: str) -> list[Score]:
    labels = [as_cell(label, where) for label in as_list(about.get("values"))]
    start = as_cell(about.get("start"), where)
    if about.get("symbols"):
        symbols = [as_cell(symbol, where) for symbol in as_list(about["symbols"])]
    elif len(start) == 1 and start.isalpha():  # letters run backwards: the last label has the first letter
        symbols = [chr(ord(start) + place) for place in reversed(range(len(labels)))]
    else:
        symbols = [str(place + 1) for place in range(len(labels))]
    try:
        levels = [parse_score(f"{symbol}: {label}") for symbol, label in zip(symbols, labels, strict=True)]
    except ValueError:
        return []
    return [level for level in levels if level]
