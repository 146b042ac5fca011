"""What a chair can do to a batch. Pages, the API and the command all come through here."""

from decimal import Decimal
from enum import StrEnum

from crowd import batches, jobs
from crowd.channels import channel_of
from crowd.models import Batch
from jobs.errors import UserError
from jobs.models import Job
from venues.access import Viewer


class Control(StrEnum):
    SYNC = "sync"
    PAUSE = "pause"
    RESUME = "resume"
    STOP = "stop"
    EXTEND = "extend"
    BUDGET = "budget"
    REHEARSE = "rehearse"


def apply(
    viewer: Viewer, batch: Batch, action: str, *, days: int | None = None, budget: Decimal | None = None
) -> None:
    """Record the change, or refuse it. The caller then runs the sync or the rehearsal."""
    batch.require_original()
    match action:
        case Control.SYNC:
            batch.require_published()
        case Control.REHEARSE:
            batches.require_rehearsable(batch)
        case Control.PAUSE:
            batches.pause(viewer, batch)
        case Control.RESUME:
            batches.resume(viewer, batch)
        case Control.STOP:
            # A script may ask twice, and a batch may finish just before it is stopped.
            if not batch.is_over:
                batches.stop(viewer, batch)
        case Control.EXTEND:
            batches.extend(viewer, batch, days or 0)
        case Control.BUDGET:
            if not channel_of(batch).outside:
                raise UserError(
                    f"A {'model' if channel_of(batch).by_machine else 'committee'}'s batch has no budget."
                )
            if budget is None:
                raise UserError("Give the new budget.")
            batches.set_budget(viewer, batch, budget)
        case _:
            raise UserError("That is not something that a batch can do.")


def start(
    viewer: Viewer, batch: Batch, action: str, *, days: int | None = None, budget: Decimal | None = None
) -> Job:
    """`apply` the action, and leave the sync or the rehearsal to a job."""
    apply(viewer, batch, action, days=days, budget=budget)
    return (jobs.start_rehearsal if action == Control.REHEARSE else jobs.start_sync)(viewer, batch)
