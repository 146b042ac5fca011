"""Turkle, the peer of the load benchmark, on the same reviews and under the same gunicorn as Peerlens."""

import csv
import json
import os
import re
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.ops_graders import Browser, Grader
from tests.support.site import free_port, wait_for

# Its wheel has no project of its own.
PROJECT = {
    "settings.py": """
import os
SECRET_KEY, ALLOWED_HOSTS, ROOT_URLCONF = "benchmark", ["127.0.0.1"], "urls"
STATIC_URL, USE_TZ, TURKLE_AUTO_ACCEPT_DEFAULT = "/static/", True, True
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
DATABASES = {"default": {
    "ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"], "CONN_MAX_AGE": 300,
}}
INSTALLED_APPS = ["turkle", "guardian", "djaa_list_filter2", "rest_framework", "rest_framework.authtoken"] + [
    f"django.contrib.{app}" for app in "admin auth contenttypes sessions messages staticfiles".split()
]
AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend", "guardian.backends.ObjectPermissionBackend",
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {
    "context_processors": [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ],
}}]
""",
    "urls.py": """
from django.contrib import admin
from django.urls import include, path
urlpatterns = [
    path("", include("turkle.urls")), path("", include("django.contrib.auth.urls")),
    path("admin/", admin.site.urls),
]
""",
    "fill.py": """
import json, sys, django
django.setup()
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.test import Client
from turkle.models import Batch, Project, Task
call_command("migrate", verbosity=0, skip_checks=True)
texts, users = json.load(sys.stdin)
project = Project.objects.create(name="Grading", html_template="<p>${text}</p><input name='structure'>")
batch = Batch.objects.create(project=project, name="Reviews", assignments_per_task=3)
Task.objects.bulk_create((Task(batch=batch, input_csv_fields={"text": text}) for text in texts), 500)
connection.cursor().execute("ANALYZE")
for number in range(users):
    client = Client()
    client.force_login(User.objects.create(username=f"grader{number}"))
    print(client.cookies["sessionid"].value)
""",
}


class TurkleGrader(Grader):
    def fill_in(self, browser: Browser, page: str) -> dict[str, object] | None:
        frame = re.search(r"/task/\d+/assignment/iframe/\d+/", page)
        assert frame, "Turkle gave no task."
        form, _ = browser.send(frame[0])
        return self.answers(form[:40])


@contextmanager
def turkle_graders(python: Path, folder: Path, url: str, reviews: Path, users: int) -> Iterator[list[Grader]]:
    """Serve the reviews from the empty PostgreSQL database at `url`, and yield signed-in graders."""
    for name, code in PROJECT.items():
        (folder / name).write_text(code)
    user, host, database_port, database = re.fullmatch(r"postgres://(\w+)@(.+):(\d+)/(\w+)", url).groups()
    env = os.environ | {"PGUSER": user, "PGHOST": host, "PGPORT": database_port, "PGDATABASE": database}
    env |= {"DJANGO_SETTINGS_MODULE": "settings", "PYTHONPATH": str(folder)}
    with reviews.open(newline="") as file:
        given = json.dumps([[row["text"] for row in csv.DictReader(file)], users])
    sessions = subprocess.check_output(
        [python, "fill.py"], input=given, text=True, env=env, cwd=folder
    ).split()
    port = free_port()
    options = [f"--bind=127.0.0.1:{port}", "--workers=2", "--threads=4", "--preload", "--log-level=warning"]
    command = [python, "-m", "gunicorn", *options, "django.core.wsgi:get_wsgi_application()"]
    with subprocess.Popen(command, env=env, cwd=folder) as server:
        try:
            wait_for(lambda: _listens(port))
            yield [TurkleGrader(port, "/batch/1/accept_next_task/", {"sessionid": key}) for key in sessions]
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
