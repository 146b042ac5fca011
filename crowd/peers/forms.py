from typing import Any

from django import forms

from crowd.forms import SelectionForm
from crowd.peers import rules
from crowd.peers.channel import DEFAULT_OPTIONS, Peers
from jobs.errors import UserError
from venues.models import Venue


class TermsForm(forms.Form):
    """Its cleaned data are arguments of `draft_batch`."""

    spread = forms.ChoiceField(
        label="Who grades",
        choices=rules.Spread.choices,
        widget=forms.RadioSelect,
        help_text="Co-reviewers know the paper, but there are usually only two. The committee can give more.",
    )
    pass_on = forms.BooleanField(
        label="If co-reviewers skip a review, or it has none, pass it to the wider committee", required=False
    )
    form = forms.ChoiceField(
        label="What they fill in",
        choices=[
            (rules.Form.SHORT, "Short form: eight ratings, and a passage only for a complaint"),
            (rules.Form.FULL, "Full form: also three passages, an attention check and comments"),
        ],
        widget=forms.RadioSelect,
    )
    graders_per_review = forms.IntegerField(
        label="Most graders a review", min_value=1, max_value=20, initial=3
    )
    reviews_per_person = forms.IntegerField(
        label="Most reviews a person",
        min_value=1,
        max_value=1000,
        initial=Peers.defaults["reviews_per_person"],
    )
    days_open = forms.IntegerField(label="Days to the deadline", min_value=1, max_value=365, initial=7)
    name = forms.CharField(label="Name of the batch (optional)", required=False, max_length=100)

    def __init__(self, venue: Venue, data: Any = None) -> None:
        super().__init__(data, initial=DEFAULT_OPTIONS)
        self.venue = venue

    def clean_spread(self) -> str:
        self._require_graders(self.cleaned_data["spread"])
        return self.cleaned_data["spread"]

    def clean_pass_on(self) -> bool:
        if self.cleaned_data["pass_on"]:
            self._require_graders(rules.Spread.COMMITTEE)
        return self.cleaned_data["pass_on"]

    def _require_graders(self, spread: str) -> None:
        try:
            rules.require_graders(self.venue, spread)
        except UserError as error:
            raise forms.ValidationError(str(error)) from None


class LaunchForm(TermsForm, SelectionForm):
    def terms(self) -> dict[str, Any]:
        return self.selection() | self.other_terms() | {"fixed_graders": self.cleaned_data["fixed_graders"]}


class ReleaseForm(forms.Form):
    note = forms.CharField(
        label="A note to all reviewers (optional)",
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
    )
    sure = forms.BooleanField(label="Release it now. It cannot be taken back.")
