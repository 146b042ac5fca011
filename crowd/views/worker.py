"""Outsiders' pages. They may be framed by a marketplace, where browsers withhold cookies, so they use none:
the unguessable token in the address is the credential, and also what stops cross-site forgery."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from csp.constants import SELF
from csp.decorators import csp_replace
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt

from crowd import checks, participants, wording, work
from crowd.channels import channel_of
from crowd.channels.calls import MarketError
from crowd.channels.link import OpenLink
from crowd.channels.market import Marketplace
from crowd.channels.mturk import PREVIEW
from crowd.models import Assignment, Batch, Link, Listing
from crowd.models.fields import unguessable
from grading.drafts import autosave_reply, form_for, is_autosave, refuse_autosave
from grading.shown_review import SAMPLE_REVIEW, show_review
from grading.wording import rubric_for
from jobs.compiled import CompiledQuery
from jobs.errors import UserError
from venues.guards import token_guarded

Page = Callable[..., HttpResponseBase]


def worker_page(rows: Any) -> Callable[[Page], Page]:
    """The route's token becomes the view's second argument: one of `rows`, each of which has a batch."""
    with_token = CompiledQuery(lambda token: rows.select_related("batch__venue").filter(token=token))

    def decorate(view: Page) -> Page:
        @wraps(view)
        def guarded(request: HttpRequest, token: str, **arguments: Any) -> HttpResponseBase:
            row = with_token.first(token)
            if row is None:
                return _notice(
                    request, None, "This address is not valid. Check that you copied all of it.", 404
                )
            try:
                row.batch.require_original()
                response = view(request, row, **arguments)
            except MarketError:
                reason = "The marketplace cannot confirm your place just now. Reload this page in a moment."
                response = _notice(request, row.batch, reason, 503)
            except UserError as error:
                finish_url = _finish_url(row) if isinstance(row, Assignment) else ""
                response = _render(
                    request, "notice", row.batch, 403, reason=str(error), finish_url=finish_url
                )
            site = channel_of(row.batch).framed_by
            return _framable(request, response, site) if site else response

        return token_guarded(csrf_exempt(guarded))

    return decorate


def _framable(request: HttpRequest, response: HttpResponseBase, site: str) -> HttpResponseBase:
    def view(request: HttpRequest) -> HttpResponseBase:
        return response

    policy = csp_replace({"frame-ancestors": [site], "form-action": [SELF, site]})
    return policy(xframe_options_exempt(view))(request)


@worker_page(Listing.objects)
def arrive(request: HttpRequest, listing: Listing, channel: str) -> HttpResponse:
    market = channel_of(listing.batch)
    if not isinstance(market, Marketplace) or listing.batch.channel != channel:
        raise UserError("This address is not valid.")
    if request.GET.get("assignmentId") == PREVIEW:
        form = checks.form_asking_for(checks.WORDS[0])(
            shown=SAMPLE_REVIEW, rubric=rubric_for(listing.batch.venue), full=True
        )
        return _render(request, "preview", listing.batch, form=form)
    return redirect("crowd:turn", market.admit(listing, request.GET).token)


@worker_page(Link.objects)
def open_link(request: HttpRequest, link: Link) -> HttpResponse:
    """Only the consent admits anyone, so a mail scanner that opens the link spends no place and no code."""
    channel, error = OpenLink(link.batch), ""
    if link.revoked:
        channel.require_live(link)
    given = request.POST if request.method == "POST" else request.GET
    participant, code = participants.given_id(given.get("participant", "")), given.get("code", "")
    if request.method == "POST":
        try:
            assignment = channel.admit(link, participant, code, given.get("visit", ""))
        except UserError as refusal:
            error = str(refusal)
        else:
            work.consent(assignment)
            return redirect("crowd:turn", assignment.token)
    context = {"by_link": True, "participant": participant, "code": code, "error": error}
    context |= {"visit": unguessable(), "expired": not link.is_live}
    return _render(request, "welcome", link.batch, 403 if error else 200, **context)


@worker_page(Assignment.objects.select_related("link", "listing"))
def assignment_page(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    if assignment.consented_at is None:
        if request.method != "POST":
            return _render(request, "welcome", assignment.batch)
        work.consent(assignment)
    if "finish" in request.POST or "more" in request.POST:
        (work.finish_now if "finish" in request.POST else work.go_on)(assignment)
        return redirect("crowd:turn", assignment.token)
    if task := work.advance(assignment):
        return redirect("crowd:task", assignment.token, task.pk)
    ending: dict[str, Any] = {
        **channel_of(assignment.batch).ending(assignment),
        "may_go_on": work.may_go_on(assignment),
    }
    return _render(
        request, "finished", assignment.batch, assignment=assignment, done=assignment.graded, **ending
    )


@worker_page(Assignment.objects.select_related("link"))
def task_page(request: HttpRequest, assignment: Assignment, number: int) -> HttpResponse:
    """Each task has its own address, so a form that is sent twice cannot land on the next review."""
    task = work.open_task(assignment, number)
    if task is None:
        if is_autosave(request):
            return refuse_autosave("This review has been sent or given back. Reload this page to go on.")
        return redirect("crowd:turn", assignment.token)
    if is_autosave(request) and not work.may_read(assignment):
        return refuse_autosave("This task is no longer open to you.")
    if "skip" in request.POST:
        work.skip(assignment, task)
        return redirect("crowd:turn", assignment.token)
    batch, review = assignment.batch, task.item.review
    review.venue = batch.venue
    form_class = checks.form_asking_for(checks.instructed_word(task))
    form = form_for(
        request,
        batch.venue,
        work.draft_key(task),
        shown=show_review(review),
        full=True,
        form_class=form_class,
    )
    if is_autosave(request):
        return autosave_reply(form)
    if form.is_valid():
        if work.submit(assignment, task, form) and (following := work.hand_out(assignment)):
            return redirect("crowd:task", assignment.token, following.pk)
        return redirect("crowd:turn", assignment.token)
    # A form that comes back with errors is left to its writer, unless its review must no longer be shown.
    if (request.method != "POST" or review.removed) and not work.keeps(assignment, task):
        return redirect("crowd:turn", assignment.token)
    if not work.may_read(assignment):
        raise UserError("This task is no longer open to you.")
    context: dict[str, Any] = {
        "form": form,
        "position": assignment.graded + 1,
        "may_skip": work.may_skip(assignment),
        "finish_url": _finish_url(assignment),
        "held_until": task.expires_at if assignment.link and batch.reward else None,
    }
    return _render(request, "task", batch, **context)


def _finish_url(assignment: Assignment) -> str:
    may = work.may_finish_now(assignment) and not assignment.batch.restored
    return reverse("crowd:turn", args=[assignment.token]) if may else ""


def _notice(request: HttpRequest, batch: Batch | None, reason: str, status: int) -> HttpResponse:
    return _render(request, "notice", batch, status, reason=reason)


def _render(
    request: HttpRequest, page: str, batch: Batch | None, status: int = 200, **context: Any
) -> HttpResponse:
    if batch:
        context |= {
            "batch": batch,
            "channel": channel_of(batch),
            "title": wording.title(batch),
            "warning": wording.CONTENT_WARNING,
            "total_pay": batch.reward * batch.reviews_per_person,
        }
    return render(request, f"crowd/work/{page}.html", context, status=status)
