from django.test import Client
from jsonschema import Draft4Validator

from peerlens.api.pages import openapi_document
from peerlens.api.tokens import create_token
from tests.support.factories import run_jobs
from venues.signin import account_for


class Caller:
    """A member with a token. Every answer is checked against the OpenAPI document."""

    def __init__(self, member, **terms):
        self.member, self.account = member, account_for(member.email)
        self.secret = create_token(self.account, "Tests", **terms)
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.secret}"})

    def url(self, path):
        return path if path.startswith(("/", "http")) else f"/api/v1/venues/{self.member.venue.slug}/{path}"

    def call(self, method, path, body=None, *, status=None, files=False):
        options = {} if files or method == "get" else {"content_type": "application/json"}
        response = getattr(self.client, method)(self.url(path), body or {}, **options)
        assert response.status_code == status if status else response.status_code < 300, response.getvalue()
        if response.status_code == 204 or "Content-Disposition" in response:
            return response.getvalue().decode()
        assert_documented(response, method)
        return response.json()["error"] if response.status_code >= 400 else response.json()

    def get(self, path, **query):
        return self.call("get", path, query)

    def rows(self, path, **query):
        return self.get(path, **query)["results"]

    def post(self, path, **body):
        return self.call("post", path, body)

    def finish(self, job):
        run_jobs()
        job = self.get(job["url"])
        assert job["state"] == "done", job["message"]
        return job["result"]


def assert_documented(response, method):
    document = openapi_document()
    operation = response.resolver_match.func.cls.operations[method].run.__name__
    (found,) = (
        each
        for path in document["paths"].values()
        for each in path.values()
        if each["operationId"] == operation
    )
    answer = found["responses"]["4XX" if response.status_code >= 400 else str(response.status_code)]
    schema = answer["content"]["application/json"]["schema"] | {"components": document["components"]}
    Draft4Validator(_with_nulls(schema)).validate(response.json())


def _with_nulls(schema):
    """OpenAPI's `nullable`, as JSON Schema writes it."""
    if isinstance(schema, list):
        return list(map(_with_nulls, schema))
    if not isinstance(schema, dict):
        return schema
    plain = {name: _with_nulls(value) for name, value in schema.items()}
    return {"anyOf": [plain, {"type": "null"}]} if schema.get("nullable") else plain
