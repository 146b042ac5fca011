import io
import logging

import pytest
from django.db import OperationalError
from django.test import Client

TOKEN = "s3cr3t-t0ken"
REVIEW = "The proof of Lemma 2 is wrong"


@pytest.fixture
def log(monkeypatch):
    """What the site's own handler writes, with no memory of an earlier test's outage."""
    handler = next(each for each in logging.getLogger().handlers if each.name == "stderr")
    monkeypatch.setattr(handler, "filters", [type(each)() for each in handler.filters])
    earlier = handler.setStream(stream := io.StringIO())
    yield stream
    handler.setStream(earlier)


def fail_with(monkeypatch, error):
    def find_link(token):
        try:
            raise KeyError(REVIEW)
        except KeyError as cause:
            raise error from cause

    monkeypatch.setattr("venues.signin.find_link", find_link)
    return Client(raise_request_exception=False).get(f"/sign-in/{TOKEN}/?code={TOKEN}")


def test_a_crash_is_logged_with_its_route_and_place_but_no_token_or_text(db, log, monkeypatch, settings):
    settings.LOG_REQUESTS = True
    assert fail_with(monkeypatch, ValueError(REVIEW)).status_code == 500
    for shown in ("GET /sign-in/<str:token>/ 500", "in open_link", "KeyError", "ValueError"):
        assert shown in log.getvalue()
    assert TOKEN not in log.getvalue() and REVIEW not in log.getvalue()


def test_an_outage_asks_people_to_reload_and_is_logged_once(db, log, monkeypatch):
    for _ in range(3):
        response = fail_with(monkeypatch, OperationalError(f"server closed the connection\nDETAIL: {REVIEW}"))
        assert response.status_code == 503 and "reload this page" in response.text
    assert log.getvalue().count("OperationalError: server closed the connection") == 1
    assert REVIEW not in log.getvalue()


def test_addresses_in_other_libraries_lines_are_hidden(log):
    logging.getLogger("gunicorn.error").warning("Invalid request: 'GET /mistyped/%s HTTP'", TOKEN)
    assert "Invalid request" in log.getvalue() and TOKEN not in log.getvalue()
