"""What a chair has done at a venue, and what to do next."""

from dataclasses import dataclass

from crowd.models import Batch
from crowd.models.peers import FeedbackRelease
from grading.grades import usable_grades
from inference.models.runs import Run
from inference.runs import latest_run
from inference.staleness import stale_reason
from venues.access import Viewer
from venues.models import Paper, Relation, Role


@dataclass(frozen=True)
class Step:
    title: str
    why: str
    route: str
    done: bool
    optional: bool = False


def steps(viewer: Viewer) -> list[Step]:
    venue = viewer.venue
    assessment, ranking = latest_run(venue, Run.Kind.ASSESSMENT), latest_run(venue, Run.Kind.RANKING)
    graded = usable_grades(venue).exists()
    undecided = viewer.papers().filter(decision="", status=Paper.Status.ACTIVE)
    return [
        Step(
            "Import the reviews",
            "Connect HotCRP or OpenReview, or upload an export or plain CSV files. You see a preview first.",
            "imports:upload",
            venue.reviews.exists(),
        ),
        Step(
            "Invite your co-chairs and area chairs",
            "Area chairs see only their own papers. Reviewers are invited when you launch a batch.",
            "desk:people",
            venue.members.filter(role__in=[Role.CHAIR, Role.AREA_CHAIR]).count() > 1,
            optional=True,
        ),
        Step(
            "Load the conflicts",
            "They bind everyone, you included. Grading cannot be spread over the committee without them.",
            "desk:relations",
            Relation.objects.filter(paper__venue=venue, kind__in=Relation.CONFLICTING).exists(),
            optional=True,
        ),
        Step(
            "Assess the reviews",
            "The model finds the reviews that it is least sure of, where grades help most.",
            "assessment:overview",
            assessment is not None,
        ),
        Step(
            "Have reviews graded",
            "Launch a batch for co-reviewers or, if the reviews may leave the committee, for a paid crowd.",
            "crowd:batches",
            graded or Batch.objects.filter(venue=venue).exclude(state=Batch.State.DRAFT).exists(),
        ),
        Step(
            "Learn from the grades",
            "Assess again. Weak reviews then appear on the work list, with their reasons.",
            "assessment:overview",
            graded and assessment is not None and not stale_reason(assessment),
        ),
        Step(
            "Release feedback to reviewers",
            "Each gets their grades, pooled so that no grader can be identified.",
            "peers:release",
            FeedbackRelease.objects.filter(venue=venue).exists(),
            optional=True,
        ),
        Step(
            "Rank the papers",
            "Each paper gets a range of ranks and its chance of earning one of your places.",
            "ranking:table",
            ranking is not None and not stale_reason(ranking),
        ),
        Step(
            "Record the decisions",
            "Decide the clear cases in bulk, take the rest through an agenda, and run the last check.",
            "desk:decisions",
            viewer.papers().exclude(outcome="").exists() and not undecided.exists(),
        ),
    ]


def next_step(all_steps: list[Step]) -> Step | None:
    return next((step for step in all_steps if not step.done and not step.optional), None)
