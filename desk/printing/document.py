"""What goes into the ranking's PDF."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from inference.flags.refreshing import outdated_checks
from inference.flags.selectors import visible_flags
from inference.models.attention import Flag
from inference.ranking.panels import Panels, panels_of
from inference.ranking.paper_filter import PaperFilter, whole_number
from inference.ranking.selectors import ChanceWithout, RankedPaper, Ranking, ranking_for
from inference.templatetags.ranking import chance
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues.access import Viewer
from venues.bulk import chunks

PER_PAGE = 4  # papers, if they have few findings
MOST_FINDINGS, LONGEST_QUOTE = 12, 200
SOURCES = {"reader": " (found by a model)", "grades": " (by its grades)"}


def reader_of(viewer: Viewer, query: Mapping[str, str]) -> Viewer:
    """A PDF that is filtered to an area chair is for them, so it obeys their conflicts too."""
    recipient = PaperFilter.parse(query).recipient(viewer)
    return viewer.writing_for(recipient) if recipient else viewer


@dataclass(frozen=True)
class Document:
    ranking: Ranking
    rows: list[RankedPaper]
    chosen_by: str

    @classmethod
    def of(cls, viewer: Viewer, query: Mapping[str, str]) -> Self:
        """`query` is that of the ranking's page."""
        chosen = PaperFilter.parse(query)
        ranking = ranking_for(reader_of(viewer, query), whole_number(query.get("slots")))
        rows = ranking.rows(chosen.places(ranking)) if ranking else []
        if ranking is None or not rows:
            raise UserError("This list has no ranked paper to put in a PDF.")
        return cls(ranking, rows, chosen.describe())

    @property
    def pages(self) -> int:
        """At least."""
        return -(-len(self.rows) // PER_PAGE)

    def pdf(self, progress: Progress = silent) -> bytes:
        from inference.ranking.pdf import panels_pdf  # its libraries are slow to import

        unchecked = outdated_checks(self.ranking.viewer.venue)
        warnings = ["The reviews are being checked again, so the findings may be out of date."] * bool(
            unchecked
        )
        return panels_pdf(self.ranking, self._panels(progress), self.chosen_by, self._findings(), warnings)

    def _panels(self, progress: Progress) -> Iterator[Panels]:
        for done, rows in enumerate(chunks(self.rows, 100)):
            progress("Drawing the papers", done * 100, len(self.rows))
            yield from panels_of(self.ranking, rows)
        progress("Writing the PDF")

    def _findings(self) -> dict[int, list[str]]:
        """By paper: the scores that were set aside, then the flags that stand, the most urgent first."""
        viewer, lines, chances = self.ranking.viewer, defaultdict(list), self.ranking.chances_without
        # Dissent is no fault, and the grey zone is stated with the rank.
        flags = visible_flags(viewer).exclude(kind__in=[Flag.Kind.DISSENT, Flag.Kind.GREY_ZONE])
        flags = flags.exclude(state=Flag.State.DISMISSED).select_related("review").order_by("priority", "pk")
        for papers in chunks(row.paper for row in self.rows):
            for review in viewer.reviews().filter(paper__in=papers).exclude(set_aside_at=None).order_by("pk"):
                lines[review.paper_id].append(
                    f"Review {review.external_id}: its score is set aside. {review.set_aside_reason}"
                )
            found = list(flags.filter(paper__in=papers))
            without = chances(flag.review_id for flag in found if flag.review_id)
            for flag in found:
                lines[flag.paper_id].append(_in_words(flag, without.get(flag.review_id or 0)))
        for own in lines.values():
            if (more := len(own) - MOST_FINDINGS) > 0:
                own[MOST_FINDINGS:] = [f"{more:,} more are on the site."]
        return lines


def _in_words(flag: Flag, effect: ChanceWithout | None) -> str:
    subject = f"Review {flag.review.external_id}: " if flag.review else ""
    quote = f" “{flag.quote[:LONGEST_QUOTE]}{'…' * (len(flag.quote) > LONGEST_QUOTE)}”" * bool(flag.quote)
    before, after = map(chance, effect[1:] if effect else (None, None))
    rests = f" Without it: {before} → {after}." * (before != after)
    return f"{subject}{flag.get_kind_display()}{SOURCES.get(flag.source, '')}. {flag.reason}{quote}{rests}"
