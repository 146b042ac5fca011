"""Builds the demo through the services that a chair would use."""

from decimal import Decimal
from random import Random

from django.db import transaction

from crowd import batches
from crowd.channels import channel_of
from crowd.models import Batch, Task
from crowd.peers.launching import draft_batch
from crowd.practice import local as practice
from crowd.syncing import sync
from grading.grades import Answers, grader_for, record_grade
from inference.assessment.options import Options as AssessmentOptions
from inference.assessment.poor_share import record_random_sample
from inference.flags.refreshing import refresh_flags
from inference.flags.revision_requests import open_requests_for
from inference.ranking.options import Options as RankingOptions
from inference.reading.services import read_venue
from jobs.errors import UserError
from jobs.progress import Progress, silent
from peerlens.demo.conference import ACCEPT_FROM, Edition, simulate, simulate_graders
from peerlens.demo.faults import with_planted_faults
from peerlens.demo.last_day import Day, add_discussion, last_day
from peerlens.demo.meeting import prepare_meeting
from peerlens.demo.plain_files import plain_files
from peerlens.demo.reviewers import REQUEST, close_records, follow_up
from peerlens.demo.work_list import start_on_the_work_list
from venues.access import Viewer
from venues.imports.service import import_records, read_for, run_import
from venues.models import Member, Role, Venue
from venues.parsers.choices import Choices
from venues.parsers.containers.sources import Source
from venues.services import add_member, create_venue

EARLIER, CURRENT = "demo-2026", "demo-2027"
CHAIR = "chair@example.org"
PAPERS = 120
GRADERS = 12
GRADED_SHARE = 0.4
CHOICES = Choices(accept_from=str(ACCEPT_FROM), levels=[str(level) for level in range(1, 11)])


def demo_venue(progress: Progress) -> Venue:
    """The current edition, built unless it is there already."""
    if Venue.objects.filter(slug__in=[EARLIER, CURRENT], simulated=False).exists():
        raise UserError(
            f"A real venue is called {EARLIER} or {CURRENT}. Run the demo in another PEERLENS_HOME."
        )
    # All or nothing, so that an interrupted build is simply done again.
    with transaction.atomic():
        earlier = Venue.objects.filter(slug=EARLIER).first() or _build(EARLIER, None, progress)
        return Venue.objects.filter(slug=CURRENT).first() or _build(CURRENT, earlier, progress)


def open_batches(venue: Venue, progress: Progress) -> None:
    """See that the reviewer and the crowd worker have work, even if the last batches have ended."""
    chair = Viewer.operator(venue)
    running = set(venue.batches.filter(state=Batch.State.RUNNING).values_list("channel", flat=True))
    progress("Opening batches")
    try:
        with practice.served():
            if "mturk" not in running:
                reviews = batches.choose_reviews(chair, top=10).review_ids
                _launch(
                    batches.create_batch(
                        chair, "mturk", reviews, reward=Decimal("1.80"), name="Least certain"
                    )
                )
            if "peers" not in running:
                _launch(draft_batch(chair, top=60, name="Co-reviewers"))
    except UserError as error:
        # The visitor may have graded everything, or changed the venue. The demo is still worth serving.
        progress(f"No new batch: {error}")


def busiest_reviewer(venue: Venue) -> Member | None:
    """Of those with reviews to grade, the one whose own page has the most to show comes first."""
    waiting = Task.objects.filter(batch__venue=venue, state=Task.State.OPEN, holds_place=True)

    def work_of(member: Member) -> tuple[bool, int]:
        tasks = waiting.filter(grader__member=member).count()
        return bool(tasks) and open_requests_for(member).filter(message=REQUEST).exists(), tasks

    return max(venue.members.filter(role=Role.REVIEWER).exclude(email=""), key=work_of, default=None)


def _build(slug: str, previous: Venue | None, progress: Progress) -> Venue:
    # These load torch and numba, which a demo that is built already does not need.
    from inference.assessment.services import assess
    from inference.evaluation.services import evaluate
    from inference.ranking.services import rank

    year = int(slug.rpartition("-")[2])
    edition, random = with_planted_faults(simulate(year, PAPERS)), Random(year)
    venue = create_venue(slug, f"SimConf {year}", simulated=True)
    venue.previous, venue.slots = previous, sum(paper.accepted for paper in edition.papers)
    venue.save()

    progress(f"Simulating {venue}")
    files = plain_files(edition, random, decided=previous is None)
    if previous is None:
        run_import(Viewer.operator(venue), _sources(files), CHOICES)
    else:
        _live_through(last_day(edition), venue, files)
    add_member(venue, CHAIR, Role.CHAIR)
    _grade(venue, edition, random)

    progress(f"Assessing the reviews of {venue}")
    assess(venue, AssessmentOptions([previous.slug] if previous else [], venue.slots, encoder="none"))
    progress(f"Ranking the papers of {venue}")
    rank(venue, RankingOptions(venue.slots))
    if previous is None:
        progress(f"Evaluating {venue}")
        evaluate(venue)
    refresh_flags(venue)
    prepare_meeting(venue, Random(year))
    progress(f"Answering the reviewers of {venue}")
    (follow_up if previous else close_records)(venue)
    if previous:
        start_on_the_work_list(venue, venue.members.get(email=CHAIR))
    return venue


def _live_through(day: Day, venue: Venue, files: dict[str, str]) -> None:
    """Import the venue as it was a day ago and as it is now, so that there are changes to show."""
    from inference.ranking.services import rank

    def as_of(edition: Edition) -> list[Source]:
        return _sources(files | {"reviews.csv": plain_files(edition, Random())["reviews.csv"]})

    chair = Viewer.operator(venue)
    run_import(chair, as_of(day.before), CHOICES)
    read_venue(venue, encoder=False)
    rank(venue, RankingOptions(venue.slots or 1))
    refresh_flags(venue)
    with read_for(chair, as_of(day.after), CHOICES, silent) as bundle:
        add_discussion(day, bundle)
        import_records(chair, bundle, CHOICES)


def _sources(files: dict[str, str]) -> list[Source]:
    return [Source.from_bytes(name, content.encode()) for name, content in files.items()]


def _grade(venue: Venue, edition: Edition, random: Random) -> None:
    reviews = {review.external_id: review for review in venue.reviews.all()}
    crowd = {one: grader_for(venue, one.grader_id, "import") for one in simulate_graders(1, GRADERS)}
    sample = random.sample(edition.reviews, round(GRADED_SHARE * len(edition.reviews)))
    record_random_sample([reviews[review.review_id].pk for review in sample])
    for review in sample:
        for one in random.sample(list(crowd), 3):
            record_grade(reviews[review.review_id], crowd[one], Answers(*one.grade(random, review.writing)))


def _launch(batch: Batch) -> None:
    cost = channel_of(batch).quote().total
    batches.publish(Viewer.operator(batch.venue), batch, cost=cost, statement=Batch.Statement.PUBLIC)
    sync(batch)
