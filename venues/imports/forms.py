"""The choices on the preview page."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django import forms

from venues.imports.preview import Preview
from venues.parsers.choices import NOTHING, Choices
from venues.parsers.containers.text import ENCODINGS
from venues.parsers.decisions import MEANINGS
from venues.parsers.headers import PURPOSES, SHORT
from venues.parsers.scales import PRESETS, split_levels

USES = {"score": "Overall score", "confidence": "Confidence", "shown": "Graders see it", "hidden": "Hidden"}
CUTS = {
    "accept_from": "is the lowest score that accepts",
    "borderline": "is neutral: only better scores accept",
}


class ReadingForm(forms.Form):
    """How to read the files. It stands alone where they could not be read."""

    def __init__(
        self, choices: Choices, data: Any = None, initial: Any = None, purposes: Mapping[str, str] = PURPOSES
    ) -> None:
        super().__init__(data, initial={"encoding": choices.encoding} | (initial or {}))
        self.earlier, self.purposes = choices, purposes
        encodings = {choices.encoding: choices.encoding} | {
            key: f"{name}: {key}" for key, name in ENCODINGS.items()
        }
        self.fields["encoding"] = forms.ChoiceField(
            label="Encoding of text files",
            choices=sorted((encodings | {"": "Find it out"}).items(), key=lambda pair: bool(pair[0])),
            required=False,
        )
        named = {
            SHORT.get(each[0], each[0]): each[2] for each in (text.partition("=") for text in choices.columns)
        }
        for purpose, label in purposes.items():
            self.fields[f"column_{purpose}"] = forms.CharField(
                label=label,
                required=False,
                max_length=500,
                initial=named.get(purpose, ""),
                widget=forms.TextInput({"list": "column-names"}),
            )

    def column_fields(self) -> list[forms.BoundField]:
        return [self[f"column_{purpose}"] for purpose in self.purposes]

    def choices(self) -> Choices:
        data = self.cleaned_data
        columns = [f"{purpose}={name}" for purpose in self.purposes if (name := data[f"column_{purpose}"])]
        return replace(self.earlier, encoding=data["encoding"], columns=columns)


class ChoicesForm(ReadingForm):
    preset = forms.ChoiceField(
        label="Well-known scale",
        choices=[("", "None"), *((name, preset.title) for name, preset in PRESETS.items())],
        required=False,
        help_text="Replaces the levels and the accepting score.",
    )
    levels = forms.CharField(
        label="Levels, worst first",
        required=False,
        help_text="With commas between. Leave it empty to use the scores that occur.",
    )
    cut = forms.CharField(label="Accepting score", required=False, max_length=200)
    cut_kind = forms.ChoiceField(label="This score", choices=list(CUTS.items()))
    keep_missing = forms.BooleanField(
        label="These files hold only some of the reviews: keep the others", required=False
    )
    confirm_removal = forms.BooleanField(label="Yes, remove these reviews", required=False)

    def __init__(self, preview: Preview, choices: Choices, data: Any = None) -> None:
        symbols = (
            [level["symbol"] for level in preview["levels"]] if preview["levels_declared"] else choices.levels
        )
        initial = {
            "levels": ("; " if "," in "".join(symbols) else ", ").join(symbols),
            "cut": preview["accept_from"] or preview["borderline"],
            "cut_kind": "borderline" if preview["borderline"] else "accept_from",
            "keep_missing": choices.keep_missing,
        }
        super().__init__(choices, data, initial)
        self.preview = preview
        self.fields["cut"].widget.attrs["list"] = "level-symbols"
        if not preview["counts"]["reviews"]:
            for name in self.declared_fields.keys() - {"confirm_removal"}:
                del self.fields[name]
        for place, field in enumerate(preview["fields"]):
            self._add_select(f"field_{place}", field["name"], USES, field["use"])
        for place, decision in enumerate(preview["decisions"]):
            self._add_select(f"decision_{place}", decision["label"], MEANINGS, decision["meaning"])
        for place, each in enumerate(preview["disagreements"]):
            self.fields[f"disagreement_{place}"] = forms.ChoiceField(
                choices=[
                    ("here", f"Keep “{each['here'] or 'none'}”"),
                    ("source", f"Take “{each['source'] or 'none'}”"),
                ],
                initial="source" if each["source_taken"] else "here",
                widget=forms.RadioSelect,
                required=False,
            )

    def _add_select(self, name: str, label: str, options: dict[str, str], initial: str) -> None:
        self.fields[name] = forms.ChoiceField(label=label, choices=list(options.items()), initial=initial)

    def field_rows(self) -> list[tuple[dict[str, Any], forms.BoundField]]:
        return [(field, self[f"field_{place}"]) for place, field in enumerate(self.preview["fields"])]

    def decision_rows(self) -> list[tuple[dict[str, Any], forms.BoundField]]:
        return [(each, self[f"decision_{place}"]) for place, each in enumerate(self.preview["decisions"])]

    def disagreement_rows(self) -> list[tuple[dict[str, Any], forms.BoundField]]:
        listed = self.preview["disagreements"]
        return [(each, self[f"disagreement_{place}"]) for place, each in enumerate(listed)]

    def changes_a_choice(self) -> bool:
        return bool(set(self.changed_data) - {"confirm_removal"})

    def require_confirmation(self) -> bool:
        """Whether the import may go ahead. If not, the form says why."""
        if self.preview["large_removal"] and not self.cleaned_data["confirm_removal"]:
            self.add_error(
                "confirm_removal", "Nothing was imported. Confirm the removal of the reviews first."
            )
        return not self.errors

    def choices(self) -> Choices:
        """Only what was changed becomes a choice, so that the rest is still recognised in the next files."""
        data = self.cleaned_data
        meanings = {each["label"]: data[field.name] for each, field in self.decision_rows()}
        taken = [each["id"] for each, field in self.disagreement_rows() if data[field.name] == "source"]
        choices = replace(super().choices(), decisions=meanings, take_source=taken)
        if any(name == "encoding" or name.startswith("column_") for name in self.changed_data):
            # Read another way, the files may have other labels and fields.
            choices.decisions = {}
        if "cut" not in data:
            return choices
        choices.keep_missing = data["keep_missing"]
        for use, choice in [("score", "score"), ("confidence", "confidence"), ("shown", "text")]:
            rows = self.field_rows()
            names = [each["name"] for each, field in rows if data[field.name] == use]
            if names != [each["name"] for each, _ in rows if each["use"] == use]:
                setattr(choices, choice, names or ([] if use == "score" else [NOTHING]))
        if data["preset"]:
            return replace(choices, preset=data["preset"], levels=[], accept_from="", borderline="")
        if "levels" in self.changed_data:
            choices.levels, choices.preset = split_levels(data["levels"]) or [NOTHING], ""
        choices.accept_from = data["cut"] if data["cut_kind"] == "accept_from" else ""
        choices.borderline = data["cut"] if data["cut_kind"] == "borderline" else ""
        return choices
