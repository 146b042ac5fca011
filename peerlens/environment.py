"""Reads the operator's variables for the settings, and says which one is wrong."""

import os
import tomllib
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import SimpleLazyObject
from environ import Env
from platformdirs import user_data_path

OPTIONS_BY_ENGINE: dict[str, dict[str, Any]] = {
    "django.db.backends.sqlite3": {
        # Writers queue for the lock when they begin; a deferred transaction would fail on upgrading it.
        "transaction_mode": "IMMEDIATE",
        "timeout": 90,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-32000",
    },
    "django.db.backends.postgresql": {"connect_timeout": 10, "application_name": "peerlens"},
}


def installed_version() -> str:
    try:
        return metadata.version("peerlens")
    except metadata.PackageNotFoundError:  # run from a checkout
        return tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]["version"]


def open_home() -> Path:
    home = Path(os.environ.get("PEERLENS_HOME") or user_data_path("peerlens")).expanduser().resolve()
    try:
        # Reviews are confidential, so other users of the machine are kept out.
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot use {home} as PEERLENS_HOME: {error.strerror}.") from error
    if not os.access(home, os.W_OK):
        raise ImproperlyConfigured(f"Cannot use {home} as PEERLENS_HOME: it is not writable.")
    return home


class StoredSecret(SimpleLazyObject):
    """The signing key in the database, read when it is first used: settings load before there is one."""

    def __init__(self) -> None:
        super().__init__(self._read)

    def __bool__(self) -> bool:
        return True

    @staticmethod
    def _read() -> str:
        from jobs.database import stored_secret

        return stored_secret()


def site_address(variable: str, default: str) -> str:
    given = os.environ.get(variable) or default
    try:
        url = urlsplit(given.strip().lower())
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or url.path.strip("/") or url.query or url.username:
        example = "https://peerlens.example.org"
        raise ImproperlyConfigured(f"{variable} must be an address with no path, such as {example}.")
    # Browsers leave the usual port out of the origin that they send.
    return f"{url.scheme}://{url.netloc.removesuffix(':443' if url.scheme == 'https' else ':80')}"


def database(url: str, home: Path) -> dict[str, Any]:
    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": home / "peerlens.sqlite3"}
    if url:
        known = url.startswith(("postgres://", "postgresql://", "sqlite://"))
        try:
            config = Env.db_url_config(url) if known else {}
        except ValueError:
            config = {}
    if not config.get("NAME"):
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/NAME, with any special "
            "characters in the password percent-encoded."
        )
    options = OPTIONS_BY_ENGINE[config["ENGINE"]] | config.get("OPTIONS", {})
    return config | {"OPTIONS": options, "CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}


def mail_server(url: str) -> dict[str, Any]:
    try:
        return Env.email_url_config(url)
    except (ValueError, ImproperlyConfigured):
        raise ImproperlyConfigured("EMAIL_URL must look like smtp+tls://USER:PASSWORD@HOST:587.") from None


def time_zone() -> str:
    name = os.environ.get("PEERLENS_TIME_ZONE") or "UTC"
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ImproperlyConfigured("PEERLENS_TIME_ZONE must be a zone such as Europe/Zurich.") from None
