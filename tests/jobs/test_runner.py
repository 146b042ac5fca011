from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from jobs import registry
from jobs.errors import UserError
from jobs.models import Job
from jobs.queue import Lane, queue
from jobs.registry import Outcome
from jobs.runner import MAX_ATTEMPTS, recover, run_job, start_job, start_job_when_quiet

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def close_the_queue(db):
    yield
    queue(Lane.QUICK).storage.close()


@pytest.fixture
def job_of(monkeypatch):
    def start(handler):
        monkeypatch.setitem(registry.handlers, "test", (handler, Lane.QUICK))
        return start_job("test", "A test", {"n": 1})

    return start


def run(job):
    run_job(job.pk)
    job.refresh_from_db()
    return job


def abandon(job, attempts):
    long_ago = timezone.now() - timedelta(minutes=5)
    Job.objects.filter(pk=job.pk).update(state="running", attempts=attempts, heartbeat_at=long_ago)


def test_a_job_started_twice_and_delivered_twice_runs_once(job_of):
    calls = []
    job = job_of(lambda job, progress: calls.append(job.params) or Outcome("Fine", "/next"))
    assert start_job("test", "A test", {"n": 1}) == job
    run(run(job))
    assert calls == [{"n": 1}]
    assert (job.state, job.message, job.next_url) == ("done", "Fine", "/next")


@pytest.mark.parametrize(
    ("error", "shown"), [(UserError("Row 3 has no score."), "Row 3"), (KeyError("secret text"), "KeyError")]
)
def test_a_failure_gives_a_reason_but_no_data(job_of, error, shown):
    def fail(job, progress):
        raise error

    job = run(job_of(fail))
    assert job.state == "failed"
    assert shown in job.message
    assert "secret" not in job.message


def test_a_job_whose_worker_died_runs_again(job_of):
    job = job_of(lambda job, progress: Outcome())
    abandon(job, attempts=1)
    assert run(job).state == "running"
    recover(Lane.QUICK)
    assert (run(job).state, job.attempts) == ("done", 2)


def test_a_job_that_keeps_killing_workers_fails(job_of):
    job = job_of(lambda job, progress: Outcome())
    abandon(job, attempts=MAX_ATTEMPTS)
    recover(Lane.QUICK)
    assert run(job).state == "failed"
    assert "stopped 3 times" in job.message


def test_a_worker_given_up_for_dead_cannot_finish_the_job(job_of):
    def overtaken(job, progress):
        Job.objects.filter(pk=job.pk).update(attempts=2)
        return Outcome("Late")

    assert run(job_of(overtaken)).state == "running"


def test_a_job_that_loses_the_database_runs_again(job_of):
    def cut_off_once(job, progress):
        if job.attempts == 1:
            raise OperationalError("server closed the connection")
        return Outcome()

    job = job_of(cut_off_once)
    with pytest.raises(OperationalError):
        run(job)
    abandon(job, attempts=1)
    recover(Lane.QUICK)
    assert run(job).state == "done"


@pytest.mark.django_db(transaction=True)
def test_a_silent_job_is_left_alone_while_its_worker_lives(job_of):
    def sweep():
        recover(Lane.QUICK)
        connection.close()

    def silent(job, progress):
        abandon(job, attempts=1)
        with ThreadPoolExecutor() as elsewhere:
            elsewhere.submit(sweep).result()
        return Outcome(Job.objects.get().state)

    assert run(job_of(silent)).message == "running"


def test_a_job_that_the_queue_lost_is_queued_again_once(job_of):
    abandon(job_of(lambda job, progress: Outcome()), attempts=1)
    queue(Lane.QUICK).flush()
    recover(Lane.QUICK)
    recover(Lane.QUICK)
    assert queue(Lane.QUICK).pending_count() == 1


def test_a_job_that_waits_for_quiet_is_queued_once_the_burst_is_over(monkeypatch):
    monkeypatch.setitem(registry.handlers, "test", (lambda job, progress: Outcome(), Lane.QUICK))
    queue(Lane.QUICK).flush()
    for _ in range(2):
        start_job_when_quiet("test", "A test", venue_id=1)
        recover(Lane.QUICK)
        assert not queue(Lane.QUICK).pending_count()
        Job.objects.update(heartbeat_at=timezone.now() - timedelta(seconds=11))
    recover(Lane.QUICK)
    assert queue(Lane.QUICK).pending_count() == Job.objects.count() == 1
    queue(Lane.QUICK).flush()
