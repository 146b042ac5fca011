"""Quality control: what makes an outsider's grade doubtful. Disagreeing with others never does."""

import hashlib
from functools import cache
from typing import Any

from django import forms
from django.db import models

from crowd.models import Batch, Task
from grading.forms import GradeForm
from grading.grades import FAILED_ATTENTION
from grading.rubric import overall
from jobs.compiled import CompiledQuery

WORDS = ("Harbour", "Meadow", "Lantern", "Pebble")
# Nobody reads faster than this, and the questions alone take some seconds.
WORDS_A_SECOND = 1000 / 60
SECONDS_TO_ANSWER = 15
# One grade of all fours is likely enough. The same eight ratings this often in a row are not.
IDENTICAL_RUN = 3
GOLD_TOLERANCE = 1.0
MOST_FAILURES = 3


class Mark(models.TextChoices):
    ATTENTION = "attention", FAILED_ATTENTION
    INSTRUCTED = "instructed", "Failed the instructed check"
    GOLD = "gold", "Missed a gold review"
    FAST = "fast", "Implausibly fast"
    IDENTICAL = "identical", "Identical answers"


FAILURES = (Mark.ATTENTION, Mark.INSTRUCTED, Mark.GOLD)
SIGNS = (Mark.FAST, Mark.IDENTICAL)


def instructed_word(task: Task) -> str:
    """It changes from task to task, since a check inside unchanging text is not a fair one."""
    return WORDS[hashlib.sha256(f"task {task.pk}".encode()).digest()[0] % len(WORDS)]


@cache
def form_asking_for(word: str) -> type[GradeForm]:
    class CrowdForm(GradeForm):
        instructed = forms.ChoiceField(
            label=f"To show that you are reading the questions, choose “{word}” here.",
            choices=[(each, each) for each in WORDS],
            widget=forms.RadioSelect,
            error_messages={"required": "Choose an answer."},
        )

    return CrowdForm


def marks_for(task: Task, form: GradeForm, seconds: float) -> list[Mark]:
    answers, gold = form.answers(), task.item.gold
    found = {
        Mark.ATTENTION: answers.attention_passed is False,
        Mark.INSTRUCTED: form.cleaned_data["instructed"] != instructed_word(task),
        Mark.GOLD: gold is not None and abs(overall(answers.ratings) - gold) > GOLD_TOLERANCE,
        Mark.FAST: seconds < SECONDS_TO_ANSWER + len(form.shown.text.split()) / WORDS_A_SECOND,
    }
    return [mark for mark, applies in found.items() if applies]


def repeats_itself(task: Task) -> bool:
    """Judged against confirmed work alone, which nobody can make up under this grader's name."""
    assert task.answers
    earlier = [answers and answers["ratings"] for answers in _latest_answers.all(task.grader_id)]
    return earlier == [task.answers["ratings"]] * (IDENTICAL_RUN - 1)


@CompiledQuery
def _latest_answers(grader_id: int) -> models.QuerySet[Task, Any]:
    confirmed = Task.objects.filter(grader=grader_id, state=Task.State.RECORDED)
    return confirmed.order_by("-pk").values_list("answers", flat=True)[: IDENTICAL_RUN - 1]


def keeps_failing(batch: Batch, worker: str) -> bool:
    """Doubtful work is paid for, so one careless worker could otherwise use up the budget."""
    theirs = batch.assignments.filter(worker=worker)
    confirmed = Task.objects.filter(assignment__in=theirs, state=Task.State.RECORDED)
    doubts = [
        exclusion_reason(marks, strict=batch.exclude_marked)
        for marks in confirmed.values_list("marks", flat=True)
    ]
    failed = sum(map(bool, doubts))
    return failed >= MOST_FAILURES and 2 * failed > len(doubts)


def exclusion_reason(marks: list[str], *, strict: bool) -> str:
    """Why a grade with these marks is left out; empty if it counts. One sign alone may be innocent."""
    failures = [mark for mark in FAILURES if mark in marks]
    signs = [mark for mark in SIGNS if mark in marks]
    decisive = failures or (signs if strict or len(signs) > 1 else [])
    return "; ".join(mark.label for mark in decisive)
