"""Every route of the site, tried by everyone. `routes.py` says how to add one."""

import csv
import io
import re
from collections import defaultdict
from functools import partial

import pytest
from django.http import HttpResponse
from django.urls import include, path
from django.utils import timezone

from inference.flags.refreshing import refresh_flags
from tests.access.routes import ROW_OF, discover, missing_like
from tests.access.sweep import admits
from tests.access.world import ENTITLED
from venues.guards import for_chairs
from venues.models import Part, Venue

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.long,
    pytest.mark.timeout(900),
    pytest.mark.xdist_group("access"),
]

# The routes that open without signing in. Adding one is a decision, so it is made here too.
OPEN = {
    "public": {"sign-in", "sign-out", "api:docs", "api:schema", "api:unknown", "manual:start", "manual:page"},
    "token": {
        "open-link",
        "peers:unsubscribe",
        "crowd:hit",
        "crowd:study",
        "crowd:link",
        "crowd:turn",
        "crowd:task",
    },
}

# A preview and an evaluation are withdrawn when one's conflicts change. A cost must be the true cost.
MAY_MOVE = {"imports:preview", "api:import", "evaluation:report", "api:evaluation", "api:quote"}


def assert_none(faults):
    faults = list(faults)
    assert not faults, f"{len(faults)} faults:\n" + "\n".join(map(str, faults[:40]))


def faults_of(routes):
    for route in routes:
        if route.rule is None:
            yield f"{route.name} states no access rule: see venues.guards"
        elif route.name not in OPEN.get(route.rule.name, [route.name]):
            yield f"{route.name} needs no sign-in: if that is meant, add it to OPEN"
        elif route.rule.name == "signed in" and "venue" in route.parameters:
            yield f"{route.name} is a venue's, and open to any account"
        if not route.can_be_filled:
            yield f"{route.name} has parameters: add it to ROUTES_BY_ROW in tests/access/routes.py"


def test_every_route_states_a_rule_and_can_be_tried():
    routes = list(discover())
    assert_none(faults_of(routes))
    names = [route.name for route in routes]
    assert len(set(names)) == len(names), "every route needs a name of its own"
    assert ROW_OF.keys() <= set(names)


def test_a_careless_route_is_caught():
    def view(request, *arguments, **named):
        return HttpResponse()

    inner = [path("a/", view, name="bare"), path("<int:pk>/", for_chairs(view), name="unlisted")]
    bare, unlisted = faults_of(discover([path("v/<str:venue>/", include((inner, "new")))]))
    assert bare.startswith("new:bare states no access rule")
    assert unlisted.startswith("new:unlisted has parameters")


def test_no_marker_reaches_anyone_who_should_not_see_it(worlds, replies):
    world, elsewhere = worlds
    assert_none(
        f"{kind} -> {reply}: {re.search(f'.{{0,60}}{owner.marker(kind)}.{{0,30}}', reply.told)[0]}"
        for reply in replies
        for kind, entitled in ENTITLED.items()
        for owner, allowed in [
            (world, entitled),
            (elsewhere, {"another venue's chair"}),
        ]
        if reply.who not in allowed and owner.marker(kind) in reply.told
    )


@pytest.mark.parametrize("through", ["pages", "API"])
def test_every_marker_reaches_all_who_are_entitled_to_it(world, replies, through):
    chosen = [reply for reply in replies if bool(reply.route.operations) == (through == "API")]
    without_tokens = {"guest", "worker"} if through == "API" else set()
    for kind, entitled in ENTITLED.items():
        reached = {reply.who for reply in chosen if world.marker(kind) in reply.told}
        assert reached == entitled - without_tokens, kind


@pytest.mark.parametrize("kind", ["csv", "xlsx", "json", "pdf"])
def test_downloads_are_read_for_markers(world, replies, kind):
    files = [reply for reply in replies if f'.{kind}"' in reply.headers.get("Content-Disposition", "")]
    assert {reply.who for reply in files if world.marker("conflict") in reply.told} == {"chair"}
    assert "area chair" in {reply.who for reply in files if world.marker("title") in reply.told}


def test_every_route_opens_for_someone_and_fails_for_nobody(replies):
    assert_none(reply for reply in replies if reply.status >= 500)
    answered = {
        reply.route.name
        for reply in replies
        if reply.status not in (401, 403, 404, 405) and not _to_sign_in(reply)
    }
    assert {route.name for route in discover()} - answered == {"api:unknown"}


def test_each_stated_rule_is_enforced(world, replies):
    for reply in replies:
        visitor = world.visitors[reply.who]
        if not admits(reply.route, visitor, reply.method):
            known = visitor.token if reply.route.operations else visitor.session
            unknown = 401 if reply.route.operations else 302
            # Outsiders do not learn that the venue exists.
            assert reply.status == ((403 if visitor.role else 404) if known else unknown), reply
            assert reply.status != 302 or _to_sign_in(reply), reply


