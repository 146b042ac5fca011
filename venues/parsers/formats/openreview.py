"""OpenReview's notes, of API v1 or v2, with the groups, edges and form that a chair can add.

There is no standard file, so each object is judged by its own shape, wherever it is nested.
"""

import re
from collections import defaultdict
from typing import Any

from venues.parsers import cells
from venues.parsers.bundle import Bundle
from venues.parsers.containers.objects import Object, as_cell, as_list, as_object, dig, top_level
from venues.parsers.containers.text import Text
from venues.parsers.formats.openreview_form import Form, unwrap
from venues.parsers.records import PaperRecord, PersonRecord, RatingRecord, ReviewRecord
from venues.parsers.tables import Layout, Table

PAPER_NUMBER = re.compile(r"/(?:Submission|Paper|paper)(\d+)/")
ANONYMOUS = re.compile(r".+/[A-Za-z_]+\d+/(AnonReviewer\d+|[A-Za-z_]*Reviewer_\w+|Area_Chair_?\w+)")
COMMITTEE = re.compile(r".+/[A-Za-z_]+(\d+)/(Area_Chairs|Reviewers)")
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
        self.ignored: dict[str, int] = defaultdict(int)
        if '"venue_group"' in text.head:
            self.form.read_venue(as_object(top_level(text, "venue_group")))

    def take(self, item: Object, path: list[str]) -> bool:
        if "forum" in item and "content" in item and isinstance(item.get("id"), str):
            if COPIES.isdisjoint(path):
                self._note(item)
        elif "members" in item and isinstance(item.get("id"), str):
            self._group(item["id"], as_list(item["members"]))
        elif "head" in item and "tail" in item:
            self._edge(item)
        elif "id" in item and ("edit" in item or "reply" in item):
            self.form.read_invitation(item)
        elif item and len(path) <= 2 and all(map(ANONYMOUS.fullmatch, item)):
            for group, members in item.items():
                self._group(group, as_list(members))
        else:
            return False
        return True

    def finish(self) -> None:
        for forum, (_, _, label) in self.labels.items():
            self.bundle.add_paper(PaperRecord(forum, decision=label), self.text.name)
        if self.ignored:
            kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(self.ignored.items())[:12])
            self.bundle.note(f"{self.text.name}: notes that are not reviews were left out ({kinds}).")

    def _note(self, note: Object) -> None:
        where = f"{self.text.name}, note {as_cell(note['id'][:40], self.text.name)}"
        key = cells.identifier(cells.clean(note["id"], where), where)
        forum = cells.identifier(as_cell(note["forum"], where), where)
        invitations = [
            as_cell(each, where) for each in as_list(note.get("invitations") or note.get("invitation"))
        ]
        kinds = [invitation.rpartition("/")[2] for invitation in invitations]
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
        title, track = (as_cell(unwrap(content.get(name)), where) for name in ("title", "track"))
        venue_id = as_cell(unwrap(content.get("venueid")), where)
        # A withdrawal can be undone, and its invitation then stays in the list.
        state = venue_id.rpartition("/")[2] if note.get("invitations") and venue_id else " ".join(kinds)
        gone = next((label for word, label in GONE.items() if word in state), "")
        self.bundle.add_paper(PaperRecord(forum, title, track, active=not gone, source_id=forum), where)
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
        for place, author in enumerate(ids):
            if isinstance(author, str) and (author.startswith("~") or "@" in author):
                name = as_cell(names[place], where) if len(names) == len(ids) else ""
                self.bundle.relate(forum, self._person(author, "", where, name), "author")

    def _reply(
        self, note: Object, key: str, forum: str, content: Object, kinds: list[str], where: str
    ) -> None:
        signature = as_cell(next(iter(as_list(note.get("signatures"))), ""), where)
        answers = {name: as_cell(unwrap(value), where) for name, value in content.items()}
        verdict = answers.get(self.form.decision_field) or answers.get("recommendation") or ""
        if self.form.review_names.intersection(kinds):
            for name, value in content.items():
                if "everyone" not in as_list(dig(value, "readers") or "everyone"):
                    self.bundle.field(name).private = True
            reviewer = self._person(signature, "reviewer", where)
            self.bundle.add_paper(PaperRecord(forum, source_id=forum), where)
            self.bundle.add_review(ReviewRecord(where, forum, key, reviewer), answers)
        elif (DECISIONS | {self.form.decision_name}).intersection(kinds):
            self._label(forum, 2, note, verdict)
        elif self.form.meta_review_name in kinds:
            if signature in self.bundle.person_aliases or signature.startswith("~"):
                self.bundle.relate(forum, self._person(signature, "area_chair", where), "area_chair")
            if "ICLR.cc/2019/" in signature:  # the one year in which the meta-review was the decision
                self._label(forum, 1, note, verdict)
        elif "Rating" in kinds:
            label = "; ".join(
                f"{name.replace('_', ' ')}: {text[:200]}" for name, text in answers.items() if text
            )
            self.bundle.ratings.append(RatingRecord(where, forum, label, as_cell(note.get("replyto"), where)))
        else:
            self.ignored[kinds[0][:60] if kinds else "without an invitation"] += 1

    def _label(self, forum: str, weight: int, note: Object, label: str) -> None:
        changed = note.get("tmdate")
        entry = (weight, changed if isinstance(changed, int | float) else 0, label)
        if label:
            self.labels[forum] = max(self.labels.get(forum, entry), entry)

    def _person(self, key: str, role: str, where: str, name: str = "") -> str:
        return self.bundle.add_person(_person(key, role, where, name), where)

    def _group(self, group: str, members: list[Any]) -> None:
        where = f"{self.text.name}, group {group[-60:]}"
        people = [as_cell(member, where) for member in members]
        if found := COMMITTEE.fullmatch(group):
            role, kind = ("reviewer", "assigned") if found[2] == "Reviewers" else ("area_chair", "area_chair")
            for member in people:
                self.bundle.relate(found[1], self._person(member, role, where), kind)
        elif ANONYMOUS.fullmatch(group) and people and people[0]:
            role = "area_chair" if "/Area_Chair" in group else "reviewer"
            self.bundle.person_aliases[group] = self._person(people[0], role, where)

    def _edge(self, edge: Object) -> None:
        where = self.text.name
        invitation, head = as_cell(edge.get("invitation"), where), as_cell(edge["head"], where)
        if edge.get("ddate"):
            return
        if invitation.endswith("/Preferred_Emails"):
            record = _person(head, "", where)
            record.email = cells.email(as_cell(edge["tail"], where), where)
            self.bundle.add_person(record, where)
        elif invitation.endswith(("/Conflict", "/Assignment")):
            assigned = "area_chair" if "Area_Chairs/" in invitation else "assigned"
            person = self._person(as_cell(edge["tail"], where), "", where)
            self.bundle.relate(
                head, person, "conflict" if invitation.endswith("/Conflict") else assigned, where
            )


def _person(key: str, role: str, where: str, name: str = "") -> PersonRecord:
    if key.startswith("~") and not name:  # a profile id spells the name, which must be masked in reviews
        name = key[1:].rstrip("0123456789").replace("_", " ")
    return PersonRecord(cells.identifier(key, where), "", name, role, bool(ANONYMOUS.fullmatch(key)))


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
        lambda table, bundle: (
            len(table.places) > 1 and bool(ANONYMOUS.fullmatch(table.peek(table.places["signature"])))
        ),
    )
]
