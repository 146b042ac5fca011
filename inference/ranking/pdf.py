"""Papers' panels, scores and findings as a PDF on A4."""

import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from fpdf import FPDF, XPos, YPos

from inference.ranking import fonts
from inference.ranking.drawing import COLOURS, Drawing
from inference.ranking.panels import HEIGHT, MAX_REVIEWER_ROWS, Panels
from inference.ranking.selectors import Ranking
from inference.templatetags.ranking import chance

# In the drawings' own units, of which 120 make an inch.
UNITS_PER_INCH, PAGE_WIDTH, PAGE_HEIGHT = 120, 992, 1403
MARGIN, PAPER_HEIGHT, PANEL_WIDTH = 40, 290, 306
TEXT_COLOUR = "#566575"
SHARE_TO_THE_LEFT = {"start": 0.0, "middle": 0.5, "end": 1.0}  # of a label, by its anchor
NO_FONT = "□"


def panels_pdf(
    ranking: Ranking,
    papers: Iterable[Panels],
    chosen_by: str = "",
    findings: Mapping[int, Sequence[str]] | None = None,
    warnings: Sequence[str] = (),
) -> bytes:
    """`chosen_by` is the filter that picked the papers, in words, and `findings` has some lines by paper."""
    recipient, stale = ranking.viewer.recipient, ranking.stale()
    notes = [
        f"Made for {recipient.member}: their papers, ranked without any that they have a conflict with."
        if recipient
        else "",
        chosen_by and f"Filter: {textwrap.shorten(chosen_by, 140)}.",
        f"{ranking.method} method, {ranking.slots:,} places, run on {ranking.run.finished_at:%Y-%m-%d %H:%M} "
        "UTC. In the middle panel, a dot is a reviewer's score for this paper and the bars are their other "
        "scores. The chance on merit is that of being truly among the best. The decisions are the chairs'.",
        "The chance of acceptance goes by earlier committees." if ranking.precedent else "",
        ranking.failure(),
        stale and f"Out of date. {stale}",
        *warnings,
        *ranking.warnings(),
    ]
    venue, marks = ranking.viewer.venue, {"Out of date": stale, "Did not converge": ranking.failure()}
    document = _Document(
        f"{venue.name[:70]}{' (simulated)' * venue.simulated}: paper ranking",
        " · ".join(["Confidential", *(mark for mark, applies in marks.items() if applies)]),
    )
    for note in filter(None, notes):
        document.paragraph(note)
    for panels in papers:
        document.paper(panels, ranking, (findings or {}).get(panels.paper.pk, ()))
    if document.lacks_a_font:
        document.ln(20)
        document.paragraph(f"{NO_FONT} stands for a character that no font on the server has.")
    return bytes(document.output())


