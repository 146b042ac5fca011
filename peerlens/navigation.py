"""A venue's menu, as the viewer's role allows it."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import resolve, reverse

from desk.steps import next_step, steps
from venues.access import Viewer

MENU = {
    "Reviews": {
        "Attention": "attention:report",
        "Changes": "changes:recent",
        "All reviews": "attention:reviews",
        "Area chairs": "area_chairs:table",
        "Reviewers": "reviewers:list",
        "Assessment": "assessment:overview",
    },
    "Grading": {"Batches": "crowd:batches", "Graders": "assessment:graders", "Rubric": "desk:rubric"},
    "Papers": {
        "Ranking": "ranking:table",
        "Decisions": "desk:decisions",
        "Recommendations": "meeting:recommendations",
        "Evaluation": "evaluation:report",
    },
    "Venue": {
        "Next steps": "desk:steps",
        "Import": "imports:upload",
        "Connection": "sync:connection",
        "Export": "exports:downloads",
        "Report": "report:page",
        "People": "desk:people",
        "Conflicts": "desk:relations",
        "Mail": "desk:mail",
        "Audit log": "desk:audit",
        "Settings": "desk:settings",
    },
    "Yours": {"Your reviews": "own_reviews:page", "Check a draft": "advice:draft", "To grade": "peers:queue"},
}
# Chairs reach these by a tab of another page, which keeps their menu short.
NOT_IN_CHAIRS_MENU = {"meeting:recommendations"}
# A chair's menu folds these away under "More", and shows only what they open every day.
RARELY_USED = {
    "Graders",
    "Rubric",
    "Evaluation",
    "People",
    "Conflicts",
    "Mail",
    "Audit log",
    "Settings",
    "Check a draft",
    "Your reviews",
    "Report",
}


@dataclass
class Link:
    label: str
    url: str
    current: bool = False


def navigation(request: HttpRequest) -> dict[str, Any]:
    viewer: Viewer | None = getattr(request, "viewer", None)
    if viewer is None:
        return {}
    menu = {group: links for group, entries in MENU.items() if (links := _links(entries, viewer))}
    above = [link for links in menu.values() for link in links if request.path.startswith(link.url)]
    if above:
        max(above, key=lambda link: len(link.url)).current = True
    more = [
        link for links in menu.values() for link in links if viewer.is_chair and link.label in RARELY_USED
    ]
    shown = {group: [link for link in links if link not in more] for group, links in menu.items()}
    return {
        "viewer": viewer,
        "venue": viewer.venue,
        "menu": {group: links for group, links in shown.items() if links},
        "more": more,
        "more_is_open": any(link.current for link in more),
        # A callable, so that only the pages that show it pay for it.
        "next_step": lambda: next_step(steps(viewer)) if viewer.is_chair else None,
    }


def _links(entries: dict[str, str], viewer: Viewer) -> list[Link]:
    links = []
    for label, route in entries.items():
        if viewer.is_chair and route in NOT_IN_CHAIRS_MENU:
            continue
        url = reverse(route, args=[viewer.venue.slug])
        if viewer.role in resolve(url).func.access_rule.roles:  # type: ignore[attr-defined]
            links.append(Link(label, url))
    return links
