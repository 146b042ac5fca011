from django.http import FileResponse

from desk.attention.jobs import bring_flags_up_to_date
from desk.report.contents import Report, report_for
from venues import audit
from venues.access import Viewer
from venues.downloads import attachment


def current_report(viewer: Viewer) -> Report:
    is_checking = bring_flags_up_to_date(viewer.venue)
    report = report_for(viewer)
    if is_checking:
        report.notices.append("The reviews are being checked, so the counts of findings may still change.")
    return report


def report_download(viewer: Viewer) -> FileResponse:
    from desk.report.pdf import report_pdf  # fpdf2 and the fonts are slow to load

    content = report_pdf(current_report(viewer))
    audit.record(viewer, audit.Action.EXPORTED, "Exported the report for the steering committee")
    return attachment(f"{viewer.venue.slug}-report.pdf", lambda file: file.write(content))
