"""The OpenAI-compatible server that the operator has named."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx
from django.conf import settings

from crowd.channels.calls import redact
from jobs.errors import UserError

KEY_VARIABLE = "PEERLENS_MODEL_KEY"
OFF = (
    "No language model is set up. The site's operator names a server in PEERLENS_MODEL_URL, and a model in "
    "PEERLENS_MODEL_NAME."
)
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Statuses that may be about one request, such as a review that is too long. The rest are about all of them.
ABOUT_THE_REQUEST = (400, 413, 422)
BUSY = (429, 503)
LONGEST_EXPLANATION = 200


class ServerTrouble(UserError):
    """No review would have got an answer."""

    retry_after = 0.0  # seconds, if the server said


class Busy(ServerTrouble):
    pass


class NoAnswer(UserError):
    """A time-out or a fault of the server, which this review may or may not have caused."""


class Declined(UserError):
    """The server will not take this request."""


@dataclass(frozen=True)
class Server:
    url: str
    model: str
    is_own: bool

    @classmethod
    def configured(cls) -> "Server":
        if not (settings.MODEL_URL and settings.MODEL_NAME):
            raise UserError(OFF)
        try:
            address = httpx.URL(settings.MODEL_URL)
        except httpx.InvalidURL:
            address = httpx.URL()
        plain = not (address.userinfo or address.query) and len(settings.MODEL_URL) <= 200
        if address.scheme not in ("http", "https") or not address.host or not plain:
            raise UserError(
                "PEERLENS_MODEL_URL must be an address such as http://localhost:8080/v1. "
                f"A key goes in {KEY_VARIABLE}."
            )
        is_own = address.host in LOOPBACK if settings.MODEL_IS_OWN is None else settings.MODEL_IS_OWN
        return cls(settings.MODEL_URL.rstrip("/"), settings.MODEL_NAME, is_own)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    def connect(self) -> httpx.Client:
        """A proxy from the environment would take reviews off the operator's own machines."""
        headers = {"Authorization": f"Bearer {key}"} if (key := _key()) else {}
        return httpx.Client(headers=headers, timeout=settings.MODEL_TIMEOUT, trust_env=not self.is_own)

    def complete(self, client: httpx.Client, messages: list[dict[str, str]], schema: dict[str, Any]) -> str:
        """The model's reply. A server that knows no `response_format` is asked again without it."""
        request = {
            "model": self.model,
            "messages": messages,
            "temperature": 0,
            "max_tokens": settings.MODEL_MAX_TOKENS,
        }
        form = {"type": "json_schema", "json_schema": {"name": "grade", "strict": True, "schema": schema}}
        with suppress(Declined):
            return self._post(client, request | {"response_format": form})
        return self._post(client, request)

    def _post(self, client: httpx.Client, request: dict[str, Any]) -> str:
        try:
            response = client.post(f"{self.url}/chat/completions", json=request)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.LocalProtocolError):
            raise ServerTrouble(f"The model's server at {self.host} cannot be reached.") from None
        except httpx.TimeoutException:
            raise NoAnswer(f"The model's server took more than {settings.MODEL_TIMEOUT:g} seconds.") from None
        except httpx.HTTPError:
            raise NoAnswer("The model's server broke off its answer.") from None
        _require_success(response)
        try:
            content = response.json()["choices"][0]["message"]["content"]
        except (ValueError, LookupError, TypeError):
            raise NoAnswer("The server's answer is not a chat completion.") from None
        return content if isinstance(content, str) else ""


def _key() -> str:
    """Read at the moment of use, so that it is in no setting, row or job."""
    return os.environ.get(KEY_VARIABLE, "").strip()


def _require_success(response: httpx.Response) -> None:
    """Only `Declined` quotes the server, since that is shown beside the one review that it may quote."""
    status = response.status_code
    if status in BUSY:
        busy, wait = Busy(f"The model's server is busy ({status})."), response.headers.get("Retry-After", "")
        busy.retry_after = min(float(wait), 3600) if wait.isdecimal() else 0
        raise busy
    if status in ABOUT_THE_REQUEST:
        said = " ".join(response.text.replace("\0", "").split())
        said = redact([_key()] if _key() else [], said)[:LONGEST_EXPLANATION]
        raise Declined(f"The server refused it ({status}): {said}")
    if status >= 500 or status == 408:
        raise NoAnswer(f"The model's server failed ({status}).")
    if not response.is_success:
        check = KEY_VARIABLE if status in (401, 403) else "PEERLENS_MODEL_URL and PEERLENS_MODEL_NAME"
        raise ServerTrouble(f"The model's server answered {status}. Check {check}.")
