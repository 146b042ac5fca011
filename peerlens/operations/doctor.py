"""Looks for what is misconfigured, and says how to put it right."""

import shutil
from collections.abc import Callable, Iterator
from datetime import timedelta
from enum import StrEnum
from typing import Any, NamedTuple

import httpx
from django.conf import settings
from django.core import checks, mail
from django.db import Error, connection
from django.utils import timezone

from jobs.database import prepare_database
from jobs.errors import UserError
from jobs.models import Job
from jobs.presence import lanes_without_a_worker, running_workers, shared_setup
from jobs.storage import DISK_FULL, database_server_is_full, full_folder
from sync.models import Connection
from sync.status import Status
from sync.tokens import key_file
from venues.access import Viewer
from venues.mail import mail_warnings
from venues.models import Account, Mail
from venues.outbox.queueing import UNSENT

LEAST_FREE_BYTES = 2 * 10**9
# What one more `peerlens serve` may open.
CONNECTIONS_A_MACHINE = 26
MOST_CLOCK_SECONDS = 5
SHORTEST_TOKEN_KEY = 20


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"


class Finding(NamedTuple):
    level: Level
    text: str


Findings = Iterator[Finding]


def examine(*, connect: bool) -> Iterator[tuple[str, Finding]]:
    """Each finding with its topic. Nothing but the database is contacted unless `connect` is set."""
    topics: dict[str, Callable[[], Findings]] = {"Home": _home, "Address": _address}
    try:
        prepare_database()
    except (Error, UserError, OSError) as error:
        yield "Database", Finding(Level.PROBLEM, f"Cannot use it: {' '.join(str(error).split())}")
    else:
        topics |= {"Database": _database, "Security": _security, "Chairs": _chairs, "Workers": _workers}
        topics |= {"Connections": _connections}
    if connect:
        topics |= {"Proxy": _reach_site, "Mail": _reach_mail_server}
    for topic, check in topics.items():
        for finding in check():
            yield topic, finding


def _home() -> Findings:
    home = settings.PEERLENS_HOME
    free = shutil.disk_usage(home).free
    level = Level.OK if free >= LEAST_FREE_BYTES else Level.WARNING
    if full := full_folder():
        yield Finding(Level.PROBLEM, f"{DISK_FULL} Make room in {full}.")
    else:
        yield Finding(level, f"{home}, with {free / 1e9:,.1f} GB free.")
    if home.stat().st_mode & 0o077:
        yield Finding(Level.WARNING, f"Other users of this machine can open it. Run `chmod 700 {home}`.")


def _address() -> Findings:
    if settings.PUBLIC_URL.startswith("http:") and settings.ALLOWED_HOSTS[0] not in settings.LOOPBACK_HOSTS:
        advice = "Put an HTTPS proxy in front, and begin PEERLENS_URL with https://."
        yield Finding(Level.PROBLEM, f"Reviews and sign-in links would travel unencrypted. {advice}")
    else:
        yield Finding(Level.OK, settings.PUBLIC_URL)
    for warning in mail_warnings():
        yield Finding(Level.WARNING, warning)


def _database() -> Findings:
    if connection.vendor == "sqlite":
        yield Finding(Level.OK, f"SQLite, in {connection.settings_dict['NAME']}. It serves one machine.")
        return
    yield Finding(Level.OK, f"PostgreSQL {_ask('SHOW server_version')}.")
    if database_server_is_full():
        yield Finding(Level.PROBLEM, f"{DISK_FULL} Make room on the database's server.")
    if _ask("SHOW server_encoding") != "UTF8":
        yield Finding(
            Level.PROBLEM, "Its encoding is not UTF-8. Restore a backup into one made with -E UTF8."
        )
    for setting in ("fsync", "synchronous_commit"):
        if _ask(f"SHOW {setting}") == "off":
            yield Finding(Level.WARNING, f"{setting} is off, so a power cut can lose acknowledged grades.")
    spare = int(_ask("SHOW max_connections")) - _ask("SELECT sum(numbackends) FROM pg_stat_database")
    if spare < CONNECTIONS_A_MACHINE:
        yield Finding(Level.WARNING, f"Only {spare} more connections are allowed. Raise max_connections.")
    drift = abs((_ask("SELECT clock_timestamp()") - timezone.now()).total_seconds())
    if drift > MOST_CLOCK_SECONDS:
        yield Finding(Level.PROBLEM, f"Its clock is {drift:.0f} s from this machine's. Run NTP on both.")


