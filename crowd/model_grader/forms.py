from typing import Any

from django import forms

from crowd import batches
from crowd.forms import SelectionForm
from crowd.model_grader.channel import CHANNEL
from crowd.models import Batch
from inference.selection import Strategy
from venues.access import Viewer


class LaunchForm(SelectionForm):
    name = forms.CharField(label="Name of the batch (optional)", required=False, max_length=100)

    def __init__(self, data: Any = None) -> None:
        super().__init__(data, initial={"strategy": Strategy.ALL})

    def save_draft(self, viewer: Viewer) -> Batch:
        chosen = batches.choose_reviews(viewer, channel=CHANNEL, **self.selection())
        return batches.create_batch(viewer, CHANNEL, chosen.review_ids, name=self.cleaned_data["name"])
