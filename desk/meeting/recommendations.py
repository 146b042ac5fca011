"""An area chair's recommendation and note for a paper. It is advice to the chairs, and decides nothing."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from desk.models import Recommendation
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.models import Paper, Text
from venues.services import lock_venue

LONGEST_NOTE = 5000


class ChangedMeanwhile(UserError):
    """Someone changed the value after the person who is saving last saw it."""


def visible_recommendations(viewer: Viewer) -> QuerySet[Recommendation]:
    return Recommendation.objects.filter(viewer.paper_filter("paper_id"), paper__venue=viewer.venue)


def recommendation_of(paper: Paper) -> Recommendation:
    """An empty one, unsaved, if there is none."""
    stored = Recommendation.objects.filter(paper=paper).select_related("author").first()
    return stored or Recommendation(paper=paper)


def version_of(recommendation: Recommendation) -> str:
    return Text.digest_of(f"{recommendation.verdict}\n{recommendation.note}")


@transaction.atomic
def recommend(
    viewer: Viewer, paper: Paper, verdict: str, note: str, version: str | None = None
) -> Recommendation:
    """Replace the recommendation on one of the viewer's papers. With no verdict and no note, remove it.

    `version` is that of the recommendation which the viewer saw. If it has changed since, nothing is saved.
    """
    note = note.replace("\r\n", "\n").strip()
    if verdict and verdict not in Recommendation.Verdict.values:
        raise UserError(f"A recommendation is one of: {', '.join(Recommendation.Verdict.values)}.")
    if len(note) > LONGEST_NOTE:
        raise UserError(f"The note has {len(note):,} characters. Shorten it to {LONGEST_NOTE:,}.")
    if "\0" in note:
        raise UserError("The note holds a null character, which cannot be stored.")
    lock_venue(viewer.venue)
    current = recommendation_of(paper)
    if (verdict, note) == (current.verdict, current.note):
        return current
    if version is not None and version != version_of(current):
        raise ChangedMeanwhile(f"{current.author or 'Someone'} changed this recommendation meanwhile.")
    current.verdict, current.note, current.author, current.at = verdict, note, viewer.member, timezone.now()
    if verdict or note:
        current.save()
    else:
        current.delete()
    said = verdict or ("a note only" if note else "removed")
    detail = f"Recommendation for paper {paper.external_id}: {said}"
    audit.record(viewer, audit.Action.CHANGED_DATA, detail, paper)
    return current
