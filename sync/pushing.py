"""Writing to the conference system: preview, record the intent, call, and read back."""

import time
from collections import Counter
from collections.abc import Collection
from datetime import timedelta
from typing import IO

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from jobs.errors import UserError
from jobs.progress import Progress, silent
from sync import calls
from sync.agreement import note_pushed_decisions
from sync.errors import RateLimited, Refused, SystemProblem, TokenRefused, Unavailable
from sync.failures import record_failure
from sync.models import Connection, Push
from sync.push_plans import Papers, check_ranking, out_of_reach, plan_decisions, plan_tags
from sync.sessions import open_system, turn_of
from sync.syncing import NOT_APPROVED, discard_preview
from sync.systems import SYSTEMS
from sync.systems.interface import System
from sync.writes import DECISION, State, Write, dump, load
from venues import audit
from venues.access import Viewer
from venues.table_writers import write_csv
from venues.tables import Table

PREVIEW_LASTS = timedelta(hours=1)
# Rounds of writing and reading back, one after another, in which nothing more was saved.
MOST_IDLE_ROUNDS = 3
MOST_INTERRUPTIONS = 8
# If whoever was sending has died, a worker takes over after this. If not, it finds the work done.
TAKE_OVER_AFTER = timedelta(minutes=1)


def check_push(viewer: Viewer, connection: Connection, kind: str) -> list[str]:
    """Refuses at once what could not be previewed. Returns warnings."""
    if not connection.is_approved:
        raise UserError(NOT_APPROVED)
    return check_ranking(viewer, SYSTEMS[connection.system]) if kind == Push.Kind.RANKING else []


def preview_push(viewer: Viewer, connection: Connection, kind: str, progress: Progress = silent) -> Push:
    """Only reads. The push that it returns is not saved."""
    warnings = check_push(viewer, connection, kind)
    with turn_of(connection), open_system(connection, progress) as system:
        remote = _read_papers(connection, system)
        if kind == Push.Kind.RANKING:
            writes, audience = plan_tags(viewer, system, remote), system.tags_audience
        else:
            terms = system.decision_terms(remote)
            writes = plan_decisions(viewer, system, remote, terms, connection.agreed_decisions)
            audience = terms.audience
    return Push(
        connection=connection,
        kind=kind,
        account=viewer.account,
        actor=viewer.name,
        writes=dump(writes),
        audience=audience,
        warnings=warnings,
    )


def pushes_of(viewer: Viewer) -> QuerySet[Push]:
    """Only whoever previewed a push may open it: its ranks are closed over their conflicts alone."""
    return Push.objects.filter(connection__venue=viewer.venue, account=viewer.account)


def visible_writes(viewer: Viewer, push: Push) -> list[Write]:
    """Without the papers with which the viewer has had a conflict since."""
    conflicts = viewer.venue.papers.filter(pk__in=viewer.conflicted_paper_ids)
    hidden = set(conflicts.values_list("external_id", flat=True))
    return [write for write in load(push.writes) if write.paper not in hidden]


def too_many(push: Push, writes: list[Write]) -> str:
    system, planned = SYSTEMS[push.connection.system], sum(write.state == State.PLANNED for write in writes)
    if system.most_writes is None or planned <= system.most_writes:
        return ""
    return (
        f"{system.name} takes one request for each decision and limits requests, so Peerlens writes at most "
        f"{system.most_writes} at a time, not {planned:,}. Upload them as a CSV file in its Decision Stage."
    )


def write_decisions_file(viewer: Viewer, push: Push, file: IO[bytes]) -> None:
    """For OpenReview's decision stage, with only what the preview would write."""
    planned = [w for w in visible_writes(viewer, push) if w.field == DECISION and w.state == State.PLANNED]
    write_csv(Table(["paper_id", "decision"], [(w.paper, w.after) for w in planned]), file, header=False)
    audit.record(viewer, audit.Action.EXPORTED, "Exported the decisions of a push")


@transaction.atomic
def ask(viewer: Viewer, push: Push, overwrite: Collection[str] = ()) -> None:
    """Record the intent. `overwrite` has the papers whose held decision the chair has seen and replaces."""
    if push.pk and not Push.objects.select_for_update().filter(pk=push.pk, state=Push.State.PREVIEWED):
        return  # a second click
    if push.previewed_at < timezone.now() - PREVIEW_LASTS:
        raise UserError("This preview is over an hour old, so nothing was written. Preview again.")
    writes = visible_writes(viewer, push)
    for write in writes:
        if write.state == State.HELD and write.paper in overwrite:
            write.state, write.note = State.PLANNED, ""
    if refusal := too_many(push, writes):
        raise UserError(refusal)
    earlier = push.connection.pushes.filter(kind=push.kind, state=Push.State.SENDING)
    earlier.update(state=Push.State.FAILED, problem="A later push took its place.")
    push.writes, push.state, push.asked_at = dump(writes), Push.State.SENDING, timezone.now()
    push.resume_at = push.asked_at + TAKE_OVER_AFTER
    push.save()
    if any(write.state == State.PLANNED for write in writes):
        detail = f"Asked to write {push.get_kind_display().lower()} to {push.connection.address}"
        audit.record(viewer, audit.Action.EXPORTED, detail)


