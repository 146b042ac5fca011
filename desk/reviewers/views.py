from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from desk.models import Verdict
from desk.reviewers import carrying, notes, records, retention, thanks
from desk.reviewers.facts import confirmed_flags, recorded_reviews
from inference.models.runs import Run
from inference.staleness import latest_stale_reason
from venues.access import Viewer
from venues.forms import errors_shown_on
from venues.guards import for_chairs
from venues.identities import identities_of
from venues.mail import mail_warnings
from venues.paging import page_of


class NoteForm(forms.Form):
    verdict = forms.ChoiceField(label="Note", choices=[("", "No note"), *Verdict.choices], required=False)
    reason = forms.CharField(
        max_length=notes.LONGEST_REASON,
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Every chair of this and later editions reads it, so name no paper.",
    )


class ProposalForm(forms.Form):
    count = forms.IntegerField(label="Fill the list up to", min_value=1, max_value=100_000)


class ThanksForm(forms.Form):
    message = forms.CharField(
        max_length=thanks.LONGEST_MESSAGE, initial=thanks.USUAL_MESSAGE, widget=forms.Textarea({"rows": 4})
    )


def _common(viewer: Viewer) -> dict[str, Any]:
    return {
        "stale": latest_stale_reason(viewer.venue, Run.Kind.ASSESSMENT),
        "expired": retention.has_expired(viewer.venue),
    }


@for_chairs
def record_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    found = records.open_list(viewer, request.GET.get("q", "").strip(), request.GET.get("order", ""))
    orders = [(name, label) for name, (label, _) in records.ORDERS.items()]
    context = {"page": page_of(request, found), "orders": orders, "tab": "list"}
    return render(request, "reviewers/list.html", context | _common(viewer))


@for_chairs
def record_page(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    member = get_object_or_404(records.people_with_records(viewer), pk=pk)
    form = NoteForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_shown_on(form):
            notes.set_note(viewer, member, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(request.path)
    record = records.open_record(viewer, member)
    if record.note:
        form.initial = {"verdict": record.note.verdict, "reason": record.note.reason}
    findings = Prefetch("flags", confirmed_flags(viewer).order_by("priority"))
    written = recorded_reviews(viewer).filter(reviewer=member).select_related("paper").order_by("pk")
    page = page_of(request, written.prefetch_related(findings))
    context = {
        "record": record,
        "page": page,
        "rows": [(review, record.reviews.get(review.pk)) for review in page],
        "form": form,
        "can_follow": bool(identities_of(member)),
    }
    return render(request, "reviewers/record.html", context | _common(viewer))


@for_chairs
@require_POST
def choose(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    member, chosen = get_object_or_404(records.people_with_records(viewer), pk=pk), "add" in request.POST
    thanks.set_chosen(viewer, member, chosen)
    messages.success(request, f"{member} is {'on' if chosen else 'off'} the list.")
    return redirect("reviewers:best", viewer.venue.slug)


@for_chairs
def best(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    proposal = ProposalForm(request.POST if "propose" in request.POST else None)
    letter = ThanksForm(request.POST if "send" in request.POST else None)
    if proposal.is_valid():
        with errors_shown_on(proposal):
            added = thanks.propose(viewer, proposal.cleaned_data["count"])
            messages.success(request, f"{added:,} added. Nobody is told until you send the thanks.")
            return redirect(request.path)
    if letter.is_valid():
        with errors_shown_on(letter):
            job = thanks.start_thanks(viewer, letter.cleaned_data["message"])
            return redirect("job", viewer.venue.slug, job.pk)
    everyone = records.open_list(viewer, order="best")
    chosen = [record for record in everyone if record.thanks]
    proposal.initial = {"count": thanks.usual_count(everyone)}
    context = {
        "tab": "best",
        "page": page_of(request, chosen),
        "runners_up": [record for record in thanks.candidates(everyone) if not record.thanks][:5],
        "unsent": sum(record.thanks.sent_at is None for record in chosen if record.thanks),
        "listed": len(thanks.listed_names(viewer)),
        "proposal": proposal,
        "letter": letter,
        "warnings": mail_warnings(),
    }
    return render(request, "reviewers/best.html", context | _common(viewer))


@for_chairs
@require_POST
def carry(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    editions = carrying.carry_forward(viewer)
    said = "Later editions now have the records as they stand." if editions else "There is no later edition."
    messages.success(request, said)
    return redirect("desk:reviewer-settings", viewer.venue.slug)
