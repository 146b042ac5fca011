"""Finds every route of the site, and the rows to try each with."""

from dataclasses import dataclass

from django.urls import URLResolver, get_resolver, reverse

# What a route's parameters stand for, by the kinds of row in World. A new route with any parameter but
# `venue` must be listed here.
ROUTES_BY_ROW = {
    "API token": "api:revoke",
    "agenda item": "meeting:who-leaves meeting:projected-paper meeting:remove-from-agenda",
    "area chair": "area_chairs:digest api:digest",
    "assignment": "crowd:assignment api:decide api:bonuses",
    "batch": """crowd:batch crowd:publish crowd:discard crowd:control crowd:work crowd:queue crowd:ledger
        crowd:ledger-csv crowd:links crowd:owed api:batch api:batch-reviews api:quote api:publish
        api:batch-status api:control api:assignments api:batch-tasks api:payments api:cases api:links api:owed
        api:paid crowd:edit api:plan""",
    "bulk decision": "meeting:undo api:bulk-undo",
    "case": "api:resolve",
    "channel": "crowd:new",
    "committee batch": """peers:batch peers:control peers:links api:asked api:remind api:pass-on
        api:mail-merge""",
    "export": "exports:download api:export",
    "flag": "attention:flag api:flag",
    "grade": "attention:exclude-grade api:grade",
    "job": "job api:job",
    "link": "crowd:codes api:link api:codes",
    "listing": "crowd:hit crowd:study",
    "manual page": "manual:page",
    "model batch": "model_grader:batch model_grader:control",
    "no route": "api:unknown",
    "note": "papers:remove-note api:note",
    "opt-out link": "peers:unsubscribe",
    "own review": "own_reviews:answer api:disputes api:replies",
    "paper": """ranking:paper api:paper meeting:recommend api:recommendation api:decision api:agenda-item
        api:posts papers:add-note api:notes""",
    "person": "desk:person api:person api:invite",
    "push": "sync:push sync:decisions-file api:push api:send-push",
    "record": "reviewers:record reviewers:choose api:record api:reviewer-note api:choose",
    "relation": "desk:remove-relation api:relation",
    "review": "attention:review api:review api:writer api:answers api:request-revision",
    "score": "attention:drawer attention:act-on-review api:raise-flag api:excellent api:set-aside",
    "PDF": "ranking:made_pdf api:ranking-pdf",
    "ranked paper": "api:review-chances",
    "sign-in link": "open-link",
    "task": "peers:task peers:decline api:task api:task-grade api:decline",
    "upload": "imports:preview api:import api:apply",
    "what-if": "ranking:what_if_result api:what-if",
    "worker's link": "crowd:link",
    "worker's task": "crowd:task",
    "worker's turn": "crowd:turn",
}
ROW_OF = {name: kind for kind, names in ROUTES_BY_ROW.items() for name in names.split()}


@dataclass(frozen=True)
class Route:
    name: str
    parameters: frozenset
    view: object

    @property
    def rule(self):
        return getattr(getattr(self.view, "cls", self.view), "access_rule", None)

    @property
    def operations(self):
        """The API's, by method. Empty for a page."""
        return getattr(getattr(self.view, "cls", None), "operations", {})

    @property
    def can_be_filled(self):
        return self.parameters <= {"venue"} or self.name in ROW_OF

    def url(self, world, row=None):
        given = {"venue": world.venue.slug} | (row or {})
        return reverse(self.name, kwargs={name: given[name] for name in self.parameters})

    def rows(self, world):
        return world.rows[ROW_OF[self.name]] if self.name in ROW_OF else [{}]

    def hidden_rows(self, world):
        return world.hidden[ROW_OF[self.name]] if self.name in ROW_OF else []


def discover(patterns=None, namespace="", inherited=frozenset()):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        parameters = inherited | set(entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            inner = f"{namespace}{entry.namespace}:" if entry.namespace else namespace
            yield from discover(entry.url_patterns, inner, parameters)
        else:
            yield Route(f"{namespace}{entry.name}", frozenset(parameters), entry.callback)


def missing_like(row):
    """The same parameters, with the last one changed to a row that does not exist."""
    name, value = list(row.items())[-1]
    return row | {name: 999_999 if isinstance(value, int) else "missing"}
