"""`pull-openreview` through the real openreview-py, against a stand-in on this machine."""

import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.core.management import call_command

from jobs.errors import UserError
from tests.support.exports import VENUE_ID, load, openreview_groups, openreview_notes, stored
from venues.models import Member, Relation
from venues.parsers import pull

pytestmark = pytest.mark.django_db
FORM = {
    "rating": {"value": {"param": {"enum": [{"value": n, "description": f"{n}: so"} for n in (10, 8, 6, 0)]}}}
}
EDGES = {
    f"{VENUE_ID}/Reviewers/-/Conflict": {"forum2": "~Reviewer_Two1", "unseen": "~Reviewer_Two1"},
    f"{VENUE_ID}/-/Preferred_Emails": {"~Reviewer_One1": "one@example.org"},
}


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        login = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.logins.append(login["expiresIn"])
        if login["password"] != "right":
            return self.answer(
                {"name": "Error", "message": "Invalid username or password", "status": 400}, 400
            )
        return self.answer({"token": "granted", "user": {"profile": {"id": "~Chair1"}}})

    def do_GET(self):
        address, server = urlsplit(self.path), self.server
        query = dict(parse_qsl(address.query))
        server.requests.append(address.path)
        if self.headers["Authorization"] != "Bearer granted" or address.path in server.forbidden:
            return self.answer({"name": "ForbiddenError", "message": "Forbidden", "status": 403}, 403)
        if "after" in query and server.limits:
            server.limits -= 1
            details = {"resetTime": datetime.now(UTC).isoformat()}
            return self.answer({"name": "RateLimitError", "status": 429, "details": details}, 429)
        if address.path == self.server.expires_at and "id" not in query:
            self.server.expires_at = ""
            return self.answer({"name": "TokenExpiredError", "message": "Expired", "status": 400}, 400)
        return self.answer(getattr(self, address.path[1:])(query))

    def groups(self, query):
        if venue := self.server.venue:
            return {"groups": [venue["venue_group"]] if "id" in query else venue["groups"]}
        if "id" not in query:
            return {"groups": openreview_groups(self.server.version)}
        return {
            "groups": [
                {"id": VENUE_ID} | ({"domain": VENUE_ID, "content": {}} if self.server.version == 2 else {})
            ]
        }

    def invitations(self, query):
        forms = {
            1: {"reply": {"content": {"rating": {"value-dropdown": ["10: so", "8: so", "6: so", "0: so"]}}}},
            2: {"edit": {"invitation": {"edit": {"note": {"content": FORM}}}}},
        }
        return {"invitations": [{"id": query["id"]} | forms[self.server.version]]}

    def notes(self, query):
        if venue := self.server.venue:
            return {"notes": [] if "after" in query else venue["notes"]}
        notes = [
            note
            for note in openreview_notes(self.server.version)
            if query["invitation"] in note.get("invitations", [note.get("invitation")])
            and note["id"] > query.get("after", "")
        ]
        return {"notes": notes[: int(query["limit"])]}

    def edges(self, query):
        pairs = EDGES.get(query["invitation"], {}).items()
        return {"groupedEdges": [{"id": {"head": head}, "values": [{"tail": tail}]} for head, tail in pairs]}

    def answer(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service(monkeypatch, tmp_path):
    monkeypatch.delenv("OPENREVIEW_TOKEN", raising=False)
    monkeypatch.setenv("OPENREVIEW_USERNAME", "chair@example.org")
    monkeypatch.setenv("OPENREVIEW_PASSWORD", "right")
    monkeypatch.setattr(pull, "PAGE", 1)
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.version, server.limits, server.forbidden, server.requests = 2, 0, [], []
        server.logins, server.expires_at, server.venue = [], "", None
        url, server.file = f"http://127.0.0.1:{server.server_port}", tmp_path / "venue.json"
        server.pull = lambda venue=VENUE_ID: call_command(
            "pull_openreview", venue, url=url, legacy_url=url, output=server.file
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("version", [1, 2])
def test_the_file_imports_with_reviewers_conflicts_and_emails(service, version):
    service.version = version
    service.pull()
    preview = load({"venue.json": service.file.read_bytes()}, accept_from="6")
    assert {key: row[:3] for key, row in stored().items()} == {
        "ra": ("1", "~Reviewer_One1", "10"),
        "rb": ("1", "~Reviewer_Two1", "0"),
        "rc": ("2", "~Reviewer_One1", "6"),
    }
    assert [level["symbol"] for level in preview["levels"]] == ["0", "6", "8", "10"]
    assert Relation.objects.get(kind="conflict").paper.external_id == "2"
    assert Member.objects.get(email="one@example.org").external_id == "~Reviewer_One1"
    assert service.file.stat().st_mode & 0o077 == 0


def test_it_waits_out_a_rate_limit_and_goes_on_from_there(service, capsys):
    service.limits = 1
    service.pull()
    assert "rate limit" in capsys.readouterr().err
    assert service.requests.count("/notes") == 4  # two pages, the refused one, and the empty last one


@pytest.mark.parametrize("step", ["/notes", "/groups"])
def test_it_asks_for_a_long_token_and_signs_in_again_if_that_expires(service, capsys, step):
    service.expires_at = step
    service.pull()
    assert service.logins == [2 * 24 * 3600] * 2
    assert "lacks" not in capsys.readouterr().err
    assert load({"venue.json": service.file.read_bytes()}, accept_from="6")["counts"]["reviewers"] == 2


def test_with_only_a_token_the_next_run_goes_on_from_where_it_expired(service, monkeypatch):
    monkeypatch.delenv("OPENREVIEW_PASSWORD")
    monkeypatch.setenv("OPENREVIEW_TOKEN", "granted")
    service.expires_at = "/edges"
    with pytest.raises(UserError, match=r"token has expired.*venue\.json\.partial"):
        service.pull()
    [saved] = service.file.parent.iterdir()
    assert saved.stat().st_mode & 0o077 == 0
    service.requests.clear()
    service.pull()
    assert "/notes" not in service.requests
    assert list(service.file.parent.iterdir()) == [service.file]
    assert load({"venue.json": service.file.read_bytes()}, accept_from="6")["counts"]["reviews"] == 3


@pytest.mark.parametrize("name", ["AAAI", "AE", "Roles"])
def test_it_takes_the_committees_names_from_the_venue(service, shared, capsys, name):
    service.venue = json.loads((shared / f"samples/openreview/constructed/{name}.json").read_text())
    service.pull(f"{name}/2027")
    assert "12 reviews" in capsys.readouterr().out
    assert load({"venue.json": service.file.read_bytes()}, preset="openreview")["counts"]["reviewers"] == 3
    assert Relation.objects.filter(kind="area_chair").count() == 4


def test_what_the_user_may_not_see_is_a_warning(service, capsys):
    service.forbidden = ["/edges"]
    service.pull()
    assert "lacks reviewers' conflicts" in capsys.readouterr().err


def test_failures_leave_no_file(service, monkeypatch):
    with pytest.raises(UserError, match="no reviews"):
        service.pull("Example.org/1999")
    monkeypatch.setenv("OPENREVIEW_PASSWORD", "wrong")
    with pytest.raises(UserError, match="Invalid username"):
        service.pull()
    assert not list(service.file.parent.iterdir())
