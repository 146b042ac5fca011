"""Database rows as lines of JSON, for backups and archives."""

import base64
import json
from datetime import date

# JSON has no type for these. The field's `to_python` reads back what `as_line` wrote.
CONVERTED = {"DateTimeField", "DateField", "DecimalField", "BinaryField", "UUIDField", "DurationField"}


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


_encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode


def as_line(row: tuple[object, ...]) -> bytes:
    return _encode(row).encode() + b"\n"
