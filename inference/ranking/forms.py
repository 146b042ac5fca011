from typing import Any

from django import forms

from inference.bopa.result import DEFAULT_TIME_LIMIT
from inference.ranking.options import MAX_SEED, MAX_TIME_LIMIT, Method, Options
from inference.ranking.what_if import Exclusion
from jobs.errors import UserError
from venues.access import Viewer


class RankForm(forms.Form):
    slots = forms.IntegerField(
        min_value=1, max_value=10**6, label="Places", help_text="How many papers the venue will accept."
    )
    method = forms.ChoiceField(
        widget=forms.RadioSelect,
        initial=Method.CALIBRATED,
        choices=[
            (Method.CALIBRATED, "Calibrated: reads the scores, allowing for lenient and erratic reviewers"),
            (Method.BOPA, "BOPA: reads only the order in which each reviewer put their papers"),
        ],
    )
    reliability = forms.BooleanField(
        required=False,
        label="With BOPA, learn how reliable each reviewer is",
        help_text="The calibrated method always does.",
    )
    weight_by_grades = forms.BooleanField(
        required=False,
        label="Count well-graded reviews for more",
        help_text="Uses each review's quality from the latest assessment. Ungraded reviews count as usual.",
    )
    seed = forms.IntegerField(initial=0, min_value=0, max_value=MAX_SEED)
    time_limit = forms.FloatField(
        initial=int(DEFAULT_TIME_LIMIT),
        max_value=MAX_TIME_LIMIT,
        label="Time limit in seconds",
        help_text="Sampling stops sooner once it has converged, which takes seconds at most venues.",
    )

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            try:
                self.options = Options(**self.cleaned_data)
            except UserError as error:
                raise forms.ValidationError(str(error)) from None
        return self.cleaned_data


class ExclusionForm(forms.Form):
    reviews = forms.CharField(
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 2}),
        label="Reviews to leave out",
        help_text="Their ids, one a line.",
    )
    reviewers = forms.CharField(
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 2}),
        label="Reviewers to leave out",
        help_text="Their names, emails or ids, one a line.",
    )

    def __init__(self, viewer: Viewer, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.viewer = viewer
        if not viewer.is_chair:
            del self.fields["reviewers"]

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            names = (
                [*filter(None, map(str.strip, self.cleaned_data.get(field, "").splitlines()))]
                for field in ("reviews", "reviewers")
            )
            try:
                self.exclusion = Exclusion.named(self.viewer, *names)
            except UserError as error:
                raise forms.ValidationError(str(error)) from None
        return self.cleaned_data
