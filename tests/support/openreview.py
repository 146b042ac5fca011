"""An OpenReview written from its client and its documentation, serving one of the simulated venues."""

import json
from collections import defaultdict
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from itertools import count

from tests.support.needs import SHARED
from tests.support.stand_in import Reply, StandIn

OPTIONS = ["Accept (Oral)", "Accept (Poster)", "Reject"]


def failure(name, status, message="", **details):
    return Reply({"name": name, "message": message or name, "status": status, "details": details}, status)


class OpenReview(StandIn):
    def __init__(self, layout="Plain"):
        super().__init__()
        venue = json.loads((SHARED / f"samples/openreview/constructed/{layout}.json").read_text())
        self.group, self.notes, self.groups = venue["venue_group"], venue["notes"], venue["groups"]
        self.venue_id = self.group["id"]
        self.group["content"]["accept_decision_options"] = {"value": OPTIONS[:2]}
        self.address = f"{self.origin}/group?id={self.venue_id}"
        self.conflicts = {}  # profiles by forum
        self.page_size, self.stage_is_open = 1000, True
        self._numbers = count(1)

    def replies(self, number):
        return next(note for note in self.notes if note["number"] == number)["details"]["replies"]

    def post(self, number, name, signature, readers=("everyone",), replyto=None, **content):
        """Names of groups are given without the venue's and the paper's part."""
        paper, serial = f"{self.venue_id}/Submission{number}", next(self._numbers)

        def group(name):
            if name == "everyone" or name.startswith("~"):
                return name
            return f"{self.venue_id if name == 'Program_Chairs' else paper}/{name}"

        note = {
            "id": f"note{serial}",
            "forum": f"forum{number}",
            "replyto": replyto or f"forum{number}",
            "invitations": [f"{paper}/-/{name}"],
            "signatures": [group(signature)],
            "readers": list(map(group, readers)),
            "tcdate": 1_700_000_000_000 + 60_000 * serial,
            "content": {
                key: each if isinstance(each, dict) else {"value": each} for key, each in content.items()
            },
        }
        self.replies(number).append(note)
        return note

    def decisions(self):
        """Each paper's decision notes' labels."""
        found = defaultdict(list)
        for note in self.notes:
            for reply in note["details"]["replies"]:
                if "decision" in reply["content"]:
                    found[note["number"]].append(reply["content"]["decision"]["value"])
        return dict(found)

    def grow(self, papers):
        first = self.notes[0]
        for number in range(len(self.notes) + 1, papers + 1):
            text = json.dumps(first).replace("Submission1/", f"Submission{number}/")
            note = json.loads(
                text.replace('"forum1"', f'"forum{number}"').replace('"id": "r', f'"id": "r{number}-')
            )
            self.notes.append(note | {"number": number})

    def limited(self, seconds):
        return failure(
            "RateLimitError", 429, resetTime=(datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()
        )

    def answer(self, call):
        query = call.query
        if call.path == "/login":
            granted = Reply({"token": self.token, "user": {"id": "~Chair1", "profile": {"id": "~Chair1"}}})
            return granted if call.body["password"] == "right" else failure("Error", 400, "Invalid password")
        if call.token != self.token:
            return failure("TokenExpiredError", 400)
        match call.method, call.path:
            case "GET", "/groups" if "prefix" in query:
                return Reply(
                    {"groups": [each for each in self.groups if each["id"].startswith(query["prefix"])]}
                )
            case "GET", "/groups" if query["id"] == self.venue_id:
                return Reply({"groups": [self.group]})
            case "GET", "/notes":
                later = (note for note in self.notes if note["id"] > query.get("after", ""))
                return Reply({"notes": sorted(later, key=lambda note: note["id"])[: self.page_size]})
            case "GET", "/edges":
                edges = self.conflicts if query["invitation"].endswith("/Conflict") else {}
                grouped = [{"id": {"head": head}, "values": [{"tail": tail}]} for head, tail in edges.items()]
                return Reply({"groupedEdges": grouped})
            case "GET", "/invitations" if query["id"].endswith("/-/Official_Review"):
                return self._invitation({"rating": {"value": {"param": {"enum": list(range(1, 11))}}}}, [])
            case "GET", "/invitations" if query["id"].endswith("/-/Decision") and self.stage_is_open:
                readers = [
                    f"{self.venue_id}/Program_Chairs",
                    query["id"].replace("-/Decision", "Area_Chairs"),
                ]
                return self._invitation({"decision": {"value": {"param": {"enum": OPTIONS}}}}, readers)
            case "POST", "/notes/edits":
                return self._edit(call.body)
        return failure("NotFoundError", 404)

    def _invitation(self, content, readers):
        return Reply({"invitations": [{"edit": {"note": {"content": content, "readers": readers}}}]})

    def _edit(self, edit):
        """Unlike a real stage it takes a second decision on a paper, so that a doubled write shows."""
        number = int(edit["invitation"].split("/Submission")[1].partition("/")[0])
        note = edit["note"]
        if edit["signatures"] != [f"{self.venue_id}/Program_Chairs"] or not self.stage_is_open:
            return failure("ForbiddenError", 403)
        if note["content"]["decision"]["value"] not in OPTIONS:
            return failure("ValidationError", 400)
        self.saved[number, "decision", note["content"]["decision"]["value"]] += 1
        if "id" in note:
            stored = next(each for each in self.replies(number) if each["id"] == note["id"])
            stored["content"] |= note["content"]
        else:
            stored = self.post(number, "Decision", "Program_Chairs", ["Program_Chairs"], **note["content"])
        return Reply({"id": "edit", "note": deepcopy(stored)})
