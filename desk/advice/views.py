from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.debug import sensitive_post_parameters

from desk.advice.drafts import check_members_draft, scale_of
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_committee
from venues.scale import Scale


class DraftForm(forms.Form):
    text = forms.CharField(label="Your draft", widget=forms.Textarea({"rows": 14, "autocomplete": "off"}))
    score = forms.TypedChoiceField(label="Your score", coerce=float, empty_value=None, required=False)

    def __init__(self, scale: Scale | None, *arguments: Any) -> None:
        super().__init__(*arguments)
        if scale is None:
            del self.fields["score"]
        else:
            levels = [(str(level.value), level.label) for level in scale.levels]
            self.fields["score"].choices = [("", "Not decided yet"), *levels]  # type: ignore[attr-defined]


@sensitive_post_parameters()
@for_committee
def check_draft(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form, advice = DraftForm(scale_of(viewer), request.POST or None), None
    if form.is_valid():
        try:
            advice = check_members_draft(viewer, form.cleaned_data["text"], form.cleaned_data.get("score"))
        except UserError as error:
            form.add_error(None, str(error))
    return render(request, "advice/draft.html", {"form": form, "advice": advice})
