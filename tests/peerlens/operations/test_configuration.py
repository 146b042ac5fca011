from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.utils import timezone

from jobs.models import Job, Worker
from jobs.presence import check_in
from jobs.queue import Lane
from peerlens import environment
from peerlens.operations.housekeeping import forget_old_records
from tests.support.site import Site, free_port


@pytest.fixture
def doctor(db, capsys):
    def run(*arguments):
        try:
            call_command("doctor", *arguments)
        except SystemExit:
            return capsys.readouterr().out, False
        return capsys.readouterr().out, True

    return run


@pytest.mark.parametrize(
    "address",
    ["peerlens.example.org", "ftp://example.org", "https://example.org/reviews", "http://example.org:x"],
)
def test_a_bad_address_is_refused_by_name(monkeypatch, address):
    monkeypatch.setenv("PEERLENS_URL", address)
    with pytest.raises(ImproperlyConfigured, match="PEERLENS_URL"):
        environment.site_address("PEERLENS_URL", "")


def test_an_address_is_written_as_browsers_send_it(monkeypatch):
    monkeypatch.setenv("PEERLENS_URL", "https://Peerlens.example.org:443/")
    assert environment.site_address("PEERLENS_URL", "") == "https://peerlens.example.org"


@pytest.mark.parametrize(
    "url", ["mysql://u:hunter2@localhost/d", "postgres://u:hunter2@localhost", "hunter2"]
)
def test_a_bad_database_url_is_refused_without_its_password(url, tmp_path):
    with pytest.raises(ImproperlyConfigured, match="DATABASE_URL") as refusal:
        environment.database(url, tmp_path)
    assert "hunter2" not in str(refusal.value)


def test_a_database_that_is_down_gets_a_plain_error(tmp_path):
    site = Site(tmp_path / "home", f"postgres://u:hunter2@127.0.0.1:{free_port()}/d")
    for command in (["doctor"], ["add-chair", "chair@example.org"]):
        done = site.run(*command, check=False)
        assert done.returncode == 1
        assert "Connection refused" in done.stdout + done.stderr
        assert "Traceback" not in done.stderr and "hunter2" not in done.stdout + done.stderr


def test_the_doctor_finds_waiting_jobs_and_machines_that_disagree(doctor):
    assert doctor()[1]
    Job.objects.create(kind="import", title="Importing")
    printed, healthy = doctor()
    assert "No worker runs these lanes: quick, fit, bulk" in printed and not healthy
    for lane in Lane:
        check_in(lane)
    printed, healthy = doctor()
    assert "differs" not in printed and healthy
    worker = Worker.objects.get(lane="fit")
    worker.setup["PEERLENS_URL"] = "http://localhost:1"
    worker.save()
    assert f"PEERLENS_URL differs between this command and {worker.name}." in doctor()[0]


def test_the_doctor_finds_unsafe_settings(doctor, settings):
    settings.DEBUG, settings.PUBLIC_URL, settings.ALLOWED_HOSTS = True, "http://example.org", ["example.org"]
    printed, healthy = doctor()
    assert "PEERLENS_DEBUG" in printed and "unencrypted" in printed and not healthy


def test_the_doctor_tries_the_site_and_the_mail_server(doctor, settings):
    settings.PUBLIC_URL = f"http://localhost:{free_port()}"
    for name, value in environment.mail_server(url := f"smtp://127.0.0.1:{free_port()}").items():
        setattr(settings, name, value)
    settings.EMAIL_URL = url
    assert doctor()[1]
    printed, healthy = doctor("--connect")
    assert "does not answer" in printed and "does not let us in" in printed and not healthy


def test_health_tells_the_database_from_the_workers(db, client):
    assert client.get("/health", headers={"Host": "any.example.org"}).status_code == 200
    assert client.get("/health/workers/").status_code == 503
    for lane in Lane:
        check_in(lane)
    assert client.get("/health/workers/").json() == {"database": True, "workers": True}
    Worker.objects.filter(lane="bulk").update(seen_at=timezone.now() - timedelta(minutes=5))
    assert client.get("/health/workers/").status_code == 503


def test_typed_in_addresses_are_forgotten_after_a_week(db):
    long_ago = timezone.now() - timedelta(days=8)
    Job.objects.create(kind="sign-in-mail", finished_at=long_ago)
    kept = [
        Job.objects.create(kind="import", venue_id=1, finished_at=long_ago),
        Job.objects.create(kind="new"),
    ]
    forget_old_records()
    assert list(Job.objects.order_by("pk")) == kept
