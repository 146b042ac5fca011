"""Proposing the best reviewers, thanking them, and listing those who agree."""

from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import reverse
from django.utils import timezone

from desk.attention.typed import typed_text
from desk.models import Thanks, Verdict
from desk.reviewers.facts import recorded_reviews
from desk.reviewers.records import Record, list_records, people_with_records
from desk.reviewers.retention import has_expired, require_kept
from jobs.errors import UserError
from jobs.models import Job
from jobs.progress import Progress, silent
from jobs.runner import start_job
from venues import audit
from venues.access import Viewer
from venues.downloads import attachment
from venues.models import Member, Role
from venues.outbox import Attachment, SignIn, queue_mail

JOB_KIND = "thanks"
USUAL_SHARE = 0.1
LONGEST_MESSAGE = 2000
USUAL_MESSAGE = "Your reviews were among the most careful and helpful that we received. Thank you."


def candidates(records: list[Record]) -> list[Record]:
    """Best first: those with grades or marks in their favour, and nothing confirmed that still stands."""
    eligible = (
        record
        for record in records
        if record.merit > 0
        and record.member.role != Role.NONE
        and not record.summary.confirmed
        and not (record.note and record.note.verdict == Verdict.DO_NOT_INVITE)
    )
    return sorted(eligible, key=lambda record: -record.merit)


def usual_count(records: list[Record]) -> int:
    return max(round(USUAL_SHARE * sum(bool(record.reviews) for record in records)), 1)


def propose(viewer: Viewer, count: int | None = None) -> int:
    """Fill the list up to `count` people, keeping whoever is on it. Returns how many were added."""
    require_kept(viewer.venue)
    records = list_records(viewer)
    room = (count or usual_count(records)) - sum(record.thanks is not None for record in records)
    waiting = [record for record in candidates(records) if record.thanks is None]
    if room > 0 and not waiting:
        raise UserError(
            "Nobody else has grades or marks of excellence above the usual. Assess the graded reviews or "
            "mark some as excellent, or add people from their records."
        )
    added = [Thanks(member=record.member) for record in waiting[: max(room, 0)]]
    with transaction.atomic():
        Thanks.objects.bulk_create(added, 500, ignore_conflicts=True)
        audit.record(viewer, audit.Action.CHANGED_DATA, "Had the best reviewers proposed")
    return len(added)


@transaction.atomic
def set_chosen(viewer: Viewer, member: Member, chosen: bool) -> None:
    """Put one of `people_with_records` on the list, or take them off."""
    require_kept(viewer.venue)
    if not recorded_reviews(viewer).filter(reviewer=member).exists():
        raise UserError(f"{member} has written no review that you can see.")
    if chosen and member.role == Role.NONE:
        raise UserError(f"{member} has no access to this venue, so thanks could not reach them.")
    if chosen:
        Thanks.objects.get_or_create(member=member)
    elif Thanks.objects.filter(member=member, sent_at__isnull=False).exists():
        raise UserError(f"{member} has been thanked already.")
    else:
        Thanks.objects.filter(member=member).delete()
    audit.record(viewer, audit.Action.CHANGED_DATA, "Edited the list of best reviewers")


def chosen_for(viewer: Viewer) -> QuerySet[Thanks]:
    people = people_with_records(viewer).filter(pk__in=recorded_reviews(viewer).values("reviewer"))
    return Thanks.objects.filter(member__in=people.order_by())


@transaction.atomic
def start_thanks(viewer: Viewer, message: str = "") -> Job:
    """To those on the list whom the viewer sees, and who have not been thanked."""
    message = typed_text(message.strip() or USUAL_MESSAGE, "a message", LONGEST_MESSAGE)
    due = sorted(chosen_for(viewer).filter(sent_at=None).values_list("pk", flat=True))
    if not due:
        raise UserError("Nobody on the list is waiting to be thanked.")
    audit.record(viewer, audit.Action.LAUNCHED, "Sent thanks to the best reviewers")
    params = {"thanks": due, "message": message}
    return start_job(
        JOB_KIND, "Thank the best reviewers", params, venue_id=viewer.venue.pk, account_id=viewer.account_id
    )


def send_thanks(pks: list[int], message: str, progress: Progress = silent) -> None:
    """Each is thanked once. Someone without an address finds it on their own page."""
    for done, pk in enumerate(pks):
        progress("Making certificates", done, len(pks))
        unsent = Thanks.objects.filter(pk=pk, sent_at=None)
        if (thanks := unsent.select_related("member__venue").first()) is None:
            continue
        member, venue, thanks.sent_at = thanks.member, thanks.member.venue, timezone.now()
        files = (
            [Attachment(_filename(thanks), _certificate(thanks), "application/pdf")] if member.email else []
        )
        with transaction.atomic():
            if unsent.update(sent_at=thanks.sent_at, message=message) and member.email:
                queue_mail(
                    member,
                    f"{venue.name}: thank you for your reviews",
                    "reviewers/thanks_mail.txt",
                    {"member": member, "message": message},
                    purpose="Thanks, with a certificate",
                    sign_in=SignIn(reverse("own_reviews:page", args=[venue.slug])),
                    attachments=files,
                )


def thanks_for(viewer: Viewer) -> Thanks | None:
    """The viewer's own, once it has been sent."""
    sent = Thanks.objects.filter(member=viewer.member, sent_at__isnull=False).select_related("member__venue")
    return None if has_expired(viewer.venue) else sent.first()


def set_listed_name(viewer: Viewer, name: str | None) -> Thanks:
    """Agree to be listed in public under this name. None takes that back."""
    if (thanks := thanks_for(viewer)) is None:
        raise UserError("You are not on this venue's list of best reviewers.")
    thanks.listed_as = "" if name is None else typed_text(" ".join(name.split()), "a name", 255)
    thanks.save(update_fields=["listed_as"])
    return thanks


def listed_names(viewer: Viewer) -> list[str]:
    """Their owners have agreed that anyone may see them, so conflicts hide none."""
    agreed = Thanks.objects.filter(member__venue=viewer.venue).exclude(listed_as="")
    return sorted(agreed.values_list("listed_as", flat=True), key=str.casefold)


def certificate_download(thanks: Thanks) -> FileResponse:
    return attachment(_filename(thanks), lambda file: file.write(_certificate(thanks)))


def _filename(thanks: Thanks) -> str:
    return f"{thanks.member.venue.slug}-certificate.pdf"


def _certificate(thanks: Thanks) -> bytes:
    from desk.reviewers.certificate import certificate_pdf  # fpdf2 and the fonts are slow to load

    assert thanks.sent_at
    member = thanks.member
    name = member.name or thanks.listed_as or str(member)
    return certificate_pdf(member.venue, name, timezone.localdate(thanks.sent_at))
