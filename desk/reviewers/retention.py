"""How long a venue's records are kept."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from desk.models import CarriedRecord, Retention, ReviewerNote, Thanks
from inference.editions import later_editions
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.models import Part, Venue

MOST_MONTHS = 240
MONTH = timedelta(days=365.25 / 12)
# So that a slip of the hand deletes nothing before it can be put right.
NOTICE = timedelta(days=7)


def months_kept(venue: Venue) -> int | None:
    return Retention.objects.filter(venue=venue).values_list("months", flat=True).first()


def kept_until(venue: Venue) -> datetime | None:
    """Counted from the last change to its reviews or decisions."""
    if (retention := Retention.objects.filter(venue=venue).first()) is None:
        return None
    ended = venue.last_change(Part.SCORES, Part.TEXTS, Part.DECISIONS)
    return max(ended + retention.months * MONTH, retention.set_at + NOTICE)


def has_expired(venue: Venue) -> bool:
    until = kept_until(venue)
    return until is not None and until <= timezone.now()


def require_kept(venue: Venue) -> None:
    if has_expired(venue):
        raise UserError(f"The time for which {venue.name} keeps reviewers' records has passed.")


@transaction.atomic
def set_months_kept(viewer: Viewer, months: int | None) -> None:
    """None keeps them until the venue is deleted. The copies in later editions follow."""
    venue = viewer.venue
    if months is not None and not 1 <= months <= MOST_MONTHS:
        raise UserError(f"Records can be kept for 1 to {MOST_MONTHS} months.")
    if months == months_kept(venue):
        return
    Retention.objects.filter(venue=venue).delete()
    if months:
        Retention.objects.create(venue=venue, months=months)
    copies = CarriedRecord.objects.filter(venue__in=later_editions(venue), edition=venue.slug)
    copies.update(expires_at=kept_until(venue))
    kept = f"for {months} months" if months else "until the venue is deleted"
    audit.record(viewer, audit.Action.CHANGED_DATA, f"Reviewers' records are now kept {kept}")


def delete_expired_records() -> None:
    CarriedRecord.objects.filter(expires_at__lte=timezone.now()).delete()
    for venue in filter(has_expired, Venue.objects.filter(retention__isnull=False)):
        held = [
            CarriedRecord.objects.filter(venue=venue),
            ReviewerNote.objects.filter(member__venue=venue),
            Thanks.objects.filter(member__venue=venue),
        ]
        with transaction.atomic():
            if sum(rows.delete()[0] for rows in held):
                detail = "Deleted reviewers' records, whose time had passed"
                audit.record(Viewer.operator(venue), audit.Action.CHANGED_DATA, detail)
