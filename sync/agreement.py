"""The last decision on each paper that both sides had. It tells which of them has changed it since."""

from django.db import transaction

from sync.models import Connection
from sync.sessions import update
from sync.writes import Write
from venues.bulk import CHUNK_SIZE, chunks, update_objects
from venues.edits import mark_edited
from venues.models import Edit, Paper, Part
from venues.services import mark_changed


def protect_decisions_from_files(connection: Connection) -> None:
    """A file of decisions is a chair's work, which a sync must not undo before it has been pushed."""
    venue, agreed = connection.venue, connection.agreed_decisions
    edited = _edits(connection)
    edits = [
        Edit(venue=venue, paper_id=pk, field="decision", source_said=agreed[key], actor="an imported file")
        for pk, key, decision in venue.papers.values_list("pk", "external_id", "decision")
        if agreed.get(key, decision) != decision and pk not in edited
    ]
    if edits:
        with transaction.atomic():
            mark_edited(venue)
            Edit.objects.bulk_create(edits, CHUNK_SIZE, ignore_conflicts=True)


def note_merged_decisions(connection: Connection) -> None:
    """After a merge, a decision that nobody has set here is the system's."""
    edited, earlier = _edits(connection), connection.agreed_decisions
    agreed = {
        key: earlier.get(key, edited[pk] or "") if pk in edited else decision
        for pk, key, decision in connection.venue.papers.values_list("pk", "external_id", "decision")
    }
    if agreed != earlier:
        update(connection, agreed_decisions=agreed)


@transaction.atomic
def note_pushed_decisions(connection: Connection, writes: list[Write]) -> None:
    """These are the system's now: they take its names, and follow it if it changes them again."""
    if not writes:
        return
    venue, by_paper = connection.venue, {write.paper: write for write in writes}
    mark_edited(venue)
    update(connection, agreed_decisions=connection.agreed_decisions | {w.paper: w.after for w in writes})
    papers = [
        paper for paper in venue.papers.only("external_id", "decision") if paper.external_id in by_paper
    ]
    settled = [paper for paper in papers if paper.decision == by_paper[paper.external_id].here]
    renamed = [paper for paper in settled if paper.decision != by_paper[paper.external_id].after]
    for paper in renamed:
        paper.decision = by_paper[paper.external_id].after
    update_objects(Paper, ["decision"], renamed)
    # A decision that was changed here again during the push is protected anew before the next sync.
    for some in chunks(paper.pk for paper in papers):
        venue.edits.filter(paper__in=some, member=None, field="decision").delete()
    if renamed:
        mark_changed(venue, Part.DECISIONS)


def _edits(connection: Connection) -> dict[int, str | None]:
    edits = connection.venue.edits.filter(member=None, field="decision")
    return dict(edits.values_list("paper_id", "source_said"))