def test_a_hidden_row_looks_like_a_missing_one(worlds, replies):
    world, elsewhere = worlds
    outcomes = defaultdict(dict)
    for reply in replies:
        if reply.who in ("conflicted chair", "area chair") and (reply.method != "GET" or not reply.sent):
            outcomes[reply.url][reply.who, reply.method, str(reply.sent)] = reply.status, _steady(reply.text)
    compared = 0
    for route in (route for route in discover() if "pk" in route.parameters):
        missing = outcomes[route.url(world, missing_like(route.rows(world)[0]))]
        for row in [*route.hidden_rows(world), route.rows(elsewhere)[0]]:
            for request, outcome in outcomes[route.url(world, row)].items():
                assert outcome == missing[request], (route.name, row, request)
                compared += 1
    assert compared > 100


@pytest.mark.parametrize("who", ["conflicted chair", "area chair"])
def test_no_count_moves_when_hidden_rows_are_added(world, replies, who):
    """Markers find rows. This finds totals, bars and gaps: what the viewer sees must not change at all."""
    venue, grades = Venue.objects.filter(pk=world.venue.pk), world.venue.grades
    changes, began = venue.values(*(part.value for part in Part)).get(), timezone.now()
    for review in [*world.conflicted_paper().reviews.all(), world.own_review]:
        world.grade(review, numbers=(1, 2, 3))
        for batch in (world.mturk, world.peers):
            item, _ = batch.items.get_or_create(review=review, defaults={"position": 99, "wanted": 3})
        item.tasks.create(batch=item.batch, grader=world.writers[0].graders.get(), state="skipped")
    refresh_flags(venue.get())
    # That something changed is no secret, and every run's page says so.
    venue.update(**changes)
    grades.filter(changed_at__gte=began).update(changed_at=changes["changed_at"])
    refresh_flags(venue.get())
    faults = []
    for before in _plain_pages(replies, who):
        if before.route.name not in MAY_MOVE and "research" not in before.url:  # shuffled afresh each time
            texts = (
                _steady(before.text),
                _steady(world.visitors[who].ask(before.route, "GET", before.url).text),
            )
            faults += [f"{before.url}: {_difference(*texts)}"] if len(set(texts)) > 1 else []
    assert_none(faults)


@pytest.mark.parametrize("who", ["conflicted chair", "area chair", "reviewer"])
def test_query_counts_do_not_grow_with_the_venue(worlds, replies, who):
    small, large = worlds
    urls = {
        route.url(small, row): route.url(large, grown)
        for route in discover()
        for row, grown in zip(route.rows(small), route.rows(large), strict=True)
    }
    faults, longer = [], 0
    for before in _plain_pages(replies, who):
        if before.url in urls and before.route.rule.name != "token" and '"results":[]' not in before.text:
            ask = partial(large.visitors[who].ask, before.route, "GET", urls[before.url])
            after = ask()
            longer += len(after.body) > 1.1 * len(before.body)
            # The first request may have filled a cache.
            if after.queries > before.queries and (queries := ask().queries) > before.queries:
                faults.append(f"{before}: {before.queries} -> {queries}")
    assert longer > 3 or who == "reviewer"
    assert_none(faults)


def test_markup_stays_text_under_a_strict_policy(replies):
    pages = [reply for reply in replies if reply.is_html and reply.body]
    for page in pages:
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'self'" in policy and "unsafe" not in policy, page
        for tag, attributes, _ in page.elements:
            assert tag not in ("zzx", "style") and (
                tag != "script" or attributes.get("src", "").startswith("/static/")
            ), page
            assert not [name for name in attributes if name == "style" or name.startswith("on")], page
    assert len({page.route.name for page in pages if "&lt;script&gt;zzx()" in page.text}) > 30


def test_formulas_stay_text_in_spreadsheets(replies):
    cells = []
    for reply in replies:
        name = reply.headers.get("Content-Disposition", "")
        if '.xlsx"' in name:
            assert "<f>" not in reply.text, reply
        # A conference system reads these files back, and would take a guarding quote for part of the value.
        elif '.csv"' in name and "openreview" not in name:
            cells += [cell for row in csv.reader(io.StringIO(reply.text)) for cell in row]
    assert any("=zz" in cell for cell in cells)
    assert_none(cell for cell in cells if cell.startswith("="))


def _to_sign_in(reply):
    return reply.location.startswith("/sign-in/?next=")


def _plain_pages(replies, who):
    asked = (reply for reply in replies if (reply.who, reply.method, reply.sent) == (who, "GET", None))
    pages = [reply for reply in asked if reply.status == 200]
    assert len(pages) > 10
    return pages


def _steady(text):
    """Without what differs between any two requests, or the median that a flag takes from all reviews."""
    text = re.sub(r"the median review here has \d+", "", text)
    text = re.sub(r'name="(csrfmiddlewaretoken|key)" value="[^"]+"', "", text)
    return re.sub(r"(\w+\s(second|minute)s? ago|\bnow\b|\d\d:\d\d[\d:.]*)", "", text)


def _difference(before, after):
    place = next((n for n, pair in enumerate(zip(before, after, strict=False)) if len(set(pair)) > 1), 0)
    return [" ".join(text[max(place - 80, 0) : place + 60].split()) for text in (before, after)]
