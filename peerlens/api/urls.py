from django.urls import include, path, re_path

from peerlens.api import pages

app_name = "api"
urlpatterns = [
    path("tokens/", pages.token_list, name="tokens"),
    path("tokens/<int:pk>/revoke/", pages.revoke, name="revoke"),
    path("docs/", pages.docs, name="docs"),
    path("v1/openapi.json", pages.schema, name="schema"),
    path("v1/", include("peerlens.api.v1.urls")),
    re_path(r"^v(?P<rest>[0-9][\s\S]*)$", pages.unknown, name="unknown"),
]
