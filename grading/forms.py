"""The grading form: full for crowds, short for reviewers."""

from collections.abc import Iterator
from copy import copy
from functools import cache
from typing import Any

from django import forms

from grading.grades import Answers
from grading.models import Grade
from grading.rubric import BEST, CRITERIA, GROUPS, POOR, QUOTED, WORST, Rubric
from grading.shown_review import ShownReview
from grading.snippets import find_passage

MAX_TEXT = 5000
RECOMMENDATIONS = {"accept": 1, "reject": -1, "borderline": 0}


class GradeForm(forms.Form):
    """Rendered by `grading/form.html`, which also shows any fields that a subclass adds."""

    use_required_attribute = False
    # Set by grading.drafts: the draft that the form shows, and whether a newer one kept it from being saved.
    draft_stamp = ""
    overtaken = False
    text_digest = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(
        self, data: Any = None, *, shown: ShownReview, rubric: Rubric, full: bool, **kwargs: Any
    ) -> None:
        super().__init__(data, **kwargs)
        self.shown, self.rubric, self.full = shown, rubric, full
        self.added_names = [name for name in self.fields if name != "text_digest"]
        # The short form asks for a passage only to back a complaint about objectivity.
        self.quoted = QUOTED if full else GROUPS["Objectivity"]
        self.fields |= {name: copy(field) for name, field in _questions(self.quoted, full).items()}

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("text_digest") not in (None, "", self.shown.digest):
            self.add_error(None, "The review was edited while you worked. Check your answers and send again.")
        self.quotes: dict[str, str | None] = {}
        for key in self.quoted:
            self._clean_quote(key)
        return data

    def _clean_quote(self, key: str) -> None:
        name, data = f"{key}_quote", self.cleaned_data
        if name in self.errors or not (self.full or data.get(key, BEST) <= POOR):
            return
        if data[name]:
            self.quotes[key] = find_passage(self.shown.text, data[name])
            if self.quotes[key] is None:
                self.add_error(name, "These words are not in the review. Select or copy them from its text.")
        elif data[f"{key}_no_quote"]:
            self.quotes[key] = None
        else:
            self.add_error(name, "Quote a passage, or tick “No such passage”.")

    def answers(self) -> Answers:
        data = self.cleaned_data
        passed = self.shown.side in (0, RECOMMENDATIONS[data["recommendation"]]) if self.full else None
        return Answers({key: data[key] for key in CRITERIA}, self.quotes, data.get("feedback", ""), passed)

    def groups(self) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        criteria = {criterion.key: criterion for criterion in self.rubric.criteria}
        for group, keys in GROUPS.items():
            yield group, [{"criterion": criteria[key], **self._fields_of(key)} for key in keys]

    def added_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.added_names]

    def wording(self) -> str:
        """All that sets one blank form's questions apart from another's."""
        return repr((self.rubric.criteria, self.full, [field.label for field in self.added_fields()]))

    def _fields_of(self, key: str) -> dict[str, Any]:
        fields = {"rating": self[key], "chosen": str(self[key].value())}
        if key in self.quoted:
            fields |= {"quote": self[f"{key}_quote"], "no_quote": self[f"{key}_no_quote"]}
        return fields


@cache
def _questions(quoted: tuple[str, ...], full: bool) -> dict[str, forms.Field]:
    """Made once, since making them takes longer than checking the answers. Forms share their widgets."""
    fields: dict[str, forms.Field] = {}
    for key in CRITERIA:
        fields[key] = forms.TypedChoiceField(
            choices=[(rating, rating) for rating in range(WORST, BEST + 1)],
            coerce=int,
            error_messages={"required": "Choose a rating from 1 to 4."},
        )
    for key in quoted:
        fields[f"{key}_quote"] = forms.CharField(required=False, max_length=MAX_TEXT)
        fields[f"{key}_no_quote"] = forms.BooleanField(required=False)
    if full:
        fields["recommendation"] = forms.ChoiceField(
            label="What does this review recommend for the paper?",
            choices=[("accept", "Accept it"), ("reject", "Reject it"), ("borderline", "Neither")],
            widget=forms.RadioSelect,
            error_messages={"required": "Choose an answer."},
        )
        fields["feedback"] = forms.CharField(
            label="Anything to add about the review or this task? (optional)",
            required=False,
            max_length=MAX_TEXT,
            widget=forms.Textarea({"rows": 3}),
        )
    return fields


def initial_from(grade: Grade) -> dict[str, Any]:
    """The form as it was filled in for `grade`, to revise it."""
    initial: dict[str, Any] = {key: round(rating) for key, rating in grade.ratings.items()}
    for key, quote in grade.quotes.items():
        initial |= {f"{key}_quote": quote or "", f"{key}_no_quote": quote is None}
    return initial | {"feedback": grade.feedback}
