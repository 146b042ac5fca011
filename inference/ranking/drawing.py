"""A plot as a list of shapes, so that pages and PDFs show the very same drawing."""

from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

# Pages colour by class (site.css and ranking.css), and PDFs by these values.
COLOURS = {
    "accent": "#0b6b70",
    "reject": "#a8480f",
    "muted": "#aab5c0",
    "wash": "#e3f2f2",
    "line": "#dfe4e9",
    "ink": "#16232f",
}


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str
    radius: float = 0


class Line(NamedTuple):
    x1: float
    y1: float
    x2: float
    y2: float
    colour: str
    dashed: bool = False


class Label(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    anchor: str = "middle"


@dataclass
class Drawing:
    """The origin is at the top left. Lines lie over boxes, and labels over both."""

    width: int
    height: int
    description: str
    boxes: list[Box] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def dot(self, x: float, y: float, radius: float, colour: str) -> None:
        self.boxes.append(Box(x - radius, y - radius, 2 * radius, 2 * radius, colour, radius))

    def axis(self, left: float, right: float, y: float, ticks: list[tuple[float, str]]) -> None:
        self.lines.append(Line(left, y, right, y, "muted"))
        for x, text in ticks:
            self.lines.append(Line(x, y, x, y + 3, "muted"))
            self.labels.append(Label(x, y + 15, text))

    def svg(self) -> SafeString:
        boxes = '<rect x="{}" y="{}" width="{}" height="{}" class="fill-{}" rx="{}"/>'
        lines = '<line x1="{}" y1="{}" x2="{}" y2="{}" class="stroke-{}" stroke-dasharray="{}"/>'
        labels = '<text x="{0}" y="{1}" text-anchor="{3}">{2}</text>'
        return format_html(
            '<svg class="plot" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" aria-label="{2}">'
            "{3}{4}{5}</svg>",
            self.width,
            self.height,
            self.description,
            format_html_join("", boxes, map(_rounded, self.boxes)),
            format_html_join(
                "", lines, ((*_rounded(s[:5]), "3" if s.dashed else "none") for s in self.lines)
            ),
            format_html_join("", labels, map(_rounded, self.labels)),
        )


def _rounded(shape: tuple) -> list[str]:
    return [part if isinstance(part, str) else f"{part:.1f}" for part in shape]
