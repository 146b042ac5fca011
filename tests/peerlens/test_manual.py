import re
from fnmatch import filter as matching
from html import unescape
from urllib.parse import urldefrag

import pytest
from django.contrib.staticfiles import finders
from django.urls import reverse

from peerlens.manual.help_link import TOPICS
from peerlens.manual.pages import CONTENTS, page_names, page_url, rendered
from tests.access.routes import discover
from tests.support.factories import client_of, make_member, make_venue
from venues.models import Role

PAGES = sorted(page_names())


def targets():
    """Every address in the manual that a link may lead to."""
    return {page_url(name) for name in PAGES} | {
        page_url(f"{name}#{anchor}")
        for name in PAGES
        for anchor in re.findall(r'<h\d id="([^"]+)"', rendered(name).html)
    }


def test_the_contents_list_every_page_once():
    assert sorted(name for names in CONTENTS.values() for name in names) == PAGES


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_public_and_its_links_and_images_work(client, name):
    response = client.get(page_url(name))
    assert response.status_code == 200
    html = rendered(name).html
    assert html in response.text
    assert not re.search(r"<script|<style|<[^>]+ style=", html)
    links = {
        page_url(name) + href if href.startswith("#") else href
        for href in re.findall(r'<a href="(?!https://)([^"]+)"', html)
    }
    assert links <= targets()
    for image in re.findall(r'<img src="([^"]+)"', html):
        assert finders.find(image.removeprefix("/static/")), image


def test_only_the_manuals_own_pages_are_served(client):
    assert "<h1" in client.get("/manual/").text
    for path in ("README/", "chairs.md", "../pyproject.toml", "images/"):
        assert client.get(f"/manual/{path}").status_code == 404


def test_every_topic_exists_and_is_for_routes_that_exist():
    routes = [route.name for route in discover()]
    for patterns, _, topic in TOPICS:
        assert page_url(topic) in targets()
        for pattern in patterns.split():
            assert matching(routes, pattern), pattern


@pytest.mark.parametrize(
    ("role", "route", "page"),
    [
        (Role.CHAIR, "desk:steps", "chairs"),
        (Role.CHAIR, "imports:upload", "formats"),
        (Role.CHAIR, "meeting:recommendations", "meeting"),
        (Role.AREA_CHAIR, "meeting:recommendations", "area-chairs"),
        (Role.AREA_CHAIR, "ranking:table", "ranking"),
        (Role.REVIEWER, "advice:draft", "reviewers"),
        (Role.REVIEWER, "peers:queue", "grading"),
    ],
)
def test_help_leads_to_the_page_for_the_route_and_the_role(db, role, route, page):
    venue = make_venue()
    response = client_of(make_member(venue, role)).get(reverse(route, args=[venue.slug]), follow=True)
    [link] = re.findall(r'href="([^"]+)">Help</a>', response.text)
    assert urldefrag(unescape(link)).url == f"/manual/{page}/"
