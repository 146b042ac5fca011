"""Tokens, throttling, paging and the shape of errors."""

import io
import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from jobs.errors import UserError
from peerlens.api import authentication
from peerlens.api.pages import openapi_document
from peerlens.api.tokens import MOST_TOKENS, create_token
from peerlens.models import ApiToken
from tests.access.routes import discover
from tests.peerlens.api.caller import Caller
from tests.support.factories import client_of, make_member, make_paper
from venues.models import Role
from venues.signin import guest_account_for

pytestmark = pytest.mark.django_db


def whoami(secret):
    return Client().get("/api/v1/token/", headers={"Authorization": f"Bearer {secret}"})


@pytest.fixture
def one_minute(monkeypatch):
    """So that no test straddles two windows."""
    now = timezone.now().replace(second=20)
    monkeypatch.setattr(timezone, "now", lambda: now)
    return lambda: monkeypatch.setattr(timezone, "now", lambda: now + timedelta(minutes=1))


def test_a_token_is_shown_once_kept_as_a_hash_and_revoked_on_its_page(venue):
    member = make_member(venue, Role.CHAIR)
    browser = client_of(member)
    secret = re.search(
        'value="(peerlens_.+?)"', browser.post("/api/tokens/", {"name": "Mine", "days": 5}).text
    )[1]
    assert whoami(secret).json()["email"] == member.email
    assert secret not in browser.get("/api/tokens/").text + str(list(ApiToken.objects.values()))
    revoke = f"/api/tokens/{ApiToken.objects.exclude(used_at=None).get().pk}/revoke/"
    assert client_of(make_member(venue, Role.CHAIR)).post(revoke).status_code == 404
    browser.post(revoke)
    assert whoami(secret).status_code == 401
    log = venue.audit_entries.order_by("pk").values_list("detail", flat=True)
    assert [detail.split()[0] for detail in log] == ["Created", "Revoked"]


def test_the_command_creates_lists_and_revokes(venue):
    def run(*arguments):
        call_command("token", *arguments, stdout=(printed := io.StringIO()))
        return printed.getvalue().strip()

    member = make_member(venue)
    secret = run("create", member.email.upper(), "--read-only")
    assert whoami(secret).json()["read_only"]
    number, email, *_ = run("list").split("\t")
    assert email == member.email
    run("revoke", number)
    assert whoami(secret).status_code == 401
    for arguments in [("revoke", number), ("create", "nobody@example.org"), ("create", email, "--days=366")]:
        with pytest.raises(UserError):
            run(*arguments)


def test_a_token_expires_and_can_revoke_itself(chair):
    other = create_token(chair.account, "Other")
    chair.call("delete", "/api/v1/token/")
    assert (whoami(chair.secret).status_code, whoami(other).status_code) == (401, 200)
    ApiToken.objects.update(expires_at=timezone.now())
    assert whoami(other)["WWW-Authenticate"] == "Bearer"


def test_a_token_follows_its_owners_role(chair, venue):
    chair.get("people/")
    venue.members.update(role=Role.REVIEWER)
    assert chair.call("get", "people/", status=403)["code"] == "forbidden"
    venue.members.update(role=Role.NONE)
    chair.call("get", "", status=404)


def test_a_read_only_token_changes_nothing(chair):
    reader = Caller(chair.member, read_only=True)
    assert reader.call("patch", "", {"name": "New"}, status=403)["message"] == "This token can only read."
    assert reader.get("")["name"] == "conf"


def test_guests_get_no_token_and_nobody_gets_endless_ones(chair):
    with pytest.raises(UserError, match="guest"):
        create_token(guest_account_for(chair.member), "Mine")
    with pytest.raises(UserError, match="Revoke one"):
        for _ in range(MOST_TOKENS):
            create_token(chair.account, "Another")


def test_a_cookie_opens_nothing(chair):
    assert client_of(chair.member).get("/api/v1/venues/").status_code == 401


