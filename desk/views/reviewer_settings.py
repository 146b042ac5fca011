from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from desk.own_reviews import advice
from desk.reviewers import retention
from inference.editions import later_editions
from venues.access import Viewer
from venues.guards import for_chairs


class SettingsForm(forms.Form):
    shows_advice = forms.BooleanField(
        label="Show reviewers the model's advice on their reviews",
        required=False,
        help_text="For each review with a finding whose paper is undecided, including those that are here "
        "already, its writer gets one mail. They can answer that the finding is wrong. They never see "
        "allegations, grades, or anything that rests on other people's reviews.",
    )
    months_kept = forms.IntegerField(
        label="Months to keep reviewers' records",
        required=False,
        min_value=1,
        max_value=retention.MOST_MONTHS,
        help_text="Counted from the last change to the reviews or decisions. Then the records close, and the "
        "notes, the thanks and the copies in later editions are deleted. Leave it empty to keep them.",
    )


@for_chairs
def reviewer_settings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    venue = viewer.venue
    initial = {"shows_advice": advice.is_shown(venue), "months_kept": retention.months_kept(venue)}
    form = SettingsForm(request.POST or None, initial=initial)
    if form.is_valid():
        with transaction.atomic():
            advice.set_shown(viewer, form.cleaned_data["shows_advice"])
            retention.set_months_kept(viewer, form.cleaned_data["months_kept"])
        messages.success(request, "Saved.")
        return redirect(request.path)
    context = {
        "tab": "settings",
        "form": form,
        "until": retention.kept_until(venue),
        "expired": retention.has_expired(venue),
        "has_later_edition": bool(later_editions(venue)),
    }
    return render(request, "reviewers/settings.html", context)
