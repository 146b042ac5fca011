"""Settings, all from the environment. docs/operating.md lists the variables."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF

from peerlens.home import open_home, stored_secret

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent

PEERLENS_HOME = open_home()
SECRET_KEY = env.str("PEERLENS_SECRET_KEY", default="") or stored_secret(PEERLENS_HOME)
DEBUG = env.bool("PEERLENS_DEBUG", default=False)

# --- Addresses

PUBLIC_URL = env.str("PEERLENS_URL", default="http://localhost:8000").rstrip("/")
# By address where the site goes by name, so that browsers treat the two as different sites.
PRACTICE_URL = env.str("PEERLENS_PRACTICE_URL", default="http://127.0.0.1:8001").rstrip("/")
LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname or "", *LOOPBACK_HOSTS]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

# --- Marketplaces. Their credentials are no settings: see crowd.channels.calls.credential.

MTURK_ENDPOINT = env.str("PEERLENS_MTURK_ENDPOINT", default="")
PROLIFIC_ENDPOINT = env.str("PEERLENS_PROLIFIC_ENDPOINT", default="https://api.prolific.com")
PROLIFIC_PROJECT = env.str("PEERLENS_PROLIFIC_PROJECT", default="")
MARKETPLACE_TIMEOUT = env.float("PEERLENS_MARKETPLACE_TIMEOUT", default=20)

# --- Applications

OWN_APPS = ["peerlens", "crowd", "inference", "grading", "venues", "jobs"]
INSTALLED_APPS = [
    *OWN_APPS,
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "bootstrap",
    "csp",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
# The modules that register job handlers and scheduled work.
JOB_MODULES = [
    "peerlens.desk.editions",
    "crowd.jobs",
    "crowd.peers.jobs",
    "inference.assessment.jobs",
    "inference.attention.jobs",
    "inference.evaluation.jobs",
    "inference.ranking.jobs",
    "grading.imports.jobs",
    "venues.imports.jobs",
    "venues.signin",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "venues.middleware.GuardMiddleware",
]
ROOT_URLCONF = "peerlens.urls"
WSGI_APPLICATION = "peerlens.wsgi.application"

# --- Database

DATABASE_URL = env.str("DATABASE_URL", default="")
DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url_config(DATABASE_URL)
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": PEERLENS_HOME / "peerlens.sqlite3"}
}
DATABASES["default"] |= {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # Writers queue for the lock when they begin; a deferred transaction would fail on upgrading it.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 90,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-32000",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# --- Pages

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel carries the templates inside this package; a checkout has them beside it.
        "DIRS": [PACKAGE / "templates", PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "venues.templatetags.pages",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "peerlens.navigation.navigation",
            ],
        },
    }
]
FORM_RENDERER = "peerlens.forms.Renderer"
STATIC_URL = "/static/"
# Served from where they are installed, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
TIME_ZONE = env.str("PEERLENS_TIME_ZONE", default="UTC")
USE_I18N = False

# --- Security

AUTH_USER_MODEL = "venues.Account"
LOGIN_URL = "sign-in"
SESSION_COOKIE_AGE = 30 * 24 * 3600
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

# --- Mail

EMAIL_URL = env.str("EMAIL_URL", default="")
if EMAIL_URL:
    globals().update(env.email_url_config(EMAIL_URL))
else:
    EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    EMAIL_FILE_PATH = PEERLENS_HOME / "mail"
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = env.str("PEERLENS_FROM_EMAIL", default=f"Peerlens <peerlens@{ALLOWED_HOSTS[0]}>")

# --- Logs

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}

from peerlens.api_settings import *  # noqa
