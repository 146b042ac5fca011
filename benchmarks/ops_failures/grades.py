"""The web server and the database stop while people grade."""

from collections import Counter

from benchmarks.ops_failures.trial import PATIENCE, Trial
from benchmarks.ops_graders import Tally
from crowd.models import Task
from grading.models import Grade
from tests.support.site import wait_for


def await_more(tally: Tally, count: int = 30) -> None:
    wanted = len(tally.acknowledged) + count
    wait_for(lambda: len(tally.acknowledged) >= wanted, PATIENCE)


def interrupt_grading(trial: Trial, tally: Tally) -> None:
    for blow in [trial.kill_web_server] * 3 + [trial.crash_database] * bool(trial.server):
        await_more(tally)
        blow()
    await_more(tally)


def audit(trial: Trial, tally: Tally) -> None:
    acknowledged = {int(path.split("/")[-2]) for _, path in tally.acknowledged}
    graded = set(Task.objects.filter(grade__isnull=False).values_list("pk", flat=True))
    grades = Grade.objects.count()
    print(f"       Requests that failed and were sent again: {dict(Counter(tally.failures))}")
    trial.report(
        f"{len(acknowledged - graded)} of {len(acknowledged)} acknowledged grades lost",
        acknowledged <= graded,
    )
    trial.report(f"{grades} grades for {len(graded)} tasks", grades == len(graded))
