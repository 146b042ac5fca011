"""Which part of the manual the top bar's Help link leads to."""

from fnmatch import fnmatchcase

from django.http import HttpRequest

from peerlens.manual.pages import page_url
from venues.models import Role

ANYONE = None
# Routes, role, topic. The first row that fits is used.
TOPICS: list[tuple[str, Role | None, str]] = [
    ("peers:queue peers:task peers:decline peers:opt-out peers:unsubscribe", ANYONE, "grading.md"),
    ("advice:*", ANYONE, "reviewers.md#check-a-draft"),
    ("peers:feedback own_reviews:*", ANYONE, "reviewers.md#your-reviews"),
    ("*", Role.REVIEWER, "reviewers.md"),
    ("ranking:paper papers:*", ANYONE, "work-list.md#a-papers-page"),
    ("ranking:what_if*", ANYONE, "ranking.md#what-if"),
    ("ranking:*", ANYONE, "ranking.md"),
    ("changes:*", ANYONE, "sync.md#what-changed"),
    ("exports:*", ANYONE, "formats.md#exports"),
    ("attention:review", ANYONE, "reader.md#a-reviews-page"),
    ("*", Role.AREA_CHAIR, "area-chairs.md"),
    ("attention:*", ANYONE, "work-list.md"),
    ("area_chairs:*", ANYONE, "work-list.md#following-the-area-chairs"),
    ("imports:preview", ANYONE, "formats.md#what-you-choose"),
    ("grade-imports:*", ANYONE, "formats.md#plain-tables"),
    ("imports:*", ANYONE, "formats.md"),
    ("sync:push*", ANYONE, "sync.md#write-back"),
    ("sync:*", ANYONE, "sync.md"),
    ("peers:release", ANYONE, "committee.md#feedback"),
    ("peers:*", ANYONE, "committee.md"),
    ("model_grader:*", ANYONE, "model-grader.md"),
    ("crowd:batches desk:rubric", ANYONE, "chairs.md#having-reviews-graded"),
    ("crowd:queue", ANYONE, "crowds.md#the-queue"),
    ("crowd:*", ANYONE, "crowds.md"),
    ("assessment:reader", ANYONE, "concern.md#how-often-reader-and-graders-agree"),
    ("assessment:*", ANYONE, "pgpr.md"),
    ("evaluation:*", ANYONE, "pgpr.md#evaluating"),
    ("meeting:bulk", ANYONE, "meeting.md#deciding-in-bulk"),
    ("meeting:agenda", ANYONE, "meeting.md#the-agenda"),
    ("meeting:last-check", ANYONE, "meeting.md#the-last-check"),
    ("meeting:* desk:decisions", ANYONE, "meeting.md"),
    ("desk:people desk:person desk:relations desk:audit", ANYONE, "access.md"),
    ("desk:mail", ANYONE, "operating.md#mail"),
    ("report:*", ANYONE, "records.md#the-report"),
    ("reviewers:*", ANYONE, "records.md"),
    ("api:*", ANYONE, "api.md"),
    ("*", ANYONE, "chairs.md"),
]


def topic_for(route: str, role: str | None) -> str:
    return next(
        topic
        for routes, wanted, topic in TOPICS
        if wanted in (ANYONE, role) and any(fnmatchcase(route, pattern) for pattern in routes.split())
    )


def help_link(request: HttpRequest) -> dict[str, str]:
    route = request.resolver_match.view_name if request.resolver_match else ""
    viewer = getattr(request, "viewer", None)
    return {"help_url": page_url(topic_for(route, viewer.role if viewer else None))}
