"""What can be evaluated, and which evaluation is a viewer's."""

from collections.abc import Iterable

from inference.assessment.selectors import current_assessment
from inference.models.runs import Run
from jobs.errors import UserError
from venues.access import Viewer
from venues.models import Paper, Text, Venue


def evaluable_assessment(venue: Venue) -> Run:
    if not venue.papers.exclude(outcome="").exists():
        raise UserError(f"{venue.name} has no decisions to evaluate against. Import or record them first.")
    return current_assessment(venue)


def conflicts_of(viewer: Viewer) -> list[str]:
    return sorted(
        Paper.objects.filter(pk__in=viewer.conflicted_paper_ids).values_list("external_id", flat=True)
    )


def digest_of_papers(papers: Iterable[str]) -> str:
    """Names a set of papers in a run's settings, without saying which they are."""
    return Text.digest_of(repr(sorted(papers)))


def latest_evaluation(viewer: Viewer) -> Run | None:
    """The latest that left out exactly this viewer's conflicts."""
    runs = viewer.venue.runs.filter(kind=Run.Kind.EVALUATION)
    return (
        runs.filter(settings__without_papers=digest_of_papers(conflicts_of(viewer))).order_by("-pk").first()
    )


def one_sided_warning(viewer: Viewer) -> str:
    """What to say if all decisions are alike, as when a venue has recorded only its acceptances."""
    outcomes = set(viewer.papers().exclude(outcome="").values_list("outcome", flat=True).distinct())
    if len(outcomes) != 1:
        return ""
    missing = "rejected" if Paper.Outcome.ACCEPT in outcomes else "accepted"
    return (
        f"No paper is recorded as {missing}, so these figures cannot show how well a method tells accepted "
        "papers from rejected ones. Record or import both kinds of decision."
    )
