"""The folder that holds a site's state."""

import os
import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path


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


def stored_secret(home: Path) -> str:
    """The site's signing key, generated on first use."""
    path = home / "secret-key"
    with FileLock(home / "secret-key.lock"):
        if not path.exists():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