def test_calls_are_throttled_by_account_until_the_next_minute(chair, venue, settings, one_minute):
    settings.API_CALLS_A_MINUTE = 2
    second = create_token(chair.account, "Second")
    assert [whoami(secret).status_code for secret in (chair.secret, second, second)] == [200, 200, 429]
    assert whoami(chair.secret)["Retry-After"] == "40"
    Caller(make_member(venue)).get("")
    one_minute()
    chair.get("")


def test_wrong_tokens_are_throttled_without_locking_out_right_ones(chair, monkeypatch, one_minute):
    monkeypatch.setattr(authentication, "WRONG_TOKENS_A_MINUTE", 2)
    assert [whoami("wrong").status_code for _ in range(3)] == [401, 401, 429]
    chair.get("")


def test_pages_follow_one_another(chair, venue):
    papers = [make_paper(venue).external_id for _ in range(5)]
    page, seen = chair.get("papers/", page_size=2), []
    assert (page["count"], len(page["results"])) == (5, 2)
    while page:
        seen += [row["paper_id"] for row in page["results"]]
        page = page["next"] and chair.client.get(page["next"]).json()
    assert seen == papers
    chair.call("get", "papers/", {"page": 2}, status=404)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("POST", "ranking/", "{", 400, "invalid"),
        ("POST", "ranking/", "[1]", 400, "invalid"),
        ("POST", "ranking/", "null", 400, "invalid"),
        ("POST", "ranking/", "[" * 100_000, 400, "invalid"),
        ("POST", "ranking/", '{"slots": 1, "time_limit": "nan"}', 400, "invalid"),
        ("POST", "ranking/", '{"slots": 1, "method": "\\ud800"}', 400, "invalid"),
        ("POST", "decisions/", '{"decisions": {"\\u0000": ""}}', 400, "invalid"),
        ("POST", "assessment/", '{"encoder": "someone/some-model"}', 400, "invalid"),
        ("GET", "papers/?q=%00", "", 400, "invalid"),
        ("GET", "papers/?serach=a", "", 400, "invalid"),
        ("GET", "/api/v1/venues/a%00/", "", 404, "not_found"),
        ("GET", f"papers/{10**30}/", "", 404, "not_found"),
        ("POST", "papers", "", 404, "not_found"),
        ("GET", "/api/v2/venues/", "", 404, "not_found"),
        ("DELETE", "papers/", "", 405, "method_not_allowed"),
        ("POST", "evaluation/", "", 409, "refused"),
        ("POST", "ranking/", " " * 3_000_000, 413, "too_large"),
        ("POST", "imports/", "{}", 415, "unsupported_media_type"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_every_error_has_one_shape(chair, method, path, body, status, code):
    response = chair.client.generic(method, chair.url(path), body, "application/json")
    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (status, code)
    assert error.keys() == {"code", "message", "fields"} and error["message"]


def test_an_error_names_its_fields(chair):
    assert list(chair.call("post", "ranking/", {"slots": 0, "seed": -1}, status=400)["fields"]) == [
        "slots",
        "seed",
    ]
    assert "Known: slots" in chair.call("post", "ranking/", {"slot": 3}, status=400)["fields"]["slot"][0]


def test_a_fault_is_logged_and_tells_the_caller_nothing(chair, monkeypatch, caplog):
    monkeypatch.setattr("venues.audit.entries", lambda *arguments: int("a review's words"))
    response = chair.client.get(chair.url("audit/"))
    assert (response.status_code, response.json()["error"]["code"]) == (500, "server_error")
    assert "list_audit_entries failed" in caplog.text and "words" not in response.text


def test_the_openapi_document_is_valid_and_complete():
    openapi_document.cache_clear()
    validate_schema(document := openapi_document())
    assert not GENERATOR_STATS  # its warnings of whatever it could not describe
    described = {each["operationId"] for path in document["paths"].values() for each in path.values()}
    assert described == {each.run.__name__ for route in discover() for each in route.operations.values()}
