"""What Peerlens needs of a conference system."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

import httpx

from sync.calls import Caller
from sync.writes import DECISION, Write
from venues.parsers.containers.sources import Source


@dataclass
class Fetched:
    """The venue as files that an import reads, and what could not be fetched."""

    sources: list[Source]
    warnings: list[str] = field(default_factory=list)


@dataclass
class RemotePaper:
    decision: str = ""
    outcome: str = ""  # of the decision, where the system says
    tags: dict[str, str] = field(default_factory=dict)  # values by name
    closed: str = ""  # why it takes no decision
    hidden: bool = False  # nothing is known of it, and nothing can be written
    ids: dict[str, str] = field(default_factory=dict)  # the system's own, for writing

    def value(self, name: str) -> str:
        return self.decision if name == DECISION else self.tags.get(name, "")


@dataclass
class DecisionTerms:
    outcomes: dict[str, str]  # by the system's labels: "accept", "reject", or "" for neither or unknown
    audience: str
    all_known: bool = True  # if not, the system may take other labels too


class System(ABC):
    key: ClassVar[str]
    name: ClassVar[str]
    token_variable: ClassVar[str]
    tags_audience: ClassVar[str] = ""  # empty if it takes no tags
    clears_decisions: ClassVar[bool] = False
    most_writes: ClassVar[int | None] = None  # in one push, if each takes a request
    resumes_fetches: ClassVar[bool] = False
    do_not_call_in_templates = True  # pages read the attributes above from the class

    def __init__(self, address: str, caller: Caller) -> None:
        self.address, self.caller = address, caller

    @staticmethod
    @abstractmethod
    def clean_address(text: str) -> str:
        """The one form in which an address is stored, from whichever page's address was copied."""

    @staticmethod
    @abstractmethod
    def api_url(address: str) -> httpx.URL:
        """The only place that is called."""

    @staticmethod
    @abstractmethod
    def site_url(address: str) -> str:
        """What links to papers and reviews begin with."""

    @staticmethod
    def expiry_of(token: str) -> datetime | None:
        return None

    @abstractmethod
    def fetch(self) -> Fetched: ...

    @abstractmethod
    def read_papers(self) -> dict[str, RemotePaper]:
        """As they are now, by number."""

    @abstractmethod
    def decision_terms(self, papers: dict[str, RemotePaper]) -> DecisionTerms: ...

    @abstractmethod
    def write(self, writes: list[Write], papers: dict[str, RemotePaper]) -> None:
        """Send each write at most once. Only reading the papers again shows what was saved."""
