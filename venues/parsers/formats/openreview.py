"""OpenReview's notes, of API v1 or v2, with the groups, edges and form that a chair can add.

There is no standard file, so each object is judged by its own shape, wherever it is nested.
"""

import re
from typing import Any, TypeGuard

from venues.parsers import cells, fields
from venues.parsers.bundle import Bundle
from venues.parsers.containers.objects import Object, as_cell, as_list, as_object, dig, top_level
from venues.parsers.containers.text import Text
from venues.parsers.formats.openreview_committee import OF_A_PAPER, Committee
from venues.parsers.formats.openreview_form import Form, unwrap
from venues.parsers.formats.openreview_posts import Posts
from venues.parsers.records import PaperRecord, PersonRecord, RatingRecord, ReviewRecord
from venues.parsers.tables import Layout, Table

PAPER_NUMBER = re.compile(r"/(?:Submission|Paper|paper)(\d+)/")
# In the first venues, anyone could post under an invitation such as `-/paper4/public/review`.
NOT_OFFICIAL = re.compile(r"/-/(?:.*/)?(public|unofficial|open|anonymous|meta|ethics)/", re.IGNORECASE)
RELATIONS = {"reviewer": "assigned", "area_chair": "area_chair", "author": "author"}
USUAL_COMMITTEE = Committee({})
RANDOM_END = re.compile(r"_(?![A-Z][a-z]+s$)[A-Za-z0-9]{4}$")
# Authors may see these, but they are no part of what a reviewer has to say.
FORMALITY = re.compile(
    r"code.of.conduct|acknowledg|affirm|confirm|consent|agreement|certif|first.time|licen[cs]e", re.I
)
COPIES = {"revisions", "original", "overwriting", "edits"}
DECISIONS = {"Decision", "Acceptance_Decision", "acceptance"}
GONE = {"Withdrawn": "Withdrawn", "Desk_Rejected": "Desk Rejected"}


