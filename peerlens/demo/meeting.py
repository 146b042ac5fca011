"""The demo's last week: simulated area chairs advise, and the chair has an agenda."""

from random import Random
from statistics import fmean

from desk.meeting.agenda import make_agenda
from desk.meeting.recommendations import recommend
from venues import decisions
from venues.access import Viewer
from venues.models import Paper, Relation, Venue

ADVISED_SHARE = 0.7
AGENDA_SIZE = 12
NOTES = {
    "accept": "The main claim holds up, and the reviewers' concerns can be met in the final version.",
    "discuss": "The reviewers weigh the evidence differently, and I would like a second opinion.",
    "reject": "The authors' reply does not settle the main objection.",
}


def prepare_meeting(venue: Venue, random: Random) -> None:
    duties = Relation.objects.filter(paper__venue=venue, kind=Relation.Kind.AREA_CHAIR).order_by("paper")
    for duty in duties.select_related("paper", "member").prefetch_related("paper__reviews"):
        scores = [review.score for review in duty.paper.reviews.all() if review.score is not None]
        if scores and random.random() < ADVISED_SHARE:
            opinion = fmean(scores) - venue.scale.boundary + random.gauss(0, 0.6)
            verdict = "discuss" if abs(opinion) < 0.1 else "accept" if opinion > 0 else "reject"
            recommend(Viewer(venue, duty.member.role, duty.member), duty.paper, verdict, NOTES[verdict])
    if not venue.papers.exclude(decision="").exists():
        chair = Viewer.operator(venue)
        for label in ("Oral", "Poster"):
            decisions.add_label(chair, label, Paper.Outcome.ACCEPT)
        make_agenda(chair, AGENDA_SIZE)
