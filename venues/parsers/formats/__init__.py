"""One module a conference system. To add one, list its table layouts or its JSON reader here."""

from collections.abc import Callable
from typing import Protocol

from venues.parsers.bundle import Bundle
from venues.parsers.containers.objects import Object
from venues.parsers.containers.text import Text
from venues.parsers.formats import cmt, easychair, hotcrp, hotcrp_json, openreview, plain, unusable, wide


class JsonReader(Protocol):
    name: str

    def take(self, item: Object, path: list[str]) -> bool:
        """Read one object of the file if it is this format's, and say whether it was."""

    def finish(self) -> None:
        """Called after the last object, if any was taken."""


# The first layout that fits is used, so the general ones come last.
LAYOUTS = [
    *unusable.LAYOUTS,
    *hotcrp.LAYOUTS,
    *easychair.LAYOUTS,
    *cmt.LAYOUTS,
    *openreview.LAYOUTS,
    *wide.LAYOUTS,
    *plain.LAYOUTS,
]
JSON_READERS: list[Callable[[Text, Bundle], JsonReader]] = [hotcrp_json.Reader, openreview.Reader]
