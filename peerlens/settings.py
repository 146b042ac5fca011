"""Settings, all from the environment. docs/operating.md lists the variables."""

from pathlib import Path
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF

from peerlens import environment

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent
VERSION = environment.installed_version()

PEERLENS_HOME = environment.open_home()
SECRET_KEY = env.str("PEERLENS_SECRET_KEY", default="") or environment.StoredSecret()
DEBUG = env.bool("PEERLENS_DEBUG", default=False)

# --- Addresses

PUBLIC_URL = environment.site_address("PEERLENS_URL", "http://localhost:8000")
# By address where the site goes by name, so that browsers treat the two as different sites.
PRACTICE_URL = environment.site_address("PEERLENS_PRACTICE_URL", "http://127.0.0.1:8001")
LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname or "", *LOOPBACK_HOSTS]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

# --- Marketplaces. Their credentials are no settings: see crowd.channels.calls.credential.

MTURK_ENDPOINT = env.str("PEERLENS_MTURK_ENDPOINT", default="")
PROLIFIC_ENDPOINT = env.str("PEERLENS_PROLIFIC_ENDPOINT", default="https://api.prolific.com")
PROLIFIC_PROJECT = env.str("PEERLENS_PROLIFIC_PROJECT", default="")
MARKETPLACE_TIMEOUT = env.float("PEERLENS_MARKETPLACE_TIMEOUT", default=20)
MODEL_URL = env.str("PEERLENS_MODEL_URL", default="")
MODEL_NAME = env.str("PEERLENS_MODEL_NAME", default="")
MODEL_IS_OWN = env.bool("PEERLENS_MODEL_IS_OWN", default=None)  # None: only on loopback
MODEL_TIMEOUT = env.float("PEERLENS_MODEL_TIMEOUT", default=300)
MODEL_MAX_TOKENS = env.int("PEERLENS_MODEL_MAX_TOKENS", default=1000)

# --- The reader. With `none`, it never downloads its encoder.

READER_ENCODER = env.str("PEERLENS_READER_ENCODER", default="") or "minilm"

# --- Conference systems

TOKEN_KEY = env.str("PEERLENS_TOKEN_KEY", default="")
# Those that a chair may type. A leading dot stands for the domain and everything under it.
SYNC_HOSTS = env.str("PEERLENS_SYNC_HOSTS", default=".hotcrp.com,.openreview.net").replace(",", " ").split()
SYNC_TIMEOUT = env.float("PEERLENS_SYNC_TIMEOUT", default=120)

# --- Applications

OWN_APPS = ["peerlens", "sync", "desk", "crowd", "inference", "grading", "venues", "jobs"]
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
    "sync.jobs",
    "desk.editions",
    "desk.refreshing",
    "crowd.jobs",
    "crowd.model_grader.running",
    "crowd.peers.jobs",
    "inference.assessment.jobs",
    "desk.area_chairs.jobs",
    "desk.attention.jobs",
    "desk.attention.reading",
    "desk.own_reviews.jobs",
    "desk.printing.jobs",
    "desk.reviewers.jobs",
    "inference.evaluation.jobs",
    "inference.ranking.jobs",
    "grading.imports.jobs",
    "venues.imports.jobs",
    "venues.outbox.sending",
    "venues.sign_in_mail",
    "venues.ratelimit",
    "peerlens.operations.housekeeping",
]
MIDDLEWARE = [
    "peerlens.operations.health.HealthMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "peerlens.operations.logs.RequestLogMiddleware",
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
DATABASES = {"default": environment.database(DATABASE_URL, PEERLENS_HOME)}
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
                "peerlens.manual.help_link.help_link",
            ],
        },
    }
]
FORM_RENDERER = "peerlens.forms.Renderer"
# Like the templates, the manual is inside this package in the wheel and beside it in a checkout.
MANUAL_FOLDER = PACKAGE / "docs" if (PACKAGE / "docs").is_dir() else PACKAGE.parent / "docs"
STATIC_URL = "/static/"
STATICFILES_DIRS = [("manual/images", MANUAL_FOLDER / "images")]
# Served from where they are installed, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
TIME_ZONE = environment.time_zone()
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
if PUBLIC_URL.startswith("https:"):
    # Peerlens speaks no TLS itself, so an HTTPS address means that a proxy stands in front of it.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Browsers' preload lists bind a whole domain for years, which is for its owner to choose.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

# --- Mail

EMAIL_URL = env.str("EMAIL_URL", default="")
if EMAIL_URL:
    globals().update(environment.mail_server(EMAIL_URL))
else:
    EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    EMAIL_FILE_PATH = PEERLENS_HOME / "mail"
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = env.str("PEERLENS_FROM_EMAIL", default=f"Peerlens <peerlens@{ALLOWED_HOSTS[0]}>")

# --- Logs

LOG_REQUESTS = env.bool("PEERLENS_LOG_REQUESTS", default=False)
FORMATTER = "logging.Formatter" if DEBUG else "peerlens.operations.logs.DiscreetFormatter"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"class": FORMATTER, "format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "filters": {"no_repeats": {"()": "peerlens.operations.logs.NoRepeats"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "line", "filters": ["no_repeats"]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "peerlens.requests": {"level": "INFO"}},
}

from peerlens.api_settings import *  # noqa
