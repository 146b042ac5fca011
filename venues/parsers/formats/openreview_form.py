"""What an OpenReview venue calls things, and the levels on its review form."""

from typing import Any

from venues.parsers.bundle import Bundle
from venues.parsers.containers.objects import Object, as_cell, as_list, as_object, dig
from venues.parsers.formats.openreview_committee import Committee, settings_of
from venues.parsers.scores import Score, parse_score

STATES = {
    "withdrawn_venue_id": "Withdrawn_Submission",
    "desk_rejected_venue_id": "Desk_Rejected_Submission",
    "rejected_venue_id": "Rejected_Submission",
}


def unwrap(field: Any) -> Any:
    """API v2 writes `{"value": 6}` where v1 writes the value."""
    return field.get("value") if isinstance(field, dict) else field


class Form:
    def __init__(self, bundle: Bundle, where: str) -> None:
        self.bundle, self.where = bundle, where
        self.review_names = {"Official_Review", "Review", "review"}
        self.meta_review_name = "Meta_Review"
        self.decision_name = "Decision"
        self.decision_field = "decision"
        self.committee = Committee({})
        self.states: dict[str, str] = {}  # the usual name of each venue id that the venue calls otherwise

    def read_venue(self, group: Object) -> None:
        def setting(name: str) -> str:
            return as_cell(unwrap(dig(group, "content", name)), self.where)

        content = {name: {"value": unwrap(value)} for name, value in as_object(group.get("content")).items()}
        self.committee = Committee(content)
        if setting("review_name"):
            self.review_names = {setting("review_name")}
        self.review_names.update(settings_of(content, "review_names"))
        self.states = {setting(key): state for key, state in STATES.items() if setting(key)}
        self.meta_review_name = setting("meta_review_name") or self.meta_review_name
        self.decision_name = setting("decision_name") or self.decision_name
        self.decision_field = setting("decision_field_name") or self.decision_field
        for name, purpose in [("review_rating", "score"), ("review_confidence", "confidence")]:
            for field in as_list(unwrap(dig(group, "content", name))):
                self.bundle.field(as_cell(field, self.where)).purpose = purpose
        for label in as_list(unwrap(dig(group, "content", "accept_decision_options"))):
            self.bundle.decision_meanings[as_cell(label, self.where)] = "accept"

    def read_invitation(self, invitation: Object) -> None:
        if str(invitation["id"]).rpartition("/")[2] not in self.review_names:
            return
        content = (
            dig(invitation, "edit", "invitation", "edit", "note", "content")
            or dig(invitation, "edit", "note", "content")
            or dig(invitation, "reply", "content")
        )
        for name, about in as_object(content).items():
            field = self.bundle.field(name)
            field.private |= bool(dig(about, "readers"))
            options = (
                dig(about, "value", "param", "enum")
                or dig(about, "value-dropdown")
                or dig(about, "value-radio")
            )
            field.levels = self._levels(as_list(options))

    def _levels(self, options: list[Any]) -> list[Score]:
        """Forms often list the best first, so only numbered levels have a sure order."""
        levels = []
        for option in options:
            try:
                level = parse_score(as_cell(unwrap(option), self.where))
                described = parse_score(as_cell(dig(option, "description"), self.where))
            except ValueError:
                return []
            if level is None or level.number is None:
                return []
            levels.append(Score(level.symbol, level.number, described.label if described else level.label))
        return sorted(levels, key=lambda level: level.number or 0)
