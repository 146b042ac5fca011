from django import forms

from desk.meeting.agenda import LONGEST_AGENDA
from desk.meeting.bulk import USUAL_CERTAINTY, Hold, Rule
from venues.models import Paper

MEANINGS = [*Paper.Outcome.choices, ("", "Neither")]


class LabelForm(forms.Form):
    label = forms.CharField(label="Label", max_length=60, help_text="Such as Oral, Poster or Workshop.")
    outcome = forms.ChoiceField(
        label="It means", choices=MEANINGS, initial=Paper.Outcome.ACCEPT, required=False
    )


class ProposalForm(forms.Form):
    rule = forms.TypedChoiceField(
        choices=Rule.choices, coerce=Rule, required=False, empty_value=Rule.ACCEPT_CLEAR
    )
    certainty = forms.IntegerField(min_value=51, max_value=99, required=False)
    include = forms.MultipleChoiceField(choices=Hold.choices, required=False)

    def clean_certainty(self) -> int:
        return self.cleaned_data["certainty"] or USUAL_CERTAINTY


class AgendaForm(forms.Form):
    size = forms.IntegerField(
        label="How many papers do you have time for?",
        min_value=1,
        max_value=LONGEST_AGENDA,
        help_text="At five minutes each, an hour takes 12.",
    )


class AgendaPaperForm(forms.Form):
    paper = forms.CharField(label="Add a paper by its id", max_length=255)
