"""An assessment in words and pictures, for pages, jobs and the command line alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import F, Q
from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list

from grading.rubric import CRITERIA, criterion_name
from inference.assessment.figures import ReviewFigures, figures_by_review, with_quality
from inference.assessment.plots import RANGES, Axis, bin_counts, histogram
from inference.assessment.poor_share import poor_share
from inference.models.assessment import ReviewAssessment
from inference.models.runs import Run
from inference.pgpr.data import MIDDLE_GRADE
from inference.pgpr.vectors import NO_ENCODER
from inference.runs import latest_run
from inference.staleness import stale_reason
from jobs.errors import UserError
from venues.access import Viewer
from venues.models import Review, Venue

GRADE_AXIS = Axis(*RANGES["quality"])
LENGTH_BIAS = 0.6  # A rank correlation with length above this earns a warning.
LISTED = 8


def current_assessment(venue: Venue) -> Run:
    if run := latest_run(venue, Run.Kind.ASSESSMENT):
        return run
    raise UserError(f"{venue.name} has not been assessed yet. Assess it first.")


def summary(run: Run) -> str:
    """Without counts of this venue's reviews, which a chair with a conflict must not see."""
    found = run.diagnostics
    papers = found["decided_papers"]
    sources = [
        f"{intcomma(papers)} earlier decision{pluralize(papers)}" if papers else "no earlier decisions"
    ]
    earlier = found.get("earlier_grades", 0)
    if earlier:
        sources.append(f"{intcomma(earlier)} earlier grade{pluralize(earlier)}")
    sources.append("the grades" if found["grades"] else "no grades yet" if earlier else "no grades")
    learned_from = get_text_list(sources, "and")
    if found["encoder"] != NO_ENCODER:
        return f"Assessed from the scores and the text, with {learned_from}."
    later = " The text is being read, and this result will then be replaced." if found["awaits_text"] else ""
    return f"Assessed from the scores and counted features, with {learned_from}.{later}"


def warnings(run: Run) -> list[str]:
    found, agreement = list(run.diagnostics["notes"]), run.diagnostics["agreement"]
    if agreement["signal"] is False:
        found.append(
            "The grades carry no signal: graders agree with each other no more than shuffled grades would. "
            "No review is called weak on its overall quality."
        )
    elif agreement["signal"] is None and run.diagnostics["grades"]:
        found.append("Too few reviews have two grades to tell whether graders agree.")
    if (agreement["length_correlation"] or 0) > LENGTH_BIAS:
        found.append("Grades follow the reviews' length closely. Graders may be rewarding length itself.")
    if not run.diagnostics["converged"]:
        found.append("Learning from the grades had not settled when it stopped. Quality is not affected.")
    return found


def gold_note(run: Run) -> str:
    """What `quality` is measured against."""
    if not (gold := run.diagnostics.get("gold")):
        return (
            "Quality is what these graders would say on average. If they are all too kind or too harsh, "
            "only gold reviews can show it."
        )
    return (
        f"On {gold['reviews']} gold review{pluralize(gold['reviews'])} the graders were about "
        f"{abs(gold['shift']):.1f} of a grade too {'harsh' if gold['shift'] > 0 else 'kind'}. "
        "Overall quality is corrected for that, and its intervals allow for errors that all graders share."
    )


def standards_note(run: Run) -> str:
    """Which model gives the prior of `concern`, and why. Empty for a run of release 1.0.0."""
    if not (found := run.diagnostics.get("concern")):
        return ""
    if found["adapted"]:
        note = (
            "Concern follows standards that were learned from graders and chairs. On held-out papers, "
            "these predicted their judgements better than the model that they started from."
        )
    elif found["learned_from"]:
        note = "Concern follows the standards that the saved model brought."
    elif found["examples"]:
        return (
            "Concern starts from the reader as it was shipped. Nothing that was learned from graders and "
            "chairs was clearly better on held-out papers."
        )
    else:
        return (
            "Concern starts from the reader as it was shipped. It learns this venue's standards from graders "
            "who agree with each other, and from findings that chairs confirm or dismiss."
        )
    signs = found["marked_down"]
    return f"{note} The strongest signs of a poor review here: {', '.join(signs)}." if signs else note


