"""Keeps conference systems' tokens encrypted, and of use only to the site that was given them."""

import base64
import json
import re
import secrets
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.db import connection

from jobs.errors import UserError
from jobs.locks import exclusive
from sync.errors import SystemProblem
from venues.files import private_file

TOKEN = re.compile(r"[!-~]{1,8000}")  # what a header can carry
OTHER_KEY = (
    "The token was stored under another key than this machine has. Connect the venue again. If the site runs "
    "on several machines, they all need the same PEERLENS_TOKEN_KEY."
)
COPIED = (
    "This site was restored or copied, and the original may still be running. It does not sync or push until "
    "a chair connects it again."
)


def clean_token(text: str) -> str:
    token = text.strip().removeprefix("Bearer ").strip()
    if not TOKEN.fullmatch(token):
        raise UserError("That is not a token: a token is one long word, without spaces. Copy it again.")
    return token


def encrypt(token: str) -> str:
    content = json.dumps({"token": token, "site": _site_identity()})
    return _cipher().encrypt(content.encode()).decode()


def decrypt(encrypted: str) -> str:
    if not encrypted:  # backups leave it out
        raise SystemProblem(COPIED)
    try:
        content = json.loads(_cipher().decrypt(encrypted))
    except InvalidToken:
        raise SystemProblem(OTHER_KEY) from None
    if content["site"] != _site_identity():
        raise SystemProblem(COPIED)
    return content["token"]


def key_file() -> Path:
    return settings.PEERLENS_HOME / "token.key"


def _cipher() -> Fernet:
    secret = settings.TOKEN_KEY or _generated_key()
    key = HKDF(SHA256(), length=32, salt=None, info=b"peerlens tokens").derive(secret.encode())
    return Fernet(base64.urlsafe_b64encode(key))


def _generated_key() -> str:
    if not key_file().exists():
        with exclusive("token-key"):
            if not key_file().exists():
                with private_file(key_file(), "w") as file:
                    file.write(secrets.token_urlsafe(32))
    return key_file().read_text().strip()


def _site_identity() -> str:
    """What a copy of the database does not share with its original, though it may share the key."""
    if connection.vendor == "sqlite":
        path = Path(connection.settings_dict["NAME"]).resolve()
        return f"{path} {path.stat().st_ino}"
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT system_identifier, oid FROM pg_control_system(), pg_database "
            "WHERE datname = current_database()"
        )
        return "{} {}".format(*cursor.fetchone())
