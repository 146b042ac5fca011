"""Putting a batch's reviews to the model, one request each. It is safe to run at any time, and to kill."""

import logging
import time
from datetime import timedelta
from functools import cached_property

import httpx
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from crowd import checks
from crowd.channels import calls
from crowd.model_grader import questions
from crowd.model_grader.channel import CHANNEL, ModelGrader, grader_id
from crowd.model_grader.questions import Malformed
from crowd.model_grader.server import Busy, Declined, NoAnswer, Server, ServerTrouble
from crowd.models import Batch, Item, Task
from crowd.models.outages import Outage
from crowd.syncing import SyncReport
from grading.forms import GradeForm
from grading.grades import exclude_grade, grader_for, record_grade
from grading.models import Grader
from grading.shown_review import show_review
from grading.wording import rubric_for
from jobs.errors import UserError
from jobs.locks import exclusive
from jobs.progress import Progress, silent
from jobs.registry import on_own_thread

logger = logging.getLogger(__name__)

MOST_FAILURES = 3  # unusable answers, after which a review is given up on
SILENCES_IN_A_ROW = 3  # after which the server is taken to be down
LONGEST_PAUSE = 20  # seconds; a server that asks for more is left alone until then
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=30), timedelta(minutes=15)
TURN_SECONDS = 60  # for one batch, before the worker looks at the others


@on_own_thread
def grade_due_batches() -> None:
    running = Batch.objects.filter(channel=CHANNEL, state=Batch.State.RUNNING, restored=False)
    for batch in running.exclude(outage__retry_at__gt=timezone.now()).select_related("venue"):
        try:
            grade_batch(batch, seconds=TURN_SECONDS, wait=False)
        except Exception:
            logger.exception("Grading batch %s failed", batch.pk)
            _note_outage(batch, "Grading failed. The site's log has the cause.")


def grade_batch(
    batch: Batch, progress: Progress = silent, *, seconds: float = float("inf"), wait: bool = True
) -> SyncReport:
    """One pass over the reviews that lack the model's grade. What fails is left for the next."""
    batch.require_original()
    channel = ModelGrader(batch)
    with exclusive(f"model-grader-{batch.venue_id}", wait=wait) as ours:
        if not (ours and _is_open(channel)):
            return SyncReport()
        work = _Pass(channel)
        try:
            work.run(progress, time.monotonic() + seconds)
        except UserError as trouble:
            work.errors.insert(0, str(trouble))
            _note_outage(batch, str(trouble), getattr(trouble, "retry_after", 0))
        else:
            if work.errors and not work.graded:
                _note_outage(batch, "The last reviews that were put to the model got no usable answer.")
            else:
                Outage.objects.filter(batch=batch).delete()
        channel.collect(progress)
        batch.refresh_from_db()
    return SyncReport(work.graded, work.errors)


def _is_open(channel: ModelGrader) -> bool:
    """A chair may pause or stop the batch, or delete its venue, at any moment."""
    batch = channel.batch
    found = Batch.objects.filter(pk=batch.pk, venue__being_deleted=False).values_list("state", "closes_at")
    if not (now := found.first()):
        return False
    batch.state, batch.closes_at = now
    return channel.is_open


def _note_outage(batch: Batch, problem: str, retry_after: float = 0) -> None:
    outage = Outage.objects.filter(batch=batch).first() or Outage(batch=batch)
    wait = min(FIRST_WAIT * 2 ** min(outage.attempts, 10), LONGEST_WAIT)
    outage.problem, outage.attempts = problem, outage.attempts + 1
    outage.retry_at = timezone.now() + max(wait, timedelta(seconds=retry_after))
    outage.save()


class _Pass:
    def __init__(self, channel: ModelGrader) -> None:
        self.channel, self.batch, self.graded = channel, channel.batch, 0
        self.errors: list[str] = []
        self.rubric = rubric_for(self.batch.venue)

    @cached_property
    def server(self) -> Server:
        return self.channel.server()

    def run(self, progress: Progress, until: float) -> None:
        waiting = self.channel.ungraded().filter(closed=False)
        keys, silences = list(waiting.order_by("failures", "position").values_list("pk", flat=True)), 0
        with self.server.connect() as client:
            for done, pk in enumerate(keys):
                if time.monotonic() > until or not _is_open(self.channel):
                    return
                progress("The model is grading", done, len(keys))
                related = ("review__venue", "review__text", "review__reviewer")
                if not (item := waiting.filter(pk=pk).select_related(*related).first()):
                    continue
                try:
                    self._grade(client, item)
                    silences = 0
                except (Malformed, Declined) as problem:
                    silences, failures = 0, item.failures + 1
                    self._note(item, problem, failures=failures, closed=failures >= MOST_FAILURES)
                except NoAnswer as problem:
                    # It goes to the back, so that a review that hangs the server holds up no other.
                    last = self.batch.items.aggregate(last=Max("position"))["last"]
                    self._note(item, problem, position=last + 1)
                    if (silences := silences + 1) == SILENCES_IN_A_ROW:
                        raise ServerTrouble(str(problem)) from None

    def _note(self, item: Item, problem: UserError, **changes: object) -> None:
        Item.objects.filter(pk=item.pk).update(problem=str(problem), **changes)
        self.errors.append(f"Review {item.review.external_id} has no grade yet. {problem}")

    def _grade(self, client: httpx.Client, item: Item) -> None:
        """A reply that does not fill in the form is sent back once, with what is wrong."""
        shown, word = show_review(item.review), checks.WORDS[item.pk % len(checks.WORDS)]
        messages, started = questions.messages_for(shown, self.rubric, word), time.monotonic()
        reply = self._ask(client, messages)
        try:
            form = questions.filled_form(reply, shown, self.rubric, word)
        except Malformed as problem:
            reply = self._ask(client, messages + questions.correction(reply, problem))
            form = questions.filled_form(reply, shown, self.rubric, word)
        self._record(item, form, word, time.monotonic() - started)
        self.graded += 1

    def _ask(self, client: httpx.Client, messages: list[dict[str, str]]) -> str:
        for pause in calls.PAUSES:
            try:
                return self.server.complete(client, messages, questions.SCHEMA)
            except Busy as busy:
                if busy.retry_after > LONGEST_PAUSE:
                    raise
                time.sleep(max(pause, busy.retry_after))
        return self.server.complete(client, messages, questions.SCHEMA)

    @transaction.atomic
    def _record(self, item: Item, form: GradeForm, word: str, seconds: float) -> None:
        grader = self._grader()
        grade = record_grade(item.review, grader, form.answers(), seconds=seconds)
        if form.cleaned_data["instructed"] != word and not grade.excluded_reason:
            exclude_grade(grade, checks.Mark.INSTRUCTED.label)
        done = {"state": Task.State.RECORDED, "holds_place": True, "grade": grade, "seconds": seconds}
        Task.objects.update_or_create(batch=self.batch, item=item, grader=grader, defaults=done)
        Item.objects.filter(pk=item.pk).update(taken=1, failures=0, problem="")

    def _grader(self) -> Grader:
        grader = grader_for(self.batch.venue, grader_id(self.server.model), CHANNEL)
        if (
            not grader.is_machine
        ):  # Its exported grades were imported here, and are the machine's all the same.
            grader.source = CHANNEL
            grader.save(update_fields=["source"])
        return grader
