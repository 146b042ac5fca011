"""A best reviewer's certificate. It says nothing of what they reviewed."""

from datetime import date

from django.utils import dateformat

from inference.ranking.document import Document
from inference.ranking.drawing import COLOURS
from venues.models import Venue

FRAME = 60


def certificate_pdf(venue: Venue, name: str, day: date) -> bytes:
    document = Document(f"Certificate from {venue.name}", landscape=True)
    document.set_draw_color(COLOURS["accent"])
    for inset, width in ((FRAME, 5), (FRAME + 12, 1)):
        document.set_line_width(width)
        document.rect(inset, inset, document.w - 2 * inset, document.h - 2 * inset)
    document.set_margins(2 * FRAME, 2 * FRAME)
    lines = [
        (170, f"{venue.name}{' (simulated)' * venue.simulated}", 34 if len(venue.name) < 55 else 20, True),
        (300, "Certificate of outstanding reviewing", 44, False),
        (410, "The programme chairs thank", 22, False),
        (470, name, 56 if len(name) < 32 else 24, True),
        (620, "for reviews that were among the best that the conference received.", 22, False),
        (780, dateformat.format(day, "j F Y"), 18, False),
    ]
    for top, text, size, bold in lines:
        document.set_y(top)
        document.paragraph(text, size, bold, align="C")
    return bytes(document.output())
