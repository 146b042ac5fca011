from django import forms

from sync.connecting import SCHEDULES, USUAL_MINUTES
from sync.systems import SYSTEMS


class ScheduleForm(forms.Form):
    every_minutes = forms.TypedChoiceField(
        label="Sync", choices=list(SCHEDULES.items()), coerce=int, initial=USUAL_MINUTES
    )


class TokenForm(forms.Form):
    # A password's widget, so that a page which refuses the form does not hold the token.
    token = forms.CharField(widget=forms.PasswordInput(attrs={"autocomplete": "off"}), max_length=8000)


class ConnectForm(TokenForm, ScheduleForm):
    system = forms.ChoiceField(
        label="Conference system",
        choices=[(key, system.name) for key, system in SYSTEMS.items()],
        widget=forms.RadioSelect,
    )
    address = forms.CharField(
        max_length=500,
        help_text="Of the conference's home page, such as https://example27.hotcrp.com or "
        "https://openreview.net/group?id=Example.org/2027/Conference.",
    )
    field_order = ["system", "address", "token", "every_minutes"]
