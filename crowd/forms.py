"""The terms of a new batch, and the other values that chairs type."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from django import forms

from crowd import batches, overlaps, wording
from crowd.channels import channel_class
from crowd.models import Batch
from inference.selection import RANDOM_SHARE, Strategy
from jobs.errors import UserError
from venues.access import Viewer

SECTIONS = {
    "Which reviews": (
        "strategy",
        "amount",
        "unit",
        "picked",
        "random_percent",
        "graders_per_review",
        "name",
        "fixed_graders",
    ),
    "Pay": ("practice", "reward", "currency", "minutes", "reviews_per_person", "budget", "days_open"),
    "Who may take part": ("masters", "min_approval", "min_approved", "countries", "custom"),
    "Quality control": ("gold", "exclude_marked", "doubtful", "stop_at_sd"),
    "What workers see first": ("contact", "consent_text"),
}
KEEP = "keep"  # in place of a strategy, when a draft is edited
QUALIFICATIONS = SECTIONS["Who may take part"]
NOT_ASKED = {
    "mturk": ("currency", "reviews_per_person"),
    "prolific": ("currency", "masters", "custom"),
    "link": ("practice", "doubtful", *QUALIFICATIONS),
}
GOING_LIVE = {"prolific": "To publish on Prolific itself, set PROLIFIC_TOKEN for the server and its worker."}


class SelectionForm(forms.Form):
    """Which reviews go into a batch, on any channel."""

    strategy = forms.ChoiceField(label="Reviews", choices=Strategy.choices, initial=Strategy.CONCERN)
    amount = forms.FloatField(
        label="How many", min_value=0, required=False, initial=10, help_text="From the top."
    )
    unit = forms.ChoiceField(
        label="Counted as", choices=[("percent", "Percent of all reviews"), ("top", "Reviews")]
    )
    picked = forms.CharField(
        label="Your list", required=False, help_text="The reviews' ids, with commas between them."
    )
    random_percent = forms.IntegerField(
        label="Drawn at random (%)",
        min_value=0,
        max_value=100,
        required=False,
        initial=round(100 * RANDOM_SHARE),
        help_text="They show how many of all the reviews are poor.",
    )
    fixed_graders = forms.BooleanField(
        label="Give every review all its graders, even once its verdict is clear", required=False
    )

    def clean(self) -> dict[str, Any] | None:
        data = self.cleaned_data
        if data.get("strategy") in (Strategy.ALL, Strategy.PICKED, KEEP):
            data["amount"] = None
        elif not self.has_error("amount") and (
            not data["amount"] or (data.get("unit") == "top" and not data["amount"].is_integer())
        ):
            self.add_error("amount", "Say how many reviews: a whole number, or a percentage.")
        return super().clean()

    def selection(self) -> dict[str, Any]:
        """The arguments of `batches.choose_reviews`."""
        data = self.cleaned_data
        amount = data["amount"]
        return {
            "strategy": data["strategy"],
            "top": int(amount) if amount and data["unit"] == "top" else None,
            "percent": amount if data["unit"] == "percent" else None,
            "picked": data["picked"].replace(",", " ").split(),
            "random_share": None if data["random_percent"] is None else data["random_percent"] / 100,
        }

    def other_terms(self) -> dict[str, Any]:
        return {
            name: value for name, value in self.cleaned_data.items() if name not in SelectionForm.base_fields
        }


class BatchForm(SelectionForm, forms.ModelForm):
    practice = forms.BooleanField(
        label="Use the practice marketplace, where no real money moves", required=False
    )
    budget = forms.DecimalField(
        min_value=Decimal("0.01"),
        decimal_places=2,
        required=False,
        help_text="A hard limit, fees, replacements and bonuses included. Empty means the cost plus 25%.",
    )
    masters = forms.BooleanField(label="Masters only, for 5% more in fees", required=False)
    min_approval = forms.IntegerField(
        label="Least approval rate (%)", min_value=0, max_value=100, required=False
    )
    min_approved = forms.IntegerField(
        label="Least number of approved tasks", min_value=0, max_value=100_000, required=False
    )
    countries = forms.CharField(required=False, help_text="Such as US, GB. Empty means anywhere.")
    custom = forms.CharField(label="Your own qualifications", required=False, help_text="Their type ids.")
    gold = forms.CharField(
        label="Gold reviews",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Reviews whose grade you know, one a line, such as r17=3.5. "
        "A grader who misses one by more than a point is left out.",
    )

    class Meta:
        model = Batch
        fields = [
            "name",
            "graders_per_review",
            "reward",
            "currency",
            "minutes",
            "reviews_per_person",
            "days_open",
            "exclude_marked",
            "doubtful",
            "stop_at_sd",
            "contact",
            "consent_text",
        ]
        labels = {
            "name": "Name (optional)",
            "reward": "Reward",
            "minutes": "Expected minutes",
            "exclude_marked": "Leave out work that is implausibly fast or identical, even if it is not both",
            "doubtful": "Doubtful work",
            "stop_at_sd": "Stop asking for grades on a review once its quality is known to within",
            "contact": "Contact address",
        }
        help_texts = {
            "reviews_per_person": "Several, because one grade cannot reveal a person's bias.",
            "stop_at_sd": "A standard deviation in grade points, such as 0.25. Empty means never.",
        }
        widgets = {"consent_text": forms.Textarea({"rows": 6})}

    def __init__(self, viewer: Viewer, channel: str, data: Any = None, draft: Batch | None = None) -> None:
        self.draft = draft
        self.viewer, self.channel, kind = viewer, channel, channel_class(channel)
        initial: dict[str, Any] = {
            "contact": viewer.member.email if viewer.member else "",
            "consent_text": wording.CONSENT,
        }
        initial = initial | kind.defaults | {"practice": not kind.can_go_live()}
        super().__init__(data, initial=initial | (_terms_of(viewer, draft) if draft else {}))
        if draft:
            self.fields["strategy"] = forms.ChoiceField(
                label="Reviews",
                choices=[(KEEP, "The same, less any that others now grade"), *Strategy.choices],
            )
        self.fields["name"].required = False
        if not kind.can_go_live():
            self.fields["practice"].disabled = True
            self.fields["practice"].help_text = GOING_LIVE.get(channel, "")
        for name in NOT_ASKED.get(channel, ()):
            del self.fields[name]

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        for title, names in SECTIONS.items():
            if fields := [self[name] for name in names if name in self.fields]:
                yield title, fields

    def save_draft(self) -> Batch:
        terms = self.other_terms()
        options = qualifications({name: terms.pop(name, None) for name in QUALIFICATIONS})
        gold = gold_grades(terms.pop("gold").splitlines())
        terms |= {"gold": gold, "options": options}
        strategy, fixed = self.cleaned_data["strategy"], self.cleaned_data["fixed_graders"]
        if self.draft and strategy == KEEP:
            terms |= {"adaptive": self.draft.adaptive and not fixed, "sample": self.draft.sample}
            reviews = overlaps.still_to_grade(self.draft)
            fewer = len(reviews) < self.draft.items.filter(gold=None).count()
            self.passed_over = (
                "Reviews that others now grade, or have graded, were left out." if fewer else ""
            )
        else:
            selection = batches.choose_reviews(
                self.viewer, enough=terms["graders_per_review"], **self.selection()
            )
            reviews, self.passed_over = list(selection.review_ids), batches.passed_over(selection)
            terms |= batches.terms_from(selection, strategy, fixed)
        if self.draft:
            return batches.revise_draft(self.viewer, self.draft, reviews, **terms)
        return batches.create_batch(self.viewer, self.channel, reviews, **terms)


def _terms_of(viewer: Viewer, draft: Batch) -> dict[str, Any]:
    """A draft as `BatchForm` shows it."""
    gold = draft.items.exclude(gold=None)
    if gold.filter(review__in=viewer.hidden_grade_review_ids).exists():
        raise UserError("One of this draft's gold reviews is hidden from you, so another chair must edit it.")
    options = {
        name: ", ".join(value) if isinstance(value, list) else value for name, value in draft.options.items()
    }
    return (
        forms.model_to_dict(draft, BatchForm.Meta.fields)
        | options
        | {
            "strategy": KEEP,
            "budget": draft.budget or None,
            "practice": not draft.endpoint,
            "gold": "\n".join(
                f"{name}={grade:g}" for name, grade in gold.values_list("review__external_id", "gold")
            ),
        }
    )


def qualifications(given: dict[str, Any]) -> dict[str, Any]:
    """Who may take part, as `Batch.options` holds it."""
    wanted = {name: given[name] for name in QUALIFICATIONS if given.get(name)}
    for name, pattern, what, most in [
        ("countries", "[A-Z]{2}", "two-letter country codes", 30),
        ("custom", "[A-Z0-9]{1,64}", "qualification type ids", 6),
    ]:
        if name in wanted:
            wanted[name] = wanted[name].upper().replace(",", " ").split()
            if len(wanted[name]) > most or not all(re.fullmatch(pattern, each) for each in wanted[name]):
                raise UserError(f"Give up to {most} {what}, with commas between them.")
    if wanted.get("min_approval", 0) > 100:
        raise UserError("An approval rate is at most 100.")
    return wanted


def gold_grades(lines: list[str]) -> dict[str, float]:
    grades = {}
    for line in filter(str.strip, lines):
        review_id, _, grade = line.rpartition("=")
        try:
            grades[review_id.strip()] = float(grade)
        except ValueError:
            raise UserError(f"Write a gold review as its id, =, and its grade, not as {line!r}.") from None
    return grades


def amount_in(text: str) -> Decimal:
    if not re.fullmatch(r"[0-9]{1,10}(\.[0-9]{1,2})?", text.strip()):
        raise UserError(f"{text!r} is not an amount, such as 1.80.")
    return Decimal(text)


def count_in(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text.strip()):
        raise UserError(f"{text!r} is not a whole number.")
    return int(text)