def send(push: Push, progress: Progress = silent) -> None:
    """Carry out what was asked. It may run again and again: a write is sent only while it is missing."""
    connection = push.connection
    with turn_of(connection):
        push.refresh_from_db()
        if push.state != Push.State.SENDING:
            return
        writes = load(push.writes)
        try:
            with open_system(connection, progress) as system:
                _write_and_read_back(push, connection, system, writes)
        except (RateLimited, Unavailable) as error:
            _interrupted(push, writes, error)
        except SystemProblem as error:
            _finish(push, writes, str(error))


def summary(push: Push, writes: list[Write]) -> str:
    name, counts = SYSTEMS[push.connection.system].name, Counter(write.state for write in writes)
    noun = "decision" if push.kind == Push.Kind.DECISIONS else "tag"
    phrases = {
        State.WRITTEN: "written and read back",
        State.PLANNED: "to write" if push.state == Push.State.PREVIEWED else "not confirmed yet",
        State.FAILED: "not written",
        State.HELD: f"left alone, since changed in {name} too",
        State.SKIPPED: "skipped",
    }
    parts = [
        f"{counts[state]:,} {noun}{'s' * (counts[state] != 1)} {phrase}."
        for state, phrase in phrases.items()
        if counts[state]
    ]
    return " ".join(parts) or f"There is nothing to write: {name} has it all."


def _write_and_read_back(push: Push, connection: Connection, system: System, writes: list[Write]) -> None:
    if not any(write.state in (State.PLANNED, State.SAME) for write in writes):
        _finish(push, writes, "")
        return
    # What was fetched before the push would undo it.
    connection.kept_replies.all().delete()
    discard_preview(connection)
    missing = _compare(push, connection, system, writes, remote := _read_papers(connection, system))
    idle = 0
    while missing and Push.objects.filter(pk=push.pk, state=Push.State.SENDING).exists():
        failure: SystemProblem = Refused(f"{system.name} said that it was saved, but does not show it.")
        try:
            system.caller.progress(f"Writing to {system.name}")
            system.write(missing, remote)
        except Refused as error:
            failure = error
        except Unavailable as error:
            failure = error
            time.sleep(calls.PAUSES[1])  # a call that we gave up on may still be taking effect
        sent, remote = missing, _read_papers(connection, system)
        missing = _compare(push, connection, system, writes, remote)
        idle = idle + 1 if len(missing) == len(sent) else 0
        if missing and (isinstance(failure, Refused) or idle >= MOST_IDLE_ROUNDS):
            raise failure
    _finish(push, writes, "")


def _read_papers(connection: Connection, system: System) -> Papers:
    system.caller.forget_replies()
    try:
        return system.read_papers()
    except TokenRefused as error:
        record_failure(connection, error)
        raise


@transaction.atomic
def _compare(
    push: Push, connection: Connection, system: System, writes: list[Write], remote: Papers
) -> list[Write]:
    """Records which writes the system has, and returns those that it lacks and may still be sent."""
    decisions = dict(connection.venue.papers.values_list("external_id", "decision"))
    confirmed = []
    for write in writes:
        if write.state not in (State.PLANNED, State.SAME):
            continue
        blocked = out_of_reach(write, system, remote)
        there = None if blocked else remote[write.paper].value(write.field)
        if there == write.after:
            confirmed.append(write)
            write.state = State.WRITTEN if write.state == State.PLANNED else write.state
        elif write.state == State.SAME:
            continue
        elif blocked:
            write.state, write.note = State.SKIPPED, blocked
        elif write.field == DECISION and there != write.before:
            write.state, write.before = State.HELD, there or ""
            write.note = f"Someone changed it in {system.name} after the preview."
        elif write.field == DECISION and decisions.get(write.paper) != write.here:
            write.state, write.note = State.SKIPPED, "It was changed here after the preview."
    note_pushed_decisions(connection, [write for write in confirmed if write.field == DECISION])
    push.writes = dump(writes)
    Push.objects.filter(pk=push.pk).update(writes=push.writes, resume_at=timezone.now() + TAKE_OVER_AFTER)
    return [write for write in writes if write.state == State.PLANNED]


def _interrupted(push: Push, writes: list[Write], error: SystemProblem) -> None:
    push.interruptions += 1
    if push.interruptions >= MOST_INTERRUPTIONS:
        _finish(push, writes, f"{error} Peerlens has stopped trying. A new preview shows what was saved.")
        return
    pause = timedelta(minutes=2 ** (push.interruptions - 1))
    resume_at = error.until if isinstance(error, RateLimited) else timezone.now() + pause
    _save(push, problem=str(error), interruptions=push.interruptions, resume_at=resume_at)


def _finish(push: Push, writes: list[Write], problem: str) -> None:
    for write in writes:
        if write.state == State.PLANNED:
            write.state = State.FAILED
    state = Push.State.FAILED if problem else Push.State.DONE
    _save(push, writes=dump(writes), state=state, problem=problem, resume_at=None)


def _save(push: Push, **values: object) -> None:
    Push.objects.filter(pk=push.pk, state=Push.State.SENDING).update(**values)
    for name, value in values.items():
        setattr(push, name, value)