class Reader:
    name = "OpenReview notes"

    def __init__(self, text: Text, bundle: Bundle) -> None:
        self.text, self.bundle = text, bundle
        self.form = Form(bundle, text.name)
        # For each forum, the label from the weightiest source: withdrawal, decision, meta-review, venue id.
        self.labels: dict[str, tuple[int, float, str]] = {}
        self.posts = Posts(bundle, self.form)
        if '"venue_group"' in text.head or any(b'"venue_group"' in chunk for chunk in text.source.chunks()):
            self.form.read_venue(as_object(top_level(text, "venue_group")))

    def take(self, item: Object, path: list[str]) -> bool:
        if "forum" in item and "content" in item and isinstance(item.get("id"), str):
            if COPIES.isdisjoint(path):
                self._note(item)
        elif "members" in item and isinstance(item.get("id"), str) and "/" in item["id"]:
            self._group(item["id"], as_list(item["members"]))
        elif "head" in item and "tail" in item:
            self._edge(item)
        elif "/-/" in str(item.get("id")) and ("edit" in item or "reply" in item):
            self.form.read_invitation(item)
        elif item and len(path) <= 2 and all(map(_is_signature, item)):
            for group, members in item.items():
                self._group(group, as_list(members))
        else:
            return False
        return True

    def finish(self) -> None:
        for forum, (_, _, label) in self.labels.items():
            self.bundle.add_paper(PaperRecord(forum, decision=label), self.text.name)
        self.posts.finish(self.text.name)

    def _note(self, note: Object) -> None:
        where = f"{self.text.name}, note {as_cell(note['id'][:40], self.text.name)}"
        key = cells.identifier(cells.clean(note["id"], where), where)
        forum = cells.identifier(as_cell(note["forum"], where), where)
        invitations = [
            as_cell(each, where) for each in as_list(note.get("invitations") or note.get("invitation"))
        ]
        kinds = [_kind(invitation) for invitation in invitations]
        content = as_object(note["content"])
        if not key or not forum:
            self.bundle.skip(where, "belongs to no submission")
        elif key == forum:
            self._submission(note, forum, content, kinds, where)
        elif note.get("ddate"):
            self.bundle.skip(where, "was deleted", forum)
        else:
            if number := PAPER_NUMBER.search(" ".join(invitations)):
                self.bundle.paper_aliases.setdefault(forum, number[1])
            self._reply(note, key, forum, content, kinds, where)

    def _submission(self, note: Object, forum: str, content: Object, kinds: list[str], where: str) -> None:
        if note.get("ddate"):
            self.bundle.dropped_papers[forum] = "its submission was deleted"
            self.bundle.skip(where, "was deleted", forum)
            return
        if original := as_cell(note.get("original"), where):
            self.bundle.dropped_papers[original] = "belongs to the original of a blind submission"
        if number := cells.identifier(as_cell(note.get("number"), where), where):
            self.bundle.paper_aliases[forum] = number
        title, track, abstract = (
            as_cell(unwrap(content.get(name)), where) for name in ("title", "track", "abstract")
        )
        venue_id = as_cell(unwrap(content.get("venueid")), where)
        # A withdrawal can be undone, and its invitation then stays in the list.
        state = venue_id.rpartition("/")[2] if note.get("invitations") and venue_id else " ".join(kinds)
        state = self.form.states.get(venue_id, state)
        gone = next((label for word, label in GONE.items() if word in state), "")
        paper = PaperRecord(forum, title, track, active=not gone, source_id=forum, abstract=abstract)
        self.bundle.add_paper(paper, where)
        self.bundle.lists_all_papers = True
        if gone:
            self._label(forum, 3, note, gone)
        elif state == "Rejected_Submission":
            self._label(forum, 0, note, "Reject")
        elif venue_id and venue_id == note.get("domain"):
            self._label(forum, 0, note, "Accept")
        ids = as_list(
            unwrap(content.get("authorids")) or dig(note, "details", "original", "content", "authorids")
        )
        names = as_list(unwrap(content.get("authors")))
        authors = [(each.get("username"), each.get("fullname")) for each in names if isinstance(each, dict)]
        authors += zip(ids, names if len(names) == len(ids) else [""] * len(ids), strict=True)
        for author, name in authors:
            if _is_a_person(author):
                self.bundle.relate(forum, self._person(author, "", where, as_cell(name, where)), "author")

    def _reply(
        self, note: Object, key: str, forum: str, content: Object, kinds: list[str], where: str
    ) -> None:
        signature = as_cell(next(iter(as_list(note.get("signatures"))), ""), where)
        answers = {name: as_cell(unwrap(value), where) for name, value in content.items()}
        verdict = answers.get(self.form.decision_field) or answers.get("recommendation") or ""
        if self.form.review_names.intersection(kinds):
            self._note_readers(note, content)
            record = ReviewRecord(where, forum, key, self._person(signature, "reviewer", where))
            if _is_a_person(signature) or self._is_anonymous(signature):
                times = (note.get(name) for name in ("tcdate", "cdate", "tmdate"))
                record.posted_at = next((time for time in times if isinstance(time, int | float)), 0)
            self.bundle.add_paper(PaperRecord(forum, source_id=forum), where)
            self.bundle.add_review(record, answers)
            self.posts.note_review(forum, key, signature)
        elif (DECISIONS | {self.form.decision_name}).intersection(kinds):
            self._label(forum, 2, note, verdict)
        elif self.form.meta_review_name in kinds:
            if signature in self.bundle.person_aliases or signature.startswith("~"):
                self.bundle.relate(forum, self._person(signature, "area_chair", where), "area_chair")
            if "ICLR.cc/2019/" in signature:  # the one year in which the meta-review was the decision
                self._label(forum, 1, note, verdict)
            self.posts.add(note, key, forum, kinds, where)
        elif {"Rating", "Review_Rating"}.intersection(kinds) and not self.posts.is_by_authors(signature):
            label = "; ".join(
                f"{name.replace('_', ' ')}: {text[:200]}" for name, text in answers.items() if text
            )
            self.bundle.ratings.append(RatingRecord(where, forum, label, as_cell(note.get("replyto"), where)))
        else:
            self.posts.add(note, key, forum, kinds, where)

    def _note_readers(self, note: Object, content: Object) -> None:
        for name, value in content.items():
            field = self.bundle.field(name)
            if not _reach_authors(dig(value, "readers") or "everyone"):
                field.private = True
            # A field whose name warns of it stays hidden, in case its readers were set by mistake.
            elif _reach_authors(note.get("readers")) and not fields.is_private(name):
                field.for_authors = not FORMALITY.search(name)

    def _is_anonymous(self, key: str) -> bool:
        group = self.form.committee.group(key)
        return group.is_signature if group else _is_signature(key)

    def _label(self, forum: str, weight: int, note: Object, label: str) -> None:
        changed = note.get("tmdate")
        entry = (weight, changed if isinstance(changed, int | float) else 0, label)
        if label:
            self.labels[forum] = max(self.labels.get(forum, entry), entry)

    def _person(self, key: str, role: str, where: str, name: str = "") -> str:
        record = _person(key, role, where, name)
        record.anonymous = self._is_anonymous(key)
        return self.bundle.add_person(record, where)

    def _group(self, group: str, members: list[Any]) -> None:
        where = f"{self.text.name}, group {group[-60:]}"
        people = [as_cell(member, where) for member in members]
        found = self.form.committee.group(group)
        role = found.role if found and found.role in ("reviewer", "area_chair") else ""
        if self._is_anonymous(group):
            if people and people[0] and (role or not found):
                self.bundle.person_aliases[group] = self._person(people[0], role, where)
        elif found and found.role in RELATIONS:
            for member in people if role else filter(_is_a_person, people):
                self.bundle.relate(found.paper, self._person(member, role, where), RELATIONS[found.role])

    def _edge(self, edge: Object) -> None:
        where = self.text.name
        invitation, head = as_cell(edge.get("invitation"), where), as_cell(edge["head"], where)
        if edge.get("ddate"):
            return
        if invitation.endswith("/Preferred_Emails"):
            record = _person(head, "", where)
            record.email = cells.email(as_cell(edge["tail"], where), where)
            self.bundle.add_person(record, where)
        elif not _is_a_person(head):  # a senior area chair's edges start at an area chair
            assigned = RELATIONS.get(self.form.committee.role_of_edges(invitation), "")
            if kind := {"Conflict": "conflict", "Assignment": assigned}.get(_kind(invitation)):
                self.bundle.relate(head, self._person(as_cell(edge["tail"], where), "", where), kind, where)


