"""What restoring changes in a row, besides its foreign keys and its secrets.

The venue that was archived may still be running elsewhere, so its copy must never pay, admit or mail anyone.
"""

from django.db.models import Model
from django.utils import timezone

from crowd.models import Batch, Link
from crowd.models.peers import PooledFeedback
from desk.models import AdviceSettings, DigestSettings, LastDigest
from inference.models.attention import RevisionRequest
from inference.models.ranking import StoredStandings
from inference.models.runs import Run
from inference.ranking.store import renumber_review_effects, renumber_standings
from venues.models import Paper, Review, Venue

NewIds = dict[type[Model], dict[int, int]]  # for each model, the restored row's id by the archived one's


def adjust(row: Model, new_ids: NewIds) -> None:
    match row:
        case Venue():
            row.being_deleted = False
        case Batch():
            row.restored = True
            row.state = row.state if row.is_over else Batch.State.STOPPED
        case Link():
            row.revoked = True
        case RevisionRequest():
            row.mailed_at = row.mailed_at or timezone.now()
        case DigestSettings():
            row.daily = False
        case AdviceSettings():
            row.shown = False
        case LastDigest():
            row.told = []  # its keys hold the original's ids
        case PooledFeedback():
            row.mailed = True
        case Run():
            row.job_id = None
        case StoredStandings():
            ranked = Review if row.run.kind == Run.Kind.REVIEW_RANKING else Paper
            row.arrays = renumber_standings(bytes(row.arrays), new_ids[ranked])
            row.review_effects = renumber_review_effects(
                bytes(row.review_effects), new_ids[Review], new_ids[Paper]
            )
