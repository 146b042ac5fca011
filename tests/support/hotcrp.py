"""A HotCRP that replays what a real one wrote, and takes writes as that one was seen to."""

import csv
import json
from copy import deepcopy

from tests.support.needs import SHARED
from tests.support.stand_in import Reply, StandIn

GENUINE = SHARED / "samples/hotcrp/genuine"
DECISIONS = {
    "Accepted": "accept",
    "Rejected": "reject",
    "Accept with shepherd": "accept",
    "Conditionally accepted": "accept",
    "R1 reject": "reject",
    "Major revision": "maybe",
    "Out of scope": "desk_reject",
}


def refusal(message, status):
    return Reply({"ok": False, "message_list": [{"status": 2, "message": f"<0>{message}"}]}, status)


class HotCRP(StandIn):
    def __init__(self):
        super().__init__()
        self.address = f"{self.origin}/conf27"
        self.download = json.loads((GENUINE / "stock/hc-rqc-all.json").read_text())
        self.comments = []
        self.narrow_scope = False  # the token reads papers and reviews, and nothing else
        self.saves = True  # if not, it answers 200 and `ok` to writes all the same
        self.says_valid = True

    def replay(self, folder):
        self.download = json.loads((GENUINE / folder / "hc-rqc.json").read_text())

    @property
    def papers(self):
        return {paper["pid"]: paper for paper in self.download["papers"]}

    def review(self, name):
        return next(r for r in self.papers[int(name[:-1])]["reviews"] if r["ordinal"] == name[-1])

    def decide(self, pid, name):
        paper = self.papers[pid]
        paper.pop("decision", None)
        paper["status"] = {"maybe": "submitted"}.get(kind := DECISIONS.get(name, "maybe"), kind)
        paper.update({"decision": name} if name in DECISIONS else {})

    def comment(self, pid, text, **fields):
        base = {"object": "comment", "pid": pid, "cid": len(self.comments) + 1, "visibility": "rev"}
        self.comments.append(
            base | {"text": text, "modified_at": 1_700_000_000 + len(self.comments)} | fields
        )

    def grow(self, papers, write):
        """Copies of one genuine paper, in which `write(pid, review)` changes what it likes."""
        model = self.papers[9]
        self.download["papers"] = []
        for pid in range(1, papers + 1):
            paper = deepcopy(model) | {"pid": pid, "title": f"Simulated paper {pid}"}
            for place, review in enumerate(paper["reviews"]):
                review |= {"pid": pid, "rid": 10 * pid + place}
                write(pid, review)
            self.download["papers"].append(paper)

    def limited(self, seconds):
        return refusal("Rate limit exceeded", 429)._replace(headers={"Retry-After": seconds})

    def answer(self, call):
        route = (
            f"{call.method} {call.path.removeprefix('/conf27/api/')} {call.query.get('action', '')}".strip()
        )
        if call.token != self.token:
            return refusal(f"Unauthorized: {call.token}", 401)
        if self.narrow_scope and route not in ("GET searchaction get/jsonrqc", "GET pc"):
            return refusal("Insufficient scope", 401 if call.method == "GET" else 403)
        match route:
            case "GET searchaction get/jsonrqc" if "q" in call.query:
                gone = () if call.query.get("t") == "all" else ("withdrawn", "desk_reject", "draft")
                papers = [paper for paper in self.download["papers"] if paper.get("status") not in gone]
                return Reply(self.download | {"papers": papers})
            case "GET searchaction get/lead":
                return Reply((GENUINE / "stock/hc-leads.csv").read_bytes())
            case "GET pc":
                return Reply({"ok": True, "pc": self._committee()})
            case "GET comments":
                return Reply({"ok": True, "comments": self.comments})
            case "GET settings":
                listed = [
                    {"id": n, "name": name, "category": DECISIONS[name]} for n, name in enumerate(DECISIONS)
                ]
                return Reply({"ok": True, "settings": {"decision": listed}})
            case "POST assign":
                return self._assign(call.body)
        return refusal("Function not found", 404)

    def _committee(self):
        with (GENUINE / "stock/hc-pcinfo.csv").open() as file:
            return [
                {"name": f"{row['given_name']} {row['family_name']}", "email": row["email"]}
                | ({"roles": "chair"} if "chair" in row["roles"] else {})
                for row in csv.DictReader(file)
            ]

    def _assign(self, assignments):
        papers = self.papers
        for each in assignments:
            if "error" in papers.get(each["pid"], {"error": ""}):
                return refusal(f"No permission for #{each['pid']}", 403)
            if each["action"] == "decision" and each["decision"] not in [*DECISIONS, "none"]:
                return refusal("No decision matches", 403)
        for each in assignments if self.saves else ():
            self.saved[each["pid"], each["action"], each.get("decision") or each["tag"]] += 1
            if each["action"] == "decision":
                self.decide(each["pid"], each["decision"])
                continue
            name, _, value = each["tag"].partition("#")
            paper = papers[each["pid"]]
            paper["tags"] = [tag for tag in paper.get("tags", []) if tag.partition("#")[0] != name]
            paper["tags"] += [f"{name}#{value or 0}"] * (each["action"] == "tag")
        return Reply({"ok": True, "valid": self.says_valid, "assignment_count": len(assignments)})
