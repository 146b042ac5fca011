"""A chair's note on whether to invite someone again. Peerlens shows it, and never acts on it."""

from collections import defaultdict

from django.db import transaction
from django.utils import timezone

from desk.attention.typed import typed_text
from desk.models import ReviewerNote, Verdict
from desk.reviewers.carrying import carry_note, earlier_records
from desk.reviewers.retention import require_kept
from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.models import Member

LONGEST_REASON = 1000
NAMED = 20  # in one remark on an import


@transaction.atomic
def set_note(viewer: Viewer, member: Member, verdict: str, reason: str = "") -> None:
    """For one of `people_with_records`. An empty verdict takes the note back."""
    require_kept(viewer.venue)
    if verdict and verdict not in Verdict.values:
        raise UserError(f"A note is one of {', '.join(Verdict.values)}.")
    reason = typed_text(reason, "a reason", LONGEST_REASON) if verdict else ""
    if verdict:
        values = {"verdict": verdict, "reason": reason, "author": viewer.member, "at": timezone.now()}
        ReviewerNote.objects.update_or_create(member=member, defaults=values)
    else:
        ReviewerNote.objects.filter(member=member).delete()
    carry_note(member, verdict, reason)
    # Without the verdict: its subject may be a chair, and read the log.
    audit.record(viewer, audit.Action.CHANGED_DATA, f"Changed the record of {member.external_id}")


def notes_to_point_out(viewer: Viewer, members: list[Member]) -> list[str]:
    """What earlier chairs last noted of these people."""
    named = defaultdict(list)
    for place, records in sorted(earlier_records(viewer, members).items()):
        if noted := next((record for record in records if record.verdict), None):
            named[noted.verdict].append(f"{members[place]} ({noted.edition})")
    return [
        f"Earlier chairs noted “{verdict.label.lower()}” for {', '.join(names[:NAMED])}"
        f"{f' and {len(names) - NAMED:,} more' * (len(names) > NAMED)}. The reasons are under Reviewers. "
        "The import treats these people like everyone else."
        for verdict in reversed(list(Verdict))
        if (names := named[verdict])
    ]
