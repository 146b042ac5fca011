"""Papers' panels, scores and findings as a PDF on A4."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

from inference.ranking.document import MARGIN, NO_FONT, Document
from inference.ranking.panels import HEIGHT, MAX_REVIEWER_ROWS, Panels
from inference.ranking.selectors import Ranking
from inference.templatetags.ranking import chance

PAPER_HEIGHT, PANEL_WIDTH = 290, 306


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


class _Document(Document):
    def __init__(self, heading: str, foot: str) -> None:
        super().__init__(heading, foot)
        self.paragraph(heading, 18, bold=True)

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
            self.style(10, bold=True)
            self.label(MARGIN + PANEL_WIDTH * number, top + 14, caption)
            self.draw(drawing, MARGIN + PANEL_WIDTH * number, top + 22)
        self.set_y(top + 24 + HEIGHT)
        for finding in findings:
            self.paragraph(f"• {finding}", 11)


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
