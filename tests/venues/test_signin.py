import re
from copy import deepcopy
from datetime import timedelta

import httpx
import pytest
from django.db.models import F
from django.test import Client

from tests.support.factories import make_member, make_venue, run_jobs
from venues.access import Viewer
from venues.models import Role, SignInLink
from venues.signin import account_for, guest_account_for, make_link


@pytest.fixture
def member(db):
    return make_member(make_venue(), Role.CHAIR)


def is_signed_in(client):
    return "_auth_user_id" in client.session


def test_a_scanner_following_a_link_does_not_spend_it(member, client):
    link = make_link(account_for(member.email), "/there")
    assert Client().get(link).status_code == 200
    assert client.post(link).url == "/there"
    assert is_signed_in(client)


def test_a_used_link_still_leads_its_owner_on(member, client):
    link = make_link(account_for(member.email), "/there")
    client.post(link)
    assert client.get(link).url == "/there"


@pytest.mark.parametrize("first_reply_arrives", [False, True])
def test_a_double_tap_on_sign_in_signs_in(member, first_reply_arrives):
    link = make_link(account_for(member.email), "/there")
    phone, other = Client(enforce_csrf_checks=True), Client(enforce_csrf_checks=True)
    form, others = ({"csrfmiddlewaretoken": each.get(link).context["csrf_token"]} for each in (phone, other))
    assert phone.post(link).status_code == 403
    cookies = deepcopy(phone.cookies)
    phone.post(link, form)
    if not first_reply_arrives:
        phone.cookies = deepcopy(cookies)
    assert phone.post(link, form).url == "/there" and is_signed_in(phone)
    assert other.post(link, others).status_code == 410

    SignInLink.objects.update(used_at=F("used_at") - timedelta(minutes=2))
    phone.cookies = cookies
    assert phone.post(link, form).status_code == 410


@pytest.mark.parametrize("fault", ["used", "expired", "altered"])
def test_a_dead_link_is_refused_with_a_way_to_get_another(member, client, fault):
    link = make_link(account_for(member.email), life=timedelta(days=-1 if fault == "expired" else 1))
    if fault == "used":
        Client().post(link)
    if fault == "altered":
        link = link[:-2] + "/"
    for reply in (client.get(link), client.post(link)):
        assert reply.status_code == 410
        assert "Email me a link" in reply.text
    assert not is_signed_in(client)


def test_asking_for_a_link_does_not_reveal_who_has_an_account(member, client, mailoutbox):
    known = client.post("/sign-in/", {"email": member.email.upper()})
    unknown = client.post("/sign-in/", {"email": "nobody@example.org"})
    assert (known.status_code, known.text) == (unknown.status_code, unknown.text)
    run_jobs()
    assert [mail.to for mail in mailoutbox] == [[member.email]]


def test_a_link_never_leads_to_another_site(member, client, mailoutbox):
    client.post("/sign-in/?next=https://example.net/", {"email": member.email})
    run_jobs()
    assert client.post(re.search(r"http\S+", mailoutbox[0].body)[0]).url == "/"


def test_link_requests_are_limited_by_email_and_by_network(member, client, mailoutbox):
    statuses = []
    # Twice the limit and one more, in case a window ends on the way.
    for _ in range(61):
        statuses.append(client.post("/sign-in/", {"email": member.email}).status_code)
        run_jobs()
    assert statuses[0] == 200
    assert 429 in statuses
    assert 5 <= len(mailoutbox) <= 10


def test_guessing_links_is_limited(db, client):
    assert {client.post(f"/sign-in/guess{number}/").status_code for number in range(61)} == {410, 429}


def test_a_guest_link_opens_one_venue_as_a_reviewer(member):
    elsewhere = make_member(make_venue(), Role.CHAIR, email=member.email)
    guest = guest_account_for(member)
    assert Viewer.of(guest, member.venue.slug).role == Role.REVIEWER
    assert Viewer.of(guest, elsewhere.venue.slug) is None


def test_a_served_site_mails_a_link_through_its_worker(site, new_page):
    site.run("add-chair", "chair@example.org")
    with site.running("serve"):
        assert httpx.get(f"{site.url}/static/peerlens/site.css").status_code == 200
        page = new_page()
        page.goto(f"{site.url}/sign-in/")
        page.get_by_label("Email").fill("chair@example.org")
        page.get_by_role("button", name="Email me a link").click()
        mail = ""
        for _ in range(300):
            if mail := "".join(path.read_text() for path in site.home.glob("mail/*")):
                break
            page.wait_for_timeout(100)
        assert f"{site.url}/sign-in/" in mail
