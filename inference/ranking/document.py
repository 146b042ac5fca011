"""A PDF on A4 with text in any script, and the drawings that pages show."""

import unicodedata

from fpdf import FPDF, XPos, YPos

from inference.ranking import fonts
from inference.ranking.drawing import COLOURS, Drawing

# In the drawings' own units, of which 120 make an inch.
UNITS_PER_INCH, PAGE_WIDTH, PAGE_HEIGHT, MARGIN = 120, 992, 1403, 40
TEXT_COLOUR = "#566575"
SHARE_TO_THE_LEFT = {"start": 0.0, "middle": 0.5, "end": 1.0}  # of a label, by its anchor
NO_FONT = "□"


class Document(FPDF):
    def __init__(self, title: str, foot: str = "", *, landscape: bool = False) -> None:
        super().__init__(
            "L" if landscape else "P", unit=72 / UNITS_PER_INCH, format=(PAGE_WIDTH, PAGE_HEIGHT)
        )
        self.foot, self.lacks_a_font, self.other_fonts = foot, False, list[str]()
        self.characters = set(fonts.characters_of(fonts.REGULAR) & fonts.characters_of(fonts.BOLD))
        self.add_font("text", "", fonts.REGULAR)
        self.add_font("text", "B", fonts.BOLD)
        self.alias_nb_pages("")  # or a title with the alias in it would show the number of pages
        self.set_title(title)
        self.set_margins(MARGIN, MARGIN)
        self.set_auto_page_break(True, MARGIN + 15)
        self.c_margin = 0
        self.set_line_width(1)
        self.add_page()

    def footer(self) -> None:
        if not self.foot:
            return
        self.style(10)
        self.label(MARGIN, self.h - 30, self.foot)
        self.label(self.w - MARGIN, self.h - 30, str(self.page_no()), "end")

    def paragraph(self, text: str, size: int = 10, bold: bool = False, align: str = "L") -> None:
        self.style(size, bold)
        text = self._printable(text)
        # Shaping is slow, so it is kept for scripts that run from the right or that stack their marks.
        shaped = not text.isascii() and any(map(_needs_shaping, text))
        self.set_text_shaping(shaped, direction="ltr")
        width = self.epw
        write = self.cell if self.get_string_width(text) <= width else self.multi_cell  # which is far slower
        write(width, 1.4 * size, text, align=align, new_x=XPos.LMARGIN, new_y=YPos.NEXT)
        self.set_text_shaping(False)

    def draw(self, drawing: Drawing, x: float, y: float) -> None:
        for box in drawing.boxes:
            self.set_fill_color(COLOURS[box.colour])
            (self.ellipse if box.radius else self.rect)(x + box.x, y + box.y, box.width, box.height, "F")
        for line in drawing.lines:
            self.set_draw_color(COLOURS[line.colour])
            self.set_dash_pattern(3 * line.dashed, 3 * line.dashed)
            self.line(x + line.x1, y + line.y1, x + line.x2, y + line.y2)
        self.style(10)
        for label in drawing.labels:
            self.label(x + label.x, y + label.y, label.text, label.anchor)

    def label(self, x: float, y: float, text: str, anchor: str = "start") -> None:
        text = self._printable(text)
        x -= SHARE_TO_THE_LEFT[anchor] * self.get_string_width(text)
        if fonts.characters_of(fonts.REGULAR).issuperset(text):
            self.text(x, y, text)
        else:  # only a cell falls back on other fonts
            self.set_xy(x, y - 0.8 * self.font_size)
            self.cell(text=text)

    def style(self, size: int, bold: bool = False) -> None:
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
