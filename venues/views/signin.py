from datetime import timedelta

from django import forms
from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST

from venues import signin
from venues.guards import public, token_guarded
from venues.models import SignInLink
from venues.ratelimit import client_address, within_limit
from venues.sign_in_mail import request_link

# Generous, because a whole department may share one address.
ATTEMPTS_PER_ADDRESS = 30
WINDOW = timedelta(minutes=10)


class EmailForm(forms.Form):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))


@public
def sign_in(request: HttpRequest) -> HttpResponse:
    form = EmailForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "venues/sign_in.html", {"form": form})
    if not within_limit("link requests", client_address(request), ATTEMPTS_PER_ADDRESS, WINDOW):
        return _too_many(request)
    next_url = request.GET.get("next", "")
    if not url_has_allowed_host_and_scheme(next_url, allowed_hosts=None):
        next_url = ""
    request_link(form.cleaned_data["email"].lower(), next_url)
    return render(request, "venues/link_sent.html")


@token_guarded
@csrf_exempt  # signing in changes the CSRF token, so a second tap may bring the old one
def open_link(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST spends the link, because mail scanners follow every link that they see."""
    link = signin.find_link(token)
    if link and link.account == request.user:
        signin.use_link(link)
        return redirect(link.next_url or "/")
    return _sign_in_by(request, link)


@csrf_protect
def _sign_in_by(request: HttpRequest, link: SignInLink | None) -> HttpResponse:
    if link and request.method != "POST" and signin.is_live(link):
        return render(request, "venues/open_link.html")
    if (
        link
        and request.method == "POST"
        and signin.use_link(link, request.COOKIES.get(settings.CSRF_COOKIE_NAME, ""))
    ):
        auth.login(request, link.account)
        return redirect(link.next_url or "/")
    if not within_limit("dead links", client_address(request), ATTEMPTS_PER_ADDRESS, WINDOW):
        return _too_many(request)
    return render(request, "venues/sign_in.html", {"form": EmailForm(), "dead_link": True}, status=410)


@public
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("sign-in")


def _too_many(request: HttpRequest) -> HttpResponse:
    reason = "There have been too many attempts from your network. Try again in ten minutes."
    return render(request, "errors/refused.html", {"reason": reason}, status=429)
