"""Tokens and addresses. Every call here goes to a stand-in on loopback; other addresses are only parsed."""

import gzip
import io
import shutil
import zipfile

import pytest
from django.db import connection as database

from jobs.errors import UserError
from peerlens import settings as real_settings
from peerlens.operations.doctor import examine
from sync import addresses, tokens
from sync.connecting import connect
from sync.models import Connection
from sync.syncing import sync
from sync.systems import SYSTEMS
from tests.support.factories import client_of, make_member, make_venue, viewer_of
from tests.support.hotcrp import HotCRP
from tests.support.stand_in import Reply
from venues.models import Role


@pytest.fixture
def _usual_hosts(settings):
    settings.SYNC_HOSTS = real_settings.SYNC_HOSTS


@pytest.mark.usefixtures("_usual_hosts")
@pytest.mark.parametrize(
    ("system", "typed", "api"),
    [
        ("hotcrp", "Conf27.HotCRP.com", "https://conf27.hotcrp.com/api/"),
        ("hotcrp", "https://conf27.hotcrp.com/u/1/search?q=x#list", "https://conf27.hotcrp.com/api/"),
        ("hotcrp", "https://conf27.hotcrp.com:443/a/paper.php/7", "https://conf27.hotcrp.com/a/api/"),
        ("openreview", "https://openreview.net/group?id=A.org/2027/B#tab", "https://api2.openreview.net/"),
        ("openreview", "A.org/2027/B", "https://api2.openreview.net/"),
    ],
)
def test_the_public_hosts_may_be_typed_in_any_usual_form(system, typed, api):
    address = SYSTEMS[system].clean_address(typed)
    assert SYSTEMS[system].clean_address(address) == address
    assert str(SYSTEMS[system].api_url(address)) == api
    addresses.check_typed(SYSTEMS[system].api_url(address))


@pytest.mark.usefixtures("_usual_hosts")
@pytest.mark.parametrize(
    "typed",
    [
        "http://conf27.hotcrp.com",
        "https://conf27.hotcrp.com:8443",
        "https://hotcrp.com.example.org",
        "https://nothotcrp.com",
        "https://conf27.hotcrp.com@example.org",
        "https://me:word@conf27.hotcrp.com",
        "https://example.org\\.hotcrp.com",
        "https://example.org#.hotcrp.com",
        "https://localhost",
        "ftp://conf27.hotcrp.com",
        "https://",
        "https://a\nb.hotcrp.com",
    ],
)
def test_other_addresses_are_refused(typed):
    hotcrp = SYSTEMS["hotcrp"]
    with pytest.raises(UserError):
        addresses.check_typed(hotcrp.api_url(hotcrp.clean_address(typed)))


def test_the_command_line_takes_plain_http_on_loopback_only():
    addresses.check_operators(addresses.parse("http://localhost:8080"))
    with pytest.raises(UserError, match="https"):
        addresses.check_operators(addresses.parse("http://conf.example.org"))


def test_a_chair_cannot_name_a_host_that_the_operator_has_not_allowed(db, hotcrp, settings):
    chair = make_member(make_venue("conf"), Role.CHAIR)
    for address, why in [
        (hotcrp.address, "https://"),
        (hotcrp.address.replace("http", "https"), "SYNC_HOSTS"),
    ]:
        sent = {"system": "hotcrp", "address": address, "token": hotcrp.token, "every_minutes": 60}
        page = client_of(chair).post("/v/conf/connection/", sent).text
        assert why in page and hotcrp.token not in page
    assert not hotcrp.calls and not Connection.objects.exists()
    settings.SYNC_HOSTS = [hotcrp.origin.removeprefix("http://")]
    assert connect(viewer_of(chair), "hotcrp", address, hotcrp.token, 60).pk


