"""What the report says and draws, for its page and its PDF alike."""

from collections.abc import Callable
from dataclasses import dataclass

from crowd.ledger import format_amount
from desk.report import plots
from desk.report.figures import SMALLEST_GROUP, Count, Edition, editions_for
from desk.report.plots import count_label
from inference.ranking.drawing import Drawing
from venues.access import Viewer

METHOD = (
    "The poor share is estimated from grades of a random sample, with a 90% interval. Findings are a "
    "model's, a rule's or graders', less those that a chair dismissed, and only the confirmed ones have been "
    "checked. Agreement is Krippendorff's alpha: 0 is chance, and 1 is perfect. A decision is close if the "
    "paper's chance of being among the best lies between 20% and 80%. "
    f"Groups of fewer than {SMALLEST_GROUP} are hidden."
)


@dataclass(frozen=True)
class Report:
    title: str
    editions: list[Edition]
    rows: list[tuple[str, list[str]]]  # a label, and a cell for each edition
    plots: list[tuple[str, Drawing]]
    notices: list[str]
    method: str = METHOD


def _with_share(count: Count, whole: Count) -> str:
    return f"{count:,} ({count / whole:.0%})" if count and whole else count_label(count)


def _poor(edition: Edition) -> str:
    if edition.poor_share is None:
        return "not estimated"
    share, low, high = edition.poor_share
    return f"{share:.0%} ({100 * low:.0f} to {high:.0%})"


def _cost(edition: Edition) -> str:
    return (
        " and ".join(format_amount(amount, currency) for currency, amount in edition.cost.items()) or "none"
    )


ROWS: dict[str, Callable[[Edition], str]] = {
    "Papers": lambda e: count_label(e.papers),
    "Reviews": lambda e: count_label(e.reviews),
    "Reviewers": lambda e: "not known" if e.reviewers == 0 else count_label(e.reviewers),
    "Estimated share of poor reviews": _poor,
    "Reviews with a finding": lambda e: _with_share(e.found, e.reviews),
    "Of those, confirmed by a chair": lambda e: count_label(e.confirmed),
    "Revisions asked for": lambda e: count_label(e.asked),
    "Of those, revised": lambda e: _with_share(e.revised, e.asked),
    "Reviews graded": lambda e: _with_share(e.graded, e.reviews),
    "Graders": lambda e: count_label(e.graders),
    "Graders' agreement": lambda e: "too few grades" if e.agreement is None else f"{e.agreement:.2f}",
    "Paid for grading": _cost,
    "Hours that the committee spent grading": lambda e: (
        f"{e.committee_hours:,g}" if e.committee_hours else "–"
    ),
    "Close decisions": lambda e: _with_share(e.close, e.ranked) if e.chances else "not ranked",
}


def report_for(viewer: Viewer) -> Report:
    editions, venue = editions_for(viewer), viewer.venue
    drawn = {
        "From finding to repair": plots.repairs(editions),
        "What was found": plots.kinds(editions),
        "Estimated share of poor reviews": plots.poor_shares(editions),
        "Papers by their chance on merit": plots.chances(editions),
    }
    notices = [notice for edition in editions for notice in edition.notices]
    if viewer.hidden_grade_review_ids:
        notices.append(
            "It leaves out the conflicts of the chair who made it, and judgements of their reviews."
        )
    return Report(
        f"{venue.name}{' (simulated)' * venue.simulated}: report on the reviewing",
        editions,
        [(label, list(map(cell, editions))) for label, cell in ROWS.items()],
        [(caption, drawing) for caption, drawing in drawn.items() if drawing],
        notices,
    )
