"""The real settings, in a throwaway home. Set DATABASE_URL to test on PostgreSQL."""

import atexit
import os
import secrets
import shutil
import tempfile

os.environ["PEERLENS_HOME"] = tempfile.mkdtemp(prefix="peerlens-test-")
atexit.register(shutil.rmtree, os.environ["PEERLENS_HOME"], ignore_errors=True)
for name in ("PEERLENS_URL", "PEERLENS_PRACTICE_URL", "PEERLENS_SECRET_KEY", "PEERLENS_DEBUG", "EMAIL_URL"):
    os.environ.pop(name, None)
for name in ("PEERLENS_TOKEN_KEY", "PEERLENS_SYNC_HOSTS", "OPENREVIEW_API_BASEURL_V2"):
    os.environ.pop(name, None)
# Every import is followed by a reading. The tests that want its encoder ask for it.
os.environ["PEERLENS_READER_ENCODER"] = "none"
# Playwright keeps an event loop running in the tests' thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

from peerlens.settings import *  # noqa: E402, F403
from peerlens.settings import DATABASE_URL, DATABASES, PEERLENS_HOME  # noqa: E402

# The stored key would need a database in every test that signs something.
SECRET_KEY = secrets.token_urlsafe(50)
# No generated address may reach a real conference system.
SYNC_HOSTS = []
DATABASES["default"]["CONN_MAX_AGE"] = 0
if not DATABASE_URL:
    # A file, so that threads and the live server lock it as they would in production.
    DATABASES["default"]["TEST"] = {"NAME": PEERLENS_HOME / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
