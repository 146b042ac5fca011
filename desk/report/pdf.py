"""The report on A4."""

from django.utils import dateformat, timezone

from desk.report.contents import Report
from inference.ranking.document import MARGIN, Document
from inference.ranking.drawing import COLOURS

ROW_HEIGHT, LABELS_WIDTH, CELL_WIDTH, PLOT_WIDTH = 27, 380, 266, 466
LONGEST_HEADING = 32


def report_pdf(report: Report) -> bytes:
    document = Document(
        report.title, f"Made with Peerlens on {dateformat.format(timezone.localdate(), 'j F Y')}"
    )
    document.paragraph(report.title, 22, bold=True)
    document.ln(6)
    for notice in report.notices:
        document.paragraph(notice, 12)
    document.ln(14)
    names = [
        e.name if len(e.name) <= LONGEST_HEADING else f"{e.name[:20]}…{e.name[-11:]}" for e in report.editions
    ]
    _row(document, "", names, bold=True)
    for label, cells in report.rows:
        _row(document, label, cells)
    for first in range(0, len(report.plots), 2):
        pair = report.plots[first : first + 2]
        height = 50 + max(drawing.height for _, drawing in pair)
        if document.will_page_break(height):
            document.add_page()
        top = document.y
        for place, (caption, drawing) in enumerate(pair):
            document.style(13, bold=True)
            document.label(MARGIN + PLOT_WIDTH * place, top + 36, caption)
            document.draw(drawing, MARGIN + PLOT_WIDTH * place, top + 50)
        document.set_y(top + height)
    document.ln(20)
    document.paragraph(report.method, 11)
    return bytes(document.output())


def _row(document: Document, label: str, cells: list[str], bold: bool = False) -> None:
    top = document.y
    document.style(13, bold)
    for x, text in [(0, label), *((LABELS_WIDTH + CELL_WIDTH * n, cell) for n, cell in enumerate(cells))]:
        document.label(MARGIN + x, top + 18, text)
    document.set_draw_color(COLOURS["line"])
    document.line(MARGIN, top + ROW_HEIGHT, document.w - MARGIN, top + ROW_HEIGHT)
    document.set_y(top + ROW_HEIGHT)
