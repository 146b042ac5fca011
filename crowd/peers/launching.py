"""Drafting a peer batch. `crowd.batches` publishes, extends and stops it, and `crowd.syncing` mails."""

from collections.abc import Sequence
from typing import Any

from crowd import batches
from crowd.models import Batch
from crowd.peers import rules
from crowd.peers.allocation import allocate_tasks
from inference.selection import Strategy
from jobs.progress import Progress, silent
from venues.access import Viewer


def draft_batch(
    viewer: Viewer,
    *,
    spread: str = rules.Spread.CO_REVIEWERS,
    form: str = rules.Form.SHORT,
    strategy: str | None = None,
    top: int | None = None,
    percent: float | None = None,
    picked: Sequence[str] = (),
    graders_per_review: int = 3,
    pass_on: bool = False,
    random_share: float | None = None,
    fixed_graders: bool = False,
    progress: Progress = silent,
    **terms: Any,
) -> Batch:
    """A draft with its tasks, which nobody sees until it is published. `terms` are fields of Batch."""
    batches.read_first(viewer.venue, strategy, progress)
    progress("Choosing reviews")
    # "All" takes in the chair's conflicts too. In a top N, they would show as a gap.
    takes_all = strategy in (None, Strategy.ALL) and top is None and percent is None and not picked
    chooser = Viewer.operator(viewer.venue) if takes_all else viewer
    selection = batches.choose_reviews(
        chooser,
        strategy,
        top=top,
        percent=percent,
        picked=picked,
        enough=graders_per_review,
        random_share=random_share,
    )
    terms = batches.terms_from(selection, strategy, fixed_graders) | terms
    options = {"spread": str(spread), "form": str(form), "pass_on": pass_on}
    batch = batches.create_batch(
        viewer,
        rules.CHANNEL,
        selection.review_ids,
        options=options,
        graders_per_review=graders_per_review,
        **terms,
    )
    allocate_tasks(batch, progress)
    return batch
