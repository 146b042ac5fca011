"""Papers' panels as a PDF, four to an A4 page."""

import io
import textwrap
import warnings

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Rectangle
from matplotlib.transforms import Affine2D

from inference.ranking.drawing import COLOURS, Drawing
from inference.ranking.panels import Panels
from inference.ranking.selectors import Ranking
from inference.templatetags.ranking import chance

# In the drawings' own units, of which 120 make an inch.
UNITS_PER_INCH, PAGE_WIDTH, PAGE_HEIGHT = 120, 992, 1403
MARGIN, FIRST_PAPER, PAPER_HEIGHT, PANEL_WIDTH, PER_PAGE = 40, 200, 290, 306, 4
TEXT_COLOUR = "#566575"
ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def panels_pdf(ranking: Ranking, papers: list[Panels], chosen_by: str = "") -> bytes:
    """`chosen_by` is the filter that picked the papers, in words."""
    venue, buffer = ranking.viewer.venue, io.BytesIO()
    heading = f"{venue.name[:70]}{' (simulated)' * venue.simulated}: paper ranking"
    recipient = ranking.viewer.recipient
    notes = [
        f"Made for {recipient.member}: their papers, ranked without any that they have a conflict with."
        if recipient
        else "",
        chosen_by and f"Filter: {textwrap.shorten(chosen_by, 140)}.",
        f"Confidential. {ranking.method} method, {ranking.slots:,} slots, run on "
        f"{ranking.run.finished_at:%Y-%m-%d %H:%M} UTC. In the middle panel, a dot is a reviewer's score for "
        "this paper and the bars are their other scores. The decisions are the chairs'.",
        ranking.failure(),
        (stale := ranking.stale()) and f"Out of date. {stale}",
        *ranking.warnings(),
    ]
    lines = [line for note in notes for line in textwrap.wrap(note, 150)][:8]
    with PdfPages(buffer, metadata={"Title": heading}) as pdf, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it prints as a box, and the id still tells
        for start in range(0, len(papers), PER_PAGE):
            page = _Page()
            page.text(MARGIN, 55, heading, 18, bold=True)
            for number, line in enumerate(lines):
                page.text(MARGIN, 78 + 14 * number, line)
            top = min(FIRST_PAPER, 110 + 14 * len(lines))
            for number, panels in enumerate(papers[start : start + PER_PAGE]):
                page.paper(panels, top + PAPER_HEIGHT * number, ranking)
            page.text(PAGE_WIDTH - MARGIN, PAGE_HEIGHT - 30, str(start // PER_PAGE + 1), anchor="end")
            pdf.savefig(page.figure)
    return buffer.getvalue()


class _Page:
    """Draws straight onto the figure: axes would cost ten times as much."""

    def __init__(self) -> None:
        self.figure = Figure(figsize=(PAGE_WIDTH / UNITS_PER_INCH, PAGE_HEIGHT / UNITS_PER_INCH))
        self.units = (
            Affine2D().scale(1 / PAGE_WIDTH, -1 / PAGE_HEIGHT).translate(0, 1) + self.figure.transFigure
        )

    def paper(self, panels: Panels, top: float, ranking: Ranking) -> None:
        row, title = panels.row, " ".join(f"#{panels.paper.external_id} {panels.paper.title}".split())
        self.text(MARGIN, top, title[:100] + "…" * (len(title) > 100), 14, bold=True)
        mean = "" if panels.mean_score is None else f"Mean score {panels.mean_score:.2f}. "
        figures = (
            f"Rank {row.rank:,} of {ranking.size:,} (90%: {row.rank_lo:,} to {row.rank_hi:,}). "
            f"Chance to make the slots {chance(row.p_accept)}. {mean}"
            f"Entropy {panels.entropy:.1f} bits."
        )
        self.text(MARGIN, top + 20, figures + " In the grey zone." * row.grey, 12)
        self.text(MARGIN, top + 34, panels.change, bold=True)
        for number, (caption, drawing) in enumerate(panels.titled()):
            self.text(MARGIN + PANEL_WIDTH * number, top + 48, caption, bold=True)
            self.drawing(drawing, MARGIN + PANEL_WIDTH * number, top + 58)

    def drawing(self, drawing: Drawing, x: float, y: float) -> None:
        moved = Affine2D().translate(x, y) + self.units
        patches = [
            FancyBboxPatch(box[:2], *box[2:4], f"round,pad=0,rounding_size={box.radius}")
            if box.radius
            else Rectangle(box[:2], *box[2:4])
            for box in drawing.boxes
        ]
        colours = [COLOURS[box.colour] for box in drawing.boxes]
        self.figure.add_artist(PatchCollection(patches, facecolors=colours, linewidths=0, transform=moved))
        lines = LineCollection(
            [(line[:2], line[2:4]) for line in drawing.lines],
            colors=[COLOURS[line.colour] for line in drawing.lines],
            linestyles=["dashed" if line.dashed else "solid" for line in drawing.lines] or "solid",
            linewidths=0.6,
            transform=moved,
        )
        self.figure.add_artist(lines)
        for label in drawing.labels:
            self.text(x + label.x, y + label.y, label.text, anchor=label.anchor)

    def text(
        self, x: float, y: float, text: str, size: int = 10, anchor: str = "start", bold: bool = False
    ) -> None:
        self.figure.text(
            x,
            y,
            text,
            transform=self.units,
            fontsize=size * 72 / UNITS_PER_INCH,
            fontweight="bold" if bold else "normal",
            color=COLOURS["ink"] if bold else TEXT_COLOUR,
            horizontalalignment=ALIGNMENTS[anchor],
            parse_math=False,  # a title is text, dollar signs and all
        )
