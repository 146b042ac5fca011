"""Which addresses a token may be sent to."""

import re

import httpx
from django.conf import settings
from django.http.request import validate_host

from jobs.errors import UserError

MAX_LENGTH = 500
HOST = re.compile(rb"[a-z0-9_.:-]+")
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def parse(text: str) -> httpx.URL:
    """With the parser of the client that will call it, so that the two cannot read it differently."""
    text = text.strip()
    try:
        url = httpx.URL(text if "://" in text else f"https://{text}")
        valid = (
            HOST.fullmatch(url.raw_host) and url.scheme in ("http", "https") and 0 < (url.port or 1) < 2**16
        )
    except (httpx.InvalidURL, UnicodeError):
        valid = False
    if not valid or len(text) > MAX_LENGTH:
        raise UserError("That is not a web address. Copy the address of the conference's home page.")
    if url.userinfo:
        raise UserError("The address must hold no user name or password. The token is given separately.")
    return url


def check_operators(url: httpx.URL) -> None:
    """The command line may name any host, but a token leaves the machine only over HTTPS."""
    if url.scheme != "https" and url.host not in LOOPBACK:
        raise UserError("The address must begin with https://, or the token would travel unencrypted.")


def check_typed(url: httpx.URL) -> None:
    """A chair must not be able to make the server call whatever else it can reach."""
    if url.scheme != "https":
        raise UserError("The address must begin with https://, or the token would travel unencrypted.")
    place = url.netloc.decode()  # with the port, unless that is the usual one
    if not validate_host(place, settings.SYNC_HOSTS):
        raise UserError(
            f"This site does not connect to {place}. Its operator can allow that host in "
            "PEERLENS_SYNC_HOSTS, or connect the venue with `peerlens connect`."
        )


def same_origin(first: httpx.URL, second: httpx.URL) -> bool:
    return (first.scheme, first.netloc) == (second.scheme, second.netloc)