def test_a_redirect_is_followed_only_within_the_host(venue, hotcrp):
    path = "/conf27/api/searchaction?action=get/jsonrqc&q=&t=all"
    hotcrp.fail("jsonrqc", Reply(b"", 302, {"Location": path}))
    sync(Connection.objects.get())
    with HotCRP() as elsewhere:
        hotcrp.fail("jsonrqc", Reply(b"", 307, {"Location": elsewhere.origin + path}))
        with pytest.raises(UserError, match="does not follow"):
            sync(Connection.objects.get())
    assert not elsewhere.calls


@pytest.mark.parametrize(
    "reply",
    [
        Reply(b"{}", headers={"Content-Length": 10**12}),
        Reply(b" " * 3_000_000, headers={"Content-Length": None}),
        Reply(gzip.compress(b" " * 3_000_000), headers={"Content-Encoding": "gzip"}),
    ],
    ids=["announced", "unannounced", "compressed"],
)
def test_the_size_of_replies_is_limited(venue, hotcrp, monkeypatch, reply):
    monkeypatch.setattr("sync.calls.MOST_BYTES", 2_000_000)
    hotcrp.fail("jsonrqc", reply)
    with pytest.raises(UserError, match="limit of 2 MB"):
        sync(Connection.objects.get())


def test_the_token_is_in_no_row_page_backup_or_archive(venue, chair, hotcrp, peerlens, tmp_path):
    echoed = {"ok": False, "message_list": [{"status": 2, "message": f"<0>Bad {hotcrp.token}"}]}
    hotcrp.fail("jsonrqc", Reply(echoed, 403))
    with pytest.raises(UserError, match=r"Bad \(the token\)"):
        sync(Connection.objects.get())
    encrypted = Connection.objects.get().encrypted_token
    assert tokens.decrypt(encrypted) == hotcrp.token
    peerlens("backup", tmp_path / "backup.zip")
    peerlens("archive", "conf", tmp_path / "archive.zip")
    found = client_of(chair).get("/v/conf/connection/").content
    for name in ("backup.zip", "archive.zip"):
        with zipfile.ZipFile(io.BytesIO((tmp_path / name).read_bytes())) as archive:
            found += b"".join(map(archive.read, archive.namelist()))
    assert hotcrp.address.encode() in found
    assert not [
        each for each in (hotcrp.token, encrypted, tokens.key_file().read_text()) if each.encode() in found
    ]
    assert not tokens.key_file().stat().st_mode & 0o077


def test_another_key_or_a_restore_stops_all_calls_until_a_chair_connects_again(
    venue, chair, hotcrp, settings
):
    hotcrp.calls.clear()
    settings.TOKEN_KEY = "another machine's key"
    with pytest.raises(UserError, match="PEERLENS_TOKEN_KEY"):
        sync(Connection.objects.get())
    Connection.objects.update(encrypted_token="")
    with pytest.raises(UserError, match="restored or copied"):
        sync(Connection.objects.get())
    assert not hotcrp.calls
    said = [finding.text for topic, finding in examine(connect=False) if topic == "Connections"]
    assert "conf is not syncing" in said[-1]
    client_of(chair).post("/v/conf/connection/", {"action": "token", "token": hotcrp.token})
    sync(Connection.objects.get())


def test_a_copy_of_the_database_cannot_use_the_token(db, tmp_path, monkeypatch):
    encrypted = tokens.encrypt("word")
    if database.vendor == "sqlite":
        copy = shutil.copy(database.settings_dict["NAME"], tmp_path)
        monkeypatch.setitem(database.settings_dict, "NAME", copy)
    else:
        original = tokens._site_identity()
        assert original.replace(" ", "").lstrip("-").isdecimal()
        monkeypatch.setattr(tokens, "_site_identity", lambda: f"{original}1")
    with pytest.raises(UserError, match="restored or copied"):
        tokens.decrypt(encrypted)


def test_doctor_says_that_several_machines_need_the_key(db):
    (finding,) = (finding for topic, finding in examine(connect=False) if topic == "Connections")
    assert "Several machines need the same PEERLENS_TOKEN_KEY" in finding.text
