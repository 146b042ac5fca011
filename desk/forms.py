from typing import Any

from django import forms

from grading.rubric import PARTS, TEXTS, Rubric
from venues.models import Relation, Role, Venue


class NewVenueForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="As people know it, with its year.")
    slug = forms.CharField(
        label="Short name", max_length=64, help_text="For addresses and commands, such as conf2027."
    )


class VenueForm(forms.ModelForm):
    class Meta:
        model = Venue
        fields = ["name", "slots"]
        labels = {"slots": "Places"}
        help_texts = {"slots": "How many papers the venue will accept."}


class PersonForm(forms.Form):
    email = forms.EmailField(max_length=254)
    name = forms.CharField(max_length=255, required=False, help_text="Masked wherever a review mentions it.")
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.AREA_CHAIR)
    invite = forms.BooleanField(label="Email them a sign-in link", required=False)


class RelationForm(forms.Form):
    paper = forms.CharField(label="Paper id", max_length=255)
    person = forms.CharField(label="Reviewer id or email", max_length=255)
    kind = forms.TypedChoiceField(
        label="Relation", choices=Relation.Kind.choices, coerce=Relation.Kind, initial=Relation.Kind.CONFLICT
    )


class RubricForm(forms.Form):
    LABELS = {
        "instructions": "Instructions",
        "good_example": "A good review",
        "good_example_why": "Why it is good",
        "bad_example": "A bad review",
        "bad_example_why": "Why it is bad",
        "question": "Question",
        "help": "Help",
        "worst": "What 1 means",
        "best": "What 4 means",
    }
    ROWS = {
        "instructions": 6,
        "good_example": 6,
        "good_example_why": 2,
        "bad_example": 3,
        "bad_example_why": 2,
        "help": 3,
    }

    def __init__(self, data: Any, rubric: Rubric, *, locked: bool) -> None:
        super().__init__(data, initial=rubric.wording())
        self.rubric = rubric
        parts = {name: name for name in TEXTS}
        parts |= {f"{criterion.key}_{part}": part for criterion in rubric.criteria for part in PARTS}
        for name, part in parts.items():
            self.fields[name] = forms.CharField(
                label=self.LABELS[part],
                required=False,
                disabled=locked,
                max_length=5000 if part in self.ROWS else 200,
                widget=forms.Textarea({"rows": self.ROWS[part]}) if part in self.ROWS else None,
            )

    def wording(self) -> dict[str, str]:
        return {name: text.replace("\r\n", "\n") for name, text in self.cleaned_data.items()}

    def general(self) -> list[forms.BoundField]:
        return [self[name] for name in TEXTS]

    def by_criterion(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(item.name, [self[f"{item.key}_{part}"] for part in PARTS]) for item in self.rubric.criteria]
