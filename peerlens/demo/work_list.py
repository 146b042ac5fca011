"""Gives the demo's work list a past, so that each of its states has an example."""

from datetime import timedelta

from django.utils import timezone

from desk.attention import actions, notes, revisions, wording
from inference.models.attention import Flag, RevisionRequest
from venues.access import Viewer
from venues.models import Member, Review, Text, Venue

FIRST_DRAFT = "The paper is on an interesting topic, but I am not convinced."


def start_on_the_work_list(venue: Venue, chair: Member) -> None:
    viewer = Viewer(venue, chair.role, chair)
    # Only reviews with these common findings are asked about, so that each rare kind keeps an open example.
    common = [Flag.Kind.WEAK, Flag.Kind.THIN, Flag.Kind.SHORT]
    faults = venue.flags.filter(active=True, review__isnull=False).exclude(kind__in=Flag.NO_FAULT)
    plain = venue.reviews.filter(removed=False).exclude(
        pk__in=faults.exclude(kind__in=common).values("review")
    )
    weak = plain.filter(pk__in=faults.filter(kind=Flag.Kind.WEAK).values("review")).order_by("pk")
    for days_left, review in zip((2, -1), weak, strict=False):
        asked = _ask(viewer, review)
        asked.due = timezone.localdate() + timedelta(days=days_left)
        asked.save()
    sound = plain.exclude(pk__in=faults.values("review")).order_by("-text__words", "pk")
    revised, excellent, flagged = sound[:3]
    # The present text stands for the revision, since an edit would outdate the demo's runs.
    asked = _ask(viewer, revised)
    values = {"body": FIRST_DRAFT, "words": len(FIRST_DRAFT.split())}
    asked.text = Text.objects.get_or_create(values, venue=venue, digest=Text.digest_of(FIRST_DRAFT))[0]
    asked.save()
    notes.mark_excellent(viewer, excellent)
    actions.raise_flag(viewer, flagged, "The authors say that it describes an earlier version of the paper.")
    notes.add_note(viewer, flagged.paper, "I have asked the area chair to compare the two versions.", flagged)


def _ask(viewer: Viewer, review: Review) -> RevisionRequest:
    return revisions.request_revision(viewer, review, wording.suggested_message([Flag.Kind.WEAK]))
