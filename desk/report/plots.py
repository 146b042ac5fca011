"""The report's plots. This edition is in the accent colour, and the one before in grey."""

from collections.abc import Sequence

from desk.report.figures import OTHER_KINDS, SMALLEST_GROUP, Count, Edition
from inference.ranking.drawing import Box, Drawing, Label, Line

WIDTH, LEFT, RIGHT = 420, 145, 345
BAR, GAP, KEY_HEIGHT = 13, 10, 24
COLOURS = ("accent", "muted")
MOST_KINDS = 8
CHANCES = ("Under 20%", "20 to 40%, close", "40 to 60%, close", "60 to 80%, close", "Over 80%")

Cell = tuple[float, str]  # a bar's length, and its label


def count_label(count: Count) -> str:
    return f"fewer than {SMALLEST_GROUP}" if count is None else f"{count:,}"


def repairs(editions: Sequence[Edition]) -> Drawing | None:
    stages = {
        "With a finding": "found",
        "Confirmed": "confirmed",
        "Asked to revise": "asked",
        "Revised": "revised",
    }
    rows = {label: [_cell(getattr(e, name), e.reviews) for e in editions] for label, name in stages.items()}
    return _bars("Reviews", editions, rows)


def kinds(editions: Sequence[Edition]) -> Drawing | None:
    named = list(dict.fromkeys(label for e in editions for label in e.kinds if label != OTHER_KINDS))
    # A kind that an edition does not list may be among its rare ones.
    rows = {
        label: [_cell(e.kinds.get(label, None if OTHER_KINDS in e.kinds else 0), e.reviews) for e in editions]
        for label in named[:MOST_KINDS]
    }
    return _bars("Reviews with the commonest findings", editions, rows)


def chances(editions: Sequence[Edition]) -> Drawing | None:
    rows = {
        label: [_cell(e.chances[place], e.ranked) if e.chances else (0, "") for e in editions]
        for place, label in enumerate(CHANCES)
    }
    return _bars("Papers by their chance on merit", editions, rows)


def poor_shares(editions: Sequence[Edition]) -> Drawing | None:
    known = [(e, colour, e.poor_share) for e, colour in zip(editions, COLOURS, strict=False) if e.poor_share]
    if not known:
        return None
    tenths = min(int(10 * max(high for _, _, (_, _, high) in known)) + 1, 10)
    said = "; ".join(
        f"{e.name}: {share:.0%}, from {low:.0%} to {high:.0%}" for e, _, (share, low, high) in known
    )
    drawing = Drawing(WIDTH, 30 * len(known) + 30, f"Estimated share of poor reviews. {said}")

    def x(share: float) -> float:
        return LEFT + (WIDTH - 20 - LEFT) * 10 * share / tenths

    for place, (edition, colour, (share, low, high)) in enumerate(known):
        y = 16 + 30 * place
        drawing.labels.append(Label(LEFT - 10, y + 4, _short(edition.name), "end"))
        drawing.lines.append(Line(x(low), y, x(high), y, colour))
        drawing.dot(x(share), y, 5, colour)
    ticks = [(x(tenth / 10), f"{10 * tenth}%") for tenth in range(0, tenths + 1, 1 + tenths // 6)]
    drawing.axis(LEFT, WIDTH - 20, drawing.height - 24, ticks)
    return drawing


def _cell(count: Count, whole: Count) -> Cell:
    """Editions differ in size, so bars go by the share. A hidden count gets no bar."""
    return (count / whole, f"{count:,} ({count / whole:.0%})") if count and whole else (0, count_label(count))


def _bars(description: str, editions: Sequence[Edition], rows: dict[str, list[Cell]]) -> Drawing | None:
    longest = max((length for cells in rows.values() for length, _ in cells), default=0)
    if not longest:
        return None
    step = BAR * len(editions) + GAP
    said = "; ".join(f"{label}: {cells[0][1] or 'none'}" for label, cells in rows.items())
    drawing = Drawing(WIDTH, KEY_HEIGHT + step * len(rows), f"{description}. {said}")
    for place, (edition, colour) in enumerate(zip(editions, COLOURS, strict=False)):
        drawing.boxes.append(Box(LEFT + 135 * place, 2, 10, 10, colour))
        drawing.labels.append(Label(LEFT + 135 * place + 15, 11, _short(edition.name), "start"))
    for row, (label, cells) in enumerate(rows.items()):
        top = KEY_HEIGHT + step * row
        drawing.labels.append(Label(LEFT - 10, top + (step - GAP) / 2 + 3, label, "end"))
        for place, (length, text) in enumerate(cells):
            y, width = top + BAR * place, (RIGHT - LEFT) * length / longest
            drawing.boxes.append(Box(LEFT, y, width, BAR - 2, COLOURS[place]))
            drawing.labels.append(Label(LEFT + width + 5, y + BAR - 4, text, "start"))
    return drawing


def _short(name: str) -> str:
    """Editions' names usually differ at the end."""
    return name if len(name) <= 18 else f"{name[:10]}…{name[-7:]}"
