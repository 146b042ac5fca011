"""The API's own pages: tokens, the reference, and the OpenAPI document behind it."""

from functools import cache
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from peerlens.api import tokens
from peerlens.api.errors import error_response
from venues.forms import errors_shown_on
from venues.guards import account_of, public, signed_in


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as “nightly import”.")
    days = forms.IntegerField(
        label="Days until it expires", min_value=1, max_value=tokens.MOST_DAYS, initial=tokens.USUAL_DAYS
    )
    read_only = forms.BooleanField(label="It can only read", required=False)


@signed_in
def token_list(request: HttpRequest) -> HttpResponse:
    account, form, secret = account_of(request), TokenForm(request.POST or None), ""
    if form.is_valid():
        with errors_shown_on(form):
            # No redirect: the secret would have to wait in the session.
            secret, form = tokens.create_token(account, **form.cleaned_data), TokenForm()
    context = {"form": form, "secret": secret, "tokens": account.api_tokens.all()}
    return render(request, "api/tokens.html", context)


@signed_in
@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    tokens.revoke_token(get_object_or_404(account_of(request).api_tokens, pk=pk))
    messages.success(request, "Revoked. It stopped working at once.")
    return redirect("api:tokens")


@public
@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")


@public
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(openapi_document())


@public
@csrf_exempt
def unknown(request: HttpRequest, rest: str) -> HttpResponse:
    return error_response(404, "The API has no such route. Routes end with a slash; /api/docs/ lists them.")


@cache
def openapi_document() -> dict[str, Any]:
    from drf_spectacular.generators import SchemaGenerator

    return SchemaGenerator().get_schema(public=True)
