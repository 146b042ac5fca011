"""Keeps what a pull has fetched, so that one that is cut off goes on from there."""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from venues.files import private_file

KEPT_SECONDS = 24 * 60 * 60


class SavedReplies:
    def __init__(self, folder: Path | None) -> None:
        """With no folder, nothing is kept."""
        self.folder, self.reused = folder, 0
        if any(file.stat().st_mtime < time.time() - KEPT_SECONDS for file in self._files()):
            self.discard()
        self.found_earlier = self.exist

    def get(self, request: object, fetch: Callable[[], Any]) -> Any:
        if self.folder is None:
            return fetch()
        path = self.folder / f"reply-{hashlib.sha256(repr(request).encode()).hexdigest()[:32]}.json"
        with suppress(OSError, ValueError):
            reply = json.loads(path.read_text())
            self.reused += 1
            return reply
        reply = fetch()
        self.folder.mkdir(0o700, exist_ok=True)
        with private_file(path, "w") as file:
            json.dump(reply, file)
        return reply

    @property
    def exist(self) -> bool:
        return bool(self.folder and self.folder.is_dir())

    def discard(self) -> None:
        if self.folder:
            for file in self._files():
                file.unlink()
            with suppress(OSError):
                self.folder.rmdir()

    def _files(self) -> list[Path]:
        return list(self.folder.glob("reply-*.json")) if self.folder else []