def _kind(invitation: str) -> str:
    name = invitation.rpartition("/")[2]
    return f"{found[1]} {name}" if (found := NOT_OFFICIAL.search(invitation)) else name


def _is_a_person(key: object) -> TypeGuard[str]:
    return isinstance(key, str) and (key.startswith("~") or "@" in key)


def _is_signature(key: str) -> bool:
    """Whether it looks like one person's group on one paper, whatever the venue calls its committee."""
    found = OF_A_PAPER.fullmatch(key)
    return bool(found and (USUAL_COMMITTEE.is_signature(key) or RANDOM_END.search(found[2])))


def _reach_authors(readers: object) -> bool:
    return any(str(reader) == "everyone" or str(reader).endswith("/Authors") for reader in as_list(readers))


def _person(key: str, role: str, where: str, name: str = "") -> PersonRecord:
    if key.startswith("~") and not name:  # a profile id spells the name, which must be masked in reviews
        name = key[1:].rstrip("0123456789").replace("_", " ")
    return PersonRecord(cells.identifier(key, where), "", name, role, _is_signature(key))


def read_map(table: Table, bundle: Bundle) -> None:
    for row in table:
        record = _person(row.id("person"), "reviewer", row.where)
        record.email = row.email()
        if person := bundle.add_person(record, row.where):
            bundle.person_aliases[row.needed_id("signature")] = person


LAYOUTS = [
    Layout(
        "OpenReview reviewer map",
        {
            "signature": "signature anonid anonymousid anongroup groupid group",
            "person": "profileid profile member members reviewerid reviewer",
            "email": "email revieweremail",
        },
        "signature",
        read_map,
        lambda table, bundle: len(table.places) > 1 and _is_signature(table.peek(table.places["signature"])),
    )
]
