"""Prolific's researcher API over HTTP."""

from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import count
from typing import Any
from urllib.parse import urlsplit

import httpx

from crowd.channels.calls import Refused, Throttled, Unclear, redact, with_retries


class ProlificClient:
    def __init__(self, endpoint: str, token: str, timeout: float) -> None:
        self._endpoint = endpoint.rstrip("/")
        self._token = token
        self._timeout = timeout

    def get(self, path: str, **query: Any) -> Any:
        return with_retries(lambda: self._once("GET", path, params=query))

    def send(self, method: str, path: str, body: dict | None = None, *, repeatable: bool = True) -> Any:
        return with_retries(lambda: self._once(method, path, json=body), repeatable=repeatable)

    def pages(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Every entry of a list, whether or not the reply says that more follow."""
        for number in count(1):
            try:
                page = self.get(path, page=number, page_size=100, **query)
            except Refused as refusal:
                if refusal.not_found and number > 1:
                    return
                raise
            yield from page["results"]
            following = page.get("_links", {}).get("next")
            if not (following.get("href") if following else len(page["results"]) == 100):
                return

    def _once(self, method: str, path: str, **request: Any) -> Any:
        try:
            response = _connections(urlsplit(self._endpoint).hostname).request(
                method,
                f"{self._endpoint}/api/v1/{path}",
                headers={"Authorization": f"Token {self._token}"},
                timeout=self._timeout,
                **request,
            )
        except httpx.HTTPError as error:
            raise Unclear(f"No answer from {self._endpoint} ({type(error).__name__}).") from None
        if response.is_success:
            try:
                return response.json() if response.content else None
            except ValueError:
                raise Unclear("Prolific's answer was not JSON.") from None
        message = redact([self._token], f"Prolific says: {_detail(response)}")
        if response.status_code == 429:
            raise Throttled(message)
        if response.is_client_error and response.status_code != 408:
            raise Refused(message, str(response.status_code))
        raise Unclear(message)


def to_cents(amount: Decimal) -> int:
    return int(amount * 100)


def from_cents(cents: float) -> Decimal:
    return Decimal(round(cents)).scaleb(-2)


@lru_cache
def _connections(host: str) -> httpx.Client:
    return httpx.Client(trust_env=host not in ("127.0.0.1", "localhost"))


def _detail(response: httpx.Response) -> str:
    """Errors come wrapped in "error", bare, or not as JSON at all."""
    try:
        body = response.json()
        return str(body.get("error", body)["detail"])
    except (ValueError, KeyError, AttributeError, TypeError):
        return f"{response.status_code} {response.reason_phrase}"
