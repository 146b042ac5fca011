from contextlib import closing

import httpx
import pytest

from crowd.channels import calls
from crowd.practice import local
from crowd.practice.server import PracticeMarketplace, in_background
from tests.crowd.support import Market


@pytest.fixture(scope="session")
def practice_server():
    """One server for all tests, so that boto3's client is built once. Each test gives it a new store."""
    serving = {}
    with (
        in_background(lambda environ, start: serving["market"].serve(environ, start)) as url,
        httpx.Client(base_url=url, trust_env=False) as http,
    ):
        yield url, http, serving


@pytest.fixture
def market(practice_server, tmp_path, settings, monkeypatch):
    url, http, serving = practice_server
    settings.PRACTICE_URL, settings.PEERLENS_HOME = url, tmp_path
    monkeypatch.setattr(calls, "PAUSES", (0, 0, 0))
    for name in ("PROLIFIC_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name, raising=False)
    settings.MTURK_ENDPOINT, settings.PROLIFIC_ENDPOINT = "", url
    with closing(local.open_store()) as store:
        serving["market"] = Market(PracticeMarketplace(store), http)
        yield serving["market"]
