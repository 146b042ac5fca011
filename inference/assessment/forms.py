from typing import Any

from django import forms

from inference.assessment.model_files import check_size, keep_model_file
from inference.assessment.options import DEFAULT_ENCODER, MAX_SEED, Options
from inference.editions import earlier_editions
from inference.models.runs import Run
from inference.pgpr.vectors import NO_ENCODER
from jobs.errors import UserError
from venues.access import Viewer, memberships
from venues.models import Role

# Other names and folders are for the command line: they make the server download or open what is named.
ENCODERS = {
    DEFAULT_ENCODER: "Fast: MiniLM's token vectors (seconds)",
    "minilm": "Full: MiniLM (minutes)",
    "scibert": "Full: SciBERT, as in the paper (slow without a GPU)",
    NO_ENCODER: "None: scores and counted features only",
}


class AssessForm(forms.Form):
    history = forms.MultipleChoiceField(
        label="Earlier editions to learn from", required=False, widget=forms.CheckboxSelectMultiple
    )
    slots = forms.IntegerField(
        label="Places",
        min_value=1,
        max_value=10**6,
        required=False,
        help_text="How many papers will be accepted, if you know.",
    )
    encoder = forms.ChoiceField(
        label="Reading the text", help_text="The model is downloaded once. No review leaves this server."
    )
    keep_model = forms.BooleanField(required=False)
    model = forms.FileField(
        label="Start from a saved model",
        required=False,
        help_text="A .safetensors file from an earlier edition.",
    )
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, required=False)

    def __init__(self, viewer: Viewer, latest: Run | None, data: Any = None, files: Any = None) -> None:
        venue = self.venue = viewer.venue
        first = Options(
            [earlier.slug for earlier in earlier_editions(venue)],
            encoder=NO_ENCODER if venue.simulated else DEFAULT_ENCODER,
        )
        last = Options.from_json(latest.settings) if latest else first
        initial = last.to_json() | {"slots": last.slots or venue.slots, "keep_model": True}
        super().__init__(data, files, initial=initial)

        fields: dict[str, Any] = self.fields
        fields["encoder"].choices = list(({last.encoder: last.encoder} | ENCODERS).items())
        chaired = memberships(viewer.account).filter(role=Role.CHAIR) if viewer.account else []
        others = [
            member.venue for member in chaired if member.venue != venue and member.venue.cut is not None
        ]
        fields["history"].choices = [(other.slug, other.name) for other in others]
        if not others:
            del fields["history"]
        self.last_model = venue.model_files.defer("data").filter(digest=last.model_file).first()
        if self.last_model:
            fields["keep_model"].label = f"Start from {self.last_model.name} again"
        else:
            del fields["keep_model"]

    def clean_model(self) -> Any:
        if upload := self.cleaned_data["model"]:
            try:
                check_size(upload.size)
            except UserError as error:
                raise forms.ValidationError(str(error)) from error
        return upload

    def save(self) -> Options:
        """Keeps an uploaded model, for the worker to read."""
        data = self.cleaned_data
        file = self.last_model if data.get("keep_model") else None
        if upload := data["model"]:
            file = keep_model_file(self.venue, upload.name, upload.read())
        return Options(
            data.get("history", []),
            data["slots"],
            data["encoder"],
            data["seed"] or 0,
            file.digest if file else "",
        )