def _ask(query: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()[0]


def _security() -> Findings:
    if settings.DEBUG:
        yield Finding(Level.PROBLEM, "PEERLENS_DEBUG is set, so error pages and logs show reviews. Unset it.")
    elif settings.PUBLIC_URL.startswith("https:"):
        messages = checks.run_checks(tags=[checks.Tags.security], include_deployment_checks=True)
        failures = [Finding(Level.PROBLEM, each.msg) for each in messages if not each.is_silenced()]
        yield from failures or [Finding(Level.OK, "Django's deployment checks pass.")]


def _chairs() -> Findings:
    if count := Account.objects.filter(creates_venues=True).count():
        yield Finding(Level.OK, f"People who can create venues: {count}.")
    else:
        yield Finding(Level.WARNING, "Nobody can create a venue. Run `peerlens add-chair EMAIL`.")


def _workers() -> Findings:
    workers = list(running_workers())
    if lanes := ", ".join(lanes_without_a_worker()):
        waiting = Job.objects.filter(state=Job.State.QUEUED).count()
        yield Finding(
            Level.PROBLEM if waiting else Level.WARNING,
            f"No worker runs these lanes: {lanes}. Jobs waiting: {waiting}. "
            "Start `peerlens serve` or `peerlens worker`.",
        )
    else:
        yield Finding(Level.OK, f"{len(workers)} processes are running.")
    for what, ours in shared_setup().items():
        if others := ", ".join(worker.name for worker in workers if worker.setup.get(what) != ours):
            yield Finding(Level.WARNING, f"{what} differs between this command and {others}.")
    failed = Job.objects.filter(state=Job.State.FAILED, finished_at__gt=timezone.now() - timedelta(days=1))
    if kinds := ", ".join(sorted(set(failed.values_list("kind", flat=True)))):
        yield Finding(Level.WARNING, f"Jobs that failed in the last day: {failed.count()} ({kinds}).")
    stuck = Mail.objects.filter(state__in=UNSENT).exclude(problem="")
    if count := stuck.count():
        yield Finding(
            Level.WARNING, f"Messages that have not gone out: {count}. Each venue's Mail page says why."
        )


def _connections() -> Findings:
    connected = list(Connection.objects.select_related("venue"))
    machines = {worker.name.rpartition(" (")[0] for worker in running_workers()}
    advice = "Several machines need the same PEERLENS_TOKEN_KEY, set to a long random string."
    if settings.TOKEN_KEY:
        short = len(settings.TOKEN_KEY) < SHORTEST_TOKEN_KEY
        finding = "PEERLENS_TOKEN_KEY is short enough to guess." if short else "PEERLENS_TOKEN_KEY is set."
        yield Finding(Level.WARNING if short else Level.OK, finding)
    elif connection.vendor == "postgresql" and (connected or len(machines) > 1):
        level = Level.PROBLEM if connected and len(machines) > 1 else Level.WARNING
        yield Finding(level, f"Conference systems' tokens can be read on one machine only. {advice}")
    else:
        yield Finding(Level.OK, f"The key to conference systems' tokens is {key_file()}. {advice}")
    for each in connected:
        status = Status(Viewer.operator(each.venue), each)
        if status.state != "following":
            why = status.token_problem or (each.last_error if each.failures else "It waits for a chair.")
            yield Finding(Level.WARNING, f"{each.venue.slug} is not syncing. {why}")


def _reach_site() -> Findings:
    try:
        status = httpx.get(f"{settings.PUBLIC_URL}/sign-in/", timeout=10).status_code
    except httpx.HTTPError as error:
        yield Finding(Level.PROBLEM, f"{settings.PUBLIC_URL} does not answer: {error}")
        return
    if status == httpx.codes.OK:
        yield Finding(Level.OK, "The sign-in page answers at the public address.")
    elif status == httpx.codes.MOVED_PERMANENTLY:
        yield Finding(Level.PROBLEM, "The site redirects to itself. The proxy must set X-Forwarded-Proto.")
    else:
        yield Finding(Level.PROBLEM, f"The sign-in page answers with status {status}.")


def _reach_mail_server() -> Findings:
    if settings.EMAIL_URL:
        try:
            with mail.get_connection():
                yield Finding(Level.OK, "The mail server lets us in.")
        except OSError as error:
            yield Finding(Level.PROBLEM, f"The server in EMAIL_URL does not let us in: {error}")
