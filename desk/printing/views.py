from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from desk.attention.jobs import bring_flags_up_to_date
from desk.printing.document import Document
from desk.printing.jobs import download_pdf, pdf_response, start_pdf
from jobs.errors import UserError
from venues.access import Viewer
from venues.guards import for_area_chairs

MAX_PDF_PAPERS = 120  # to draw while the page waits


@for_area_chairs
def pdf(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    query = {name: request.GET.get(name, "") for name in request.GET}
    try:
        if request.method == "POST":
            return redirect("job", viewer.venue.slug, start_pdf(viewer, query).pk)
        document = Document.of(viewer, query)
    except UserError as error:
        messages.warning(request, str(error))
        return redirect(f"{reverse('ranking:table', args=[viewer.venue.slug])}?{request.GET.urlencode()}")
    if len(document.rows) > MAX_PDF_PAPERS:
        return render(request, "ranking/long_pdf.html", {"document": document})
    bring_flags_up_to_date(viewer.venue)
    return pdf_response(viewer, [document.pdf()])


@for_area_chairs
def made_pdf(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponseBase:
    return download_pdf(viewer, pk)
