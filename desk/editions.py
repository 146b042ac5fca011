"""A venue's beginning and end."""

import secrets
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import get_text_list

from crowd.channels import channel_of
from crowd.channels.link import OpenLink
from crowd.ledger import format_amount
from crowd.models import Task
from crowd.syncing import due
from desk.reviewers.carrying import start_records
from grading.wording import rubric_for, store_wording
from inference.editions import later_editions
from inference.models.runs import Run
from inference.ranking.services import set_slots
from jobs.database import leaving_no_trace
from jobs.errors import UserError
from jobs.models import Job
from jobs.progress import Progress, silent
from jobs.queue import Lane
from jobs.registry import Outcome, handles
from jobs.runner import start_job
from venues import audit
from venues.access import Viewer, memberships
from venues.bulk import chunks
from venues.models import Account, Member, Role, Venue
from venues.services import add_member, create_venue
from venues.word_index import forget_deleted_words

PIECE = 500


@transaction.atomic
def open_venue(account: Account, slug: str, name: str) -> Venue:
    """Create a venue, with the account's owner as its chair."""
    if not account.creates_venues or not account.email:
        raise UserError("Your account cannot create venues. The site's operator can allow it.")
    venue = create_venue(slug, name)
    chair = Viewer(venue, Role.CHAIR, add_member(venue, account.email, Role.CHAIR), account)
    audit.record(chair, audit.Action.CHANGED_ACCESS, "Created the venue and became its chair")
    return venue


@transaction.atomic
def start_next_edition(viewer: Viewer, slug: str, name: str) -> Venue:
    """Carry over the chairs, rubric, scale, import settings and records. The model follows `previous`."""
    old = viewer.venue
    venue = create_venue(slug, name, simulated=old.simulated)
    venue.previous, venue.import_settings = old, old.import_settings
    venue.levels, venue.cut, venue.cut_is_borderline = old.levels, old.cut, old.cut_is_borderline
    venue.save()
    store_wording(venue, rubric_for(old).wording())
    Member.objects.bulk_create(
        Member(venue=venue, external_id=chair.email, email=chair.email, name=chair.name, role=Role.CHAIR)
        for chair in old.members.filter(role=Role.CHAIR).exclude(email="")
    )
    start_records(venue, old)
    audit.record(viewer, audit.Action.CHANGED_DATA, f"Started the next edition, {slug}")
    return venue


@transaction.atomic
def change_settings(venue: Venue, *, name: str, slots: int | None) -> None:
    set_slots(venue, slots)
    venue.name = name
    venue.save(update_fields=["name"])


@transaction.atomic
def retire_venue(venue: Venue) -> None:
    """Shut everyone out at once, and leave the slow deletion to a job."""
    require_nothing_owed(venue)
    venue.members.update(role=Role.NONE)
    venue.slug, venue.being_deleted = f"deleted-{secrets.token_hex(8)}", True
    venue.save()
    start_job("delete-venue", "Delete a venue", {"venue": venue.pk})


def deletion_warning(viewer: Viewer) -> str:
    """What other venues would lose with this one. Only those that the viewer belongs to are named."""
    venue = viewer.venue
    assessments = Run.objects.filter(kind=Run.Kind.ASSESSMENT).order_by("pk")
    histories = dict(assessments.values_list("venue_id", "settings__history"))
    learners = {pk for pk, history in histories.items() if venue.slug in (history or ())}
    later = {edition.pk for edition in later_editions(venue)}
    others = Venue.objects.filter(pk__in=learners | later, being_deleted=False).exclude(pk=venue.pk)
    known = others.filter(pk__in=memberships(viewer.account).values("venue")) if viewer.account else others
    names = [each.name for each in known.order_by("pk")]
    if unnamed := others.count() - len(names):
        names.append("another venue on this site" if unnamed == 1 else f"{unnamed} other venues on this site")
    if not names:
        return ""
    return (
        f"This venue's reviews, decisions and grades teach the models of {get_text_list(names, 'and')}. "
        "Once it is deleted, they are assessed and ranked without it. To keep part of what it taught, "
        "download its trained model from Assessment first."
    )


def require_nothing_owed(venue: Venue) -> None:
    for batch in due().filter(venue=venue):
        if channel_of(batch).outside and not batch.restored:
            raise UserError(
                f"{batch.name} is still open, or has work to collect or pay. Stop and sync it first."
            )
    for batch in venue.batches.filter(channel="link", restored=False):
        channel = OpenLink(batch)
        if owed := channel.owed():
            raise UserError(
                f"{format_amount(owed, batch.currency)} is still owed to the participants of {batch.name}, "
                "and the list would be lost. Pay them, and record that on the batch's page."
            )
        if channel.reserved():
            raise UserError(f"Someone is still at work on {batch.name}, and will be owed for it.")


def delete_venue(venue: Venue, progress: Progress = silent) -> None:
    """Remove a venue with all that it stores and the accounts that only it knew. If stopped, run it again."""
    Venue.objects.filter(pk=venue.pk).update(being_deleted=True)
    venue.members.update(role=Role.NONE)
    with leaving_no_trace():
        _delete_rows(venue, progress)
        forget_deleted_words()


def _delete_rows(venue: Venue, progress: Progress) -> None:
    # The large tables go in pieces: one statement would pass SQLite's limits, and hold up other venues.
    large: list[QuerySet[Any]] = [
        Task.objects.filter(batch__venue=venue),
        venue.grades.all(),
        venue.reviews.all(),
        venue.texts.all(),
        venue.papers.all(),
    ]
    for rows in large:
        pks = list(rows.values_list("pk", flat=True))
        for done, some in enumerate(chunks(pks, PIECE)):
            progress(f"Deleting {rows.model._meta.verbose_name_plural}", done * PIECE, len(pks))
            rows.model.objects.filter(pk__in=some).only("pk").delete()
    with transaction.atomic():
        Job.objects.filter(venue_id=venue.pk).delete()
        venue.delete()
        unknown = Account.objects.filter(creates_venues=False, guest_of=None)
        unknown.exclude(email__in=Member.objects.values("email")).delete()


@handles("delete-venue", Lane.FIT)
def _delete(job: Job, progress: Progress) -> Outcome:
    if venue := Venue.objects.filter(pk=job.params["venue"]).first():
        delete_venue(venue, progress)
    return Outcome()
