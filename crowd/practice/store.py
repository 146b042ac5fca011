"""The marketplace's own records: JSON documents in one SQLite file, changed one request at a time."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Record = dict[str, Any]

OPENING_BALANCE_CENTS = 10_000_000

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS record (kind TEXT, id TEXT, parent TEXT, data TEXT, PRIMARY KEY (kind, id));
CREATE INDEX IF NOT EXISTS record_parent ON record (kind, parent);
"""


class Store:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        self._connection.executescript(SCHEMA)
        self._lock = threading.Lock()
        # Lets a test reach deadlines without waiting for them.
        self.seconds_ahead = 0.0

    def now(self) -> float:
        return time.time() + self.seconds_ahead

    @contextmanager
    def transaction(self) -> Iterator["Store"]:
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def add(self, kind: str, id: str, parent: str = "", **fields: Any) -> Record:
        record = {"kind": kind, "id": id, "parent": parent, **fields}
        self._connection.execute(
            "INSERT OR REPLACE INTO record VALUES (?, ?, ?, ?)", (kind, id, parent, json.dumps(record))
        )
        return record

    def change(self, record: Record, **fields: Any) -> None:
        record.update(fields)
        self._connection.execute(
            "UPDATE record SET data = ? WHERE kind = ? AND id = ?",
            (json.dumps(record), record["kind"], record["id"]),
        )

    def remove(self, record: Record) -> None:
        self._connection.execute(
            "DELETE FROM record WHERE kind = ? AND id = ?", (record["kind"], record["id"])
        )

    def get(self, kind: str, id: str) -> Record | None:
        found = self._select("kind = ? AND id = ?", kind, id)
        return found[0] if found else None

    def all(self, kind: str, parent: str | None = None) -> list[Record]:
        """Records of one kind, oldest first."""
        if parent is None:
            return self._select("kind = ?", kind)
        return self._select("kind = ? AND parent = ?", kind, parent)

    def _select(self, where: str, *values: str) -> list[Record]:
        rows = self._connection.execute(f"SELECT data FROM record WHERE {where} ORDER BY rowid", values)
        return [json.loads(data) for (data,) in rows]

    def balance(self, market: str) -> int:
        account = self.get("account", market)
        return account["cents"] if account else OPENING_BALANCE_CENTS

    def set_balance(self, market: str, cents: int) -> None:
        self.add("account", market, cents=cents)

    def charge(self, market: str, work: str, purpose: str, amount: int, fee: int, **details: Any) -> None:
        """Move money. Nothing here stops a second charge for the same work: that is the caller's job."""
        self.set_balance(market, self.balance(market) - amount - fee)
        self.add(
            "charge",
            f"{work}-{len(self.all('charge', work))}",
            work,
            purpose=purpose,
            amount=amount,
            fee=fee,
            at=self.now(),
            **details,
        )


def fee_on(cents: int, per_mille: int) -> int:
    """A share of an amount, rounded half up, and never less than a cent."""
    return max(1, (cents * per_mille + 500) // 1000)
