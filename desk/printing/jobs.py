"""Making a long PDF in the background, and handing it to the one who asked for it."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from desk.models import PdfPiece
from desk.printing.document import Document, reader_of
from inference.flags.refreshing import refresh_flags
from jobs.errors import UserError
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, every_minute, handles
from jobs.runner import start_job
from venues import audit
from venues.access import Viewer
from venues.downloads import attachment
from venues.models import Account, Review, Text, Venue

KIND = "ranking-pdf"
KEPT_FOR = timedelta(days=1)
PIECE_BYTES = 4 * 2**20


def start_pdf(viewer: Viewer, query: Mapping[str, str]) -> Job:
    Document.of(viewer, query)  # refuses an empty list now
    title, params = "Make the ranking's PDF", {"query": dict(query)}
    return start_job(KIND, title, params, venue_id=viewer.venue.pk, account_id=viewer.account_id)


@handles(KIND, Lane.BULK)
def _make(job: Job, progress: Progress) -> Outcome:
    venue, account = (
        Venue.objects.get(pk=job.venue_id or 0),
        Account.objects.filter(pk=job.account_id or 0).first(),
    )
    if not (viewer := Viewer.of(account, venue.slug) if account else None):
        raise UserError("Whoever asked for this PDF no longer has access to the venue.")
    refresh_flags(venue, progress)
    document = Document.of(viewer, job.params["query"])
    made = job.params | {"last_paper": venue.papers.latest("pk").pk}
    Job.objects.filter(pk=job.pk).update(params=made | {"access": _access(viewer, made)})
    content = document.pdf(progress)
    PdfPiece.objects.filter(job_id=job.pk).delete()  # of an attempt that was cut short
    for start in range(0, len(content), PIECE_BYTES):
        PdfPiece.objects.create(venue=venue, job_id=job.pk, data=content[start : start + PIECE_BYTES])
    return Outcome(
        "The PDF is ready, and is kept for a day.", reverse("ranking:made_pdf", args=[venue.slug, job.pk])
    )


def download_pdf(viewer: Viewer, job_id: int) -> FileResponse:
    own = viewer.jobs().filter(kind=KIND, account_id=viewer.account_id, state=Job.State.DONE)
    made = get_object_or_404(own, pk=job_id).params
    if _access(viewer, made) != made["access"]:
        raise UserError("Roles or conflicts have changed since this PDF was made. Make it again.")
    pieces = PdfPiece.objects.filter(job_id=job_id).order_by("pk").values_list("data", flat=True)
    if not pieces.exists():
        raise UserError("A PDF is kept for a day, and this one has gone. Make it again.")
    return pdf_response(viewer, map(bytes, pieces.iterator(1)))


def pdf_response(viewer: Viewer, pieces: Iterable[bytes]) -> FileResponse:
    response = attachment(f"{viewer.venue.slug}-ranking.pdf", lambda file: file.writelines(pieces))
    audit.record(viewer, audit.Action.EXPORTED, "The ranking's panels, as a PDF")
    return response


@every_minute
def forget_old_pdfs() -> None:
    old = PdfPiece.objects.filter(made_at__lt=timezone.now() - KEPT_FOR).values_list("job_id", flat=True)
    if jobs := set(old):
        PdfPiece.objects.filter(job_id__in=jobs).delete()


def _access(viewer: Viewer, made: Mapping[str, Any]) -> str:
    """A hash of all that decides what the PDF may hold. Papers that came later are not in it."""
    reader, last = reader_of(viewer, made["query"]), made["last_paper"]
    papers = reader.papers().filter(pk__lte=last).values_list("pk", flat=True)
    conflicts = [pk for pk in reader.conflicted_paper_ids if pk <= last]
    own = Review.objects.filter(pk__in=reader.own_review_ids, paper_id__lte=last).values_list("pk", flat=True)
    return Text.digest_of(repr([reader.is_chair, *map(sorted, (papers, conflicts, own))]))