class _Document(FPDF):
    def __init__(self, heading: str, foot: str) -> None:
        super().__init__(unit=72 / UNITS_PER_INCH, format=(PAGE_WIDTH, PAGE_HEIGHT))
        self.foot, self.lacks_a_font, self.other_fonts = foot, False, list[str]()
        self.characters = set(fonts.characters_of(fonts.REGULAR) & fonts.characters_of(fonts.BOLD))
        self.add_font("text", "", fonts.REGULAR)
        self.add_font("text", "B", fonts.BOLD)
        self.alias_nb_pages("")  # or a title with the alias in it would show the number of pages
        self.set_title(heading)
        self.set_margins(MARGIN, MARGIN)
        self.set_auto_page_break(True, MARGIN + 15)
        self.c_margin = 0
        self.set_line_width(1)
        self.add_page()
        self.paragraph(heading, 18, bold=True)

    def footer(self) -> None:
        self._style(10)
        self._label(MARGIN, PAGE_HEIGHT - 30, self.foot)
        self._label(PAGE_WIDTH - MARGIN, PAGE_HEIGHT - 30, str(self.page_no()), "end")

    def paper(self, panels: Panels, ranking: Ranking, findings: Sequence[str]) -> None:
        self.ln(20)
        if self.will_page_break(PAPER_HEIGHT - 20 + 15 * len(findings)):
            self.add_page()
        title = f"#{panels.paper.external_id} {panels.paper.title}"
        self.paragraph(title[:200] + "…" * (len(title) > 200), 14, bold=True)
        self.paragraph(_standing(panels, ranking), 12)
        self.paragraph(_scores(panels, ranking), 12)
        if panels.change:
            self.paragraph(panels.change, bold=True)
        top = self.y
        for number, (caption, drawing) in enumerate(panels.titled()):
            self._style(10, bold=True)
            self._label(MARGIN + PANEL_WIDTH * number, top + 14, caption)
            self._drawing(drawing, MARGIN + PANEL_WIDTH * number, top + 22)
        self.set_y(top + 24 + HEIGHT)
        for finding in findings:
            self.paragraph(f"• {finding}", 11)

    def paragraph(self, text: str, size: int = 10, bold: bool = False) -> None:
        self._style(size, bold)
        text = self._printable(text)
        # Shaping is slow, so it is kept for scripts that run from the right or that stack their marks.
        shaped = not text.isascii() and any(map(_needs_shaping, text))
        self.set_text_shaping(shaped, direction="ltr")
        width = PAGE_WIDTH - 2 * MARGIN
        write = self.cell if self.get_string_width(text) <= width else self.multi_cell  # which is far slower
        write(width, 1.4 * size, text, align="L", new_x=XPos.LMARGIN, new_y=YPos.NEXT)
        self.set_text_shaping(False)

    def _drawing(self, drawing: Drawing, x: float, y: float) -> None:
        for box in drawing.boxes:
            self.set_fill_color(COLOURS[box.colour])
            (self.ellipse if box.radius else self.rect)(x + box.x, y + box.y, box.width, box.height, "F")
        for line in drawing.lines:
            self.set_draw_color(COLOURS[line.colour])
            self.set_dash_pattern(3 * line.dashed, 3 * line.dashed)
            self.line(x + line.x1, y + line.y1, x + line.x2, y + line.y2)
        self._style(10)
        for label in drawing.labels:
            self._label(x + label.x, y + label.y, label.text, label.anchor)

    def _label(self, x: float, y: float, text: str, anchor: str = "start") -> None:
        text = self._printable(text)
        x -= SHARE_TO_THE_LEFT[anchor] * self.get_string_width(text)
        if fonts.characters_of(fonts.REGULAR).issuperset(text):
            self.text(x, y, text)
        else:  # only a cell falls back on other fonts
            self.set_xy(x, y - 0.8 * self.font_size)
            self.cell(text=text)

    def _style(self, size: int, bold: bool = False) -> None:
        self.set_font("text", "B" * bold, size * 72 / UNITS_PER_INCH)
        self.set_text_color(COLOURS["ink"] if bold else TEXT_COLOUR)

    def _printable(self, text: str) -> str:
        """The text on one line. Fonts are added as its characters need them."""
        text = " ".join(text.split())
        for character in sorted(set(text) - self.characters):
            if character in self.characters:
                continue
            if unicodedata.category(character) in ("Cc", "Cf"):
                text = text.replace(character, "")
            elif path := fonts.font_with(character):
                self.other_fonts.append(f"other{len(self.other_fonts)}")
                self.add_font(self.other_fonts[-1], "", path)
                self.set_fallback_fonts(self.other_fonts, exact_match=False)
                self.characters |= fonts.characters_of(path)
            else:
                text, self.lacks_a_font = text.replace(character, NO_FONT), True
        return text


def _needs_shaping(character: str) -> bool:
    return unicodedata.bidirectional(character) in ("R", "AL") or unicodedata.category(character)[0] == "M"


def _standing(panels: Panels, ranking: Ranking) -> str:
    row = panels.row
    sentences = [
        f"Rank {row.rank:,} of {ranking.size:,} (likely {row.rank_lo:,} to {row.rank_hi:,}).",
        f"Chance on merit {chance(row.p_accept)}.",
        "" if row.p_decision is None else f"Chance of acceptance {chance(row.p_decision)}.",
        "In the grey zone." * row.grey,
    ]
    return " ".join(sentences)


def _scores(panels: Panels, ranking: Ranking) -> str:
    """In the order of the middle panel's rows."""
    if panels.mean_score is None:
        return "No score counts now."
    scale, shown = ranking.viewer.venue.scale, panels.reviews[:MAX_REVIEWER_ROWS]
    listed = ", ".join(f"{scale.label(review.score or 0)} ({review.external_id})" for review in shown)
    more = f" and {len(panels.reviews) - len(shown):,} more" * (len(panels.reviews) > len(shown))
    return f"Mean score {scale.mean_label(panels.mean_score)}. Scores: {listed}{more}."
