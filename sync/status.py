"""What a chair is told of a connection. Papers that they have a conflict with are left out."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from sync import tokens
from sync.errors import SystemProblem
from sync.models import Connection, Push
from venues.access import Viewer
from venues.models import Paper


@dataclass(frozen=True)
class Status:
    viewer: Viewer
    connection: Connection

    @property
    def token_problem(self) -> str:
        """Why a chair must give a token again, if they must."""
        try:
            tokens.decrypt(self.connection.encrypted_token)
        except SystemProblem as problem:
            return str(problem)
        return self.connection.last_error if self.connection.token_refused else ""

    @property
    def state(self) -> str:
        connection = self.connection
        if self.token_problem:
            return "needs_token"
        if connection.failures:
            return "failing"
        return "following" if connection.is_approved and not connection.held_because else "waiting"

    @property
    def last_error(self) -> str:
        detail = self.connection.last_error_detail if self.viewer.sees_all_papers else ""
        return f"{self.connection.last_error} {detail}".strip()

    @property
    def possibly_withdrawn(self) -> QuerySet[Paper]:
        active = self.viewer.papers().filter(status=Paper.Status.ACTIVE)
        return active.filter(external_id__in=self.connection.absent_papers).order_by("pk")

    @property
    def disagreements(self) -> list[dict[str, Any]]:
        """Of papers only: one of people might name someone who is known only from a conflict."""
        listed = [each for each in self.connection.disagreements if each["what"] == "paper"]
        papers = self.viewer.papers().filter(external_id__in=[each["paper"] for each in listed])
        visible = set(papers.values_list("external_id", flat=True))
        return [each for each in listed if each["paper"] in visible]

    @property
    def pushes(self) -> QuerySet[Push]:
        asked = self.connection.pushes.exclude(state=Push.State.PREVIEWED)
        return asked.defer("writes").order_by("-pk")[:10]
