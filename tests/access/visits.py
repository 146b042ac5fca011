"""Makes requests as one person or another, and reads whatever comes back as text."""

import io
import json
import re
import zipfile
from dataclasses import dataclass
from functools import cached_property
from html.parser import HTMLParser

from django.conf import settings
from django.db import connection, transaction
from django.test import Client
from pypdf import PdfReader

from venues.signin import account_for, guest_account_for

ROLES = {
    "chair": "chair",
    "conflicted chair": "chair",
    "area chair": "area_chair",
    "reviewer": "reviewer",
    "guest": "reviewer",  # the chair, through a link that others may have seen
}


class Page(HTMLParser):
    """A page's elements, each as its name, its attributes and the form that it is in."""

    def __init__(self, text):
        super().__init__()
        self.elements, self.form = [], None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.form = attributes if tag == "form" else self.form
        self.elements.append((tag, attributes, self.form))

    def handle_endtag(self, tag):
        self.form = None if tag == "form" else self.form


@dataclass
class Reply:
    who: str
    route: object
    method: str
    url: str
    sent: dict
    status: int  # of the first response; the rest is of the last, after redirects
    location: str
    headers: dict
    body: bytes
    queries: int

    def __repr__(self):
        return f"{self.who}: {self.method} {self.url} {self.sent or ''} -> {self.status}"

    @property
    def is_html(self):
        return self.headers.get("Content-Type", "").startswith("text/html")

    @cached_property
    def text(self):
        if self.body.startswith(b"%PDF"):
            return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(self.body)).pages)
        if self.body.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(self.body)) as book:
                return "\n".join(
                    book.read(name).decode() for name in book.namelist() if name.startswith("xl/")
                )
        return self.body.decode(errors="replace")

    @cached_property
    def elements(self):
        return Page(self.text).elements if self.is_html else []

    @cached_property
    def told(self):
        """All that it tells, in lower case, less the ids that the request itself sent."""
        told = f"{self.location} {self.headers} {self.text}".lower()
        for word in re.findall(r"\w+x[\w-]+", json.dumps(self.sent).lower()):
            told = re.sub(rf"{word}(?![\w-])", "", told)
        return told


class Visitor:
    def __init__(self, who, account=None, token=""):
        self.who, self.role, self.client = who, ROLES.get(who), Client()
        self.token = {"Authorization": f"Bearer {token}"} if token else {}
        self.session = ""
        if account:
            self.client.force_login(account)
            self.session = self.client.cookies[settings.SESSION_COOKIE_NAME].value

    def ask(self, route, method, url, sent=None, headers=None):
        """Whatever the request changes is undone, so that each one meets the same venue."""
        self.client.cookies[settings.SESSION_COOKIE_NAME] = self.session
        options = {"headers": self.token | (headers or {}), "follow": False}
        if route.operations and method != "GET":
            options["content_type"] = "application/json"
        queries = []
        with transaction.atomic():
            with connection.execute_wrapper(lambda run, *query: queries.append(1) or run(*query)):
                first = last = getattr(self.client, method.lower())(url, sent or {}, **options)
            location = first.get("Location", "")
            if location.startswith("/") and not location.startswith("/sign-in/?next="):
                last = self.client.get(location, follow=True)
            body = last.getvalue()
            transaction.set_rollback(True)
        shown = dict(last.headers)
        return Reply(
            self.who, route, method, url, sent, first.status_code, location, shown, body, len(queries)
        )


def visitors(world, elsewhere):
    signed_in = [
        Visitor(who, account_for(member.email), world.tokens[who]) for who, member in world.members.items()
    ]
    outsider = account_for(elsewhere.members["chair"].email)
    others = [
        Visitor("guest", guest_account_for(world.members["chair"])),
        Visitor("another venue's chair", outsider, elsewhere.tokens["chair"]),
        Visitor("worker"),
        Visitor("stranger"),
    ]
    return {visitor.who: visitor for visitor in signed_in + others}