def overview(viewer: Viewer, run: Run) -> dict[str, Any]:
    """The run's stored totals, less what this viewer may not see, and the reviews at its extremes."""
    rows = ReviewAssessment.objects.filter(run=run).select_related("review__paper")
    conflicted = Q(review__in=Review.objects.filter(paper__in=viewer.conflicted_paper_ids))
    hidden = {"p_agrees": conflicted, "quality": Q(review__in=viewer.hidden_grade_review_ids)}
    histograms = {}
    for figure, which in hidden.items():
        withheld = bin_counts(figure, ReviewAssessment.objects.filter(which).values_list(figure, flat=True))
        counts = [n - less for n, less in zip(run.diagnostics["histograms"][figure], withheld, strict=True)]
        histograms[figure] = histogram(figure, counts)
    shown = rows.filter(viewer.paper_filter("review__paper_id"), review__removed=False)
    graded = list((rows & with_quality(viewer)).order_by("quality")[:LISTED])
    figures = figures_by_review(viewer, [row.pk for row in graded])
    estimated = shown.filter(viewer.grade_filter("review"), text_quality__isnull=False)
    return {
        "reviews": run.diagnostics["reviews"] - ReviewAssessment.objects.filter(conflicted).count(),
        "histograms": histograms,
        "gold_note": gold_note(run),
        "standards": standards_note(run),
        "poor_share": poor_share(viewer),
        "least_sure": shown.filter(entropy__isnull=False).order_by("-entropy")[:LISTED],
        "lowest_graded": [(row, figures[row.pk], _quality_plot(figures[row.pk])) for row in graded],
        "lowest_estimated": estimated.filter(text_read=F("review__text__digest")).order_by("text_quality")[
            :LISTED
        ],
    }


@dataclass(frozen=True)
class ReviewPanel:
    """For `assessment/review.html`."""

    figures: ReviewFigures
    quality_plot: dict[str, float] | None
    criteria: list[dict[str, Any]]
    causes: list[dict[str, Any]]
    sentences: list[dict[str, Any]]
    stale: str = ""
    faults: Sequence[
        tuple[str, float, float]
    ] = ()  # A criterion's chance of a fault before and after the grades.


def review_panel(review: Review, viewer: Viewer | None = None) -> ReviewPanel | None:
    """Without a viewer, as the command line would see it."""
    row = ReviewAssessment.objects.filter(review=review).select_related("run").first()
    if row is None:
        return None
    figures = figures_by_review(viewer or Viewer.operator(review.venue), [review.pk])[review.pk]
    criteria = [
        found
        | {
            "name": criterion_name(key),
            "plot": GRADE_AXIS.interval(found["mean"], found["low"], found["high"], MIDDLE_GRADE),
        }
        for key in CRITERIA
        if (found := (figures.criteria or {}).get(key))
    ]
    names, reach = row.run.diagnostics["causes"], max([1.0, *(abs(effect) for _, effect in row.causes)])
    causes = [
        {"name": names[cause], "effect": effect, "bar": Axis(-reach, reach).bar(effect)}
        for cause, effect in row.causes
        if abs(effect) >= 0.005
    ]
    spans = row.sentences if row.text_read == review.text.digest else []
    sentences = [{"text": review.text.body[start:end], "effect": effect} for start, end, effect in spans]
    chances = [int(word) / 100 for word in row.fault_chances.split()] if figures.quality is not None else []
    faults = zip(map(str.capitalize, CRITERIA), chances, chances[len(CRITERIA) :], strict=False)
    stale = figures.stale or stale_reason(row.run)
    return ReviewPanel(figures, _quality_plot(figures), criteria, causes, sentences, stale, list(faults))


def _quality_plot(row: ReviewFigures) -> dict[str, float] | None:
    if row.quality is None or row.quality_low is None or row.quality_high is None:
        return None
    return GRADE_AXIS.interval(row.quality, row.quality_low, row.quality_high, MIDDLE_GRADE)
