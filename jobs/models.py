from django.db import models
from django.utils import timezone


class Job(models.Model):
    """A piece of background work. This row is the truth; the queue only carries its id."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=50)
    title = models.CharField(max_length=200)
    # Plain ids, since this app knows nothing of venues and accounts.
    venue_id = models.BigIntegerField(null=True, db_index=True)
    account_id = models.BigIntegerField(null=True)
    params = models.JSONField(default=dict)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    # Also a fence: a worker that was given up for dead can no longer write to the row.
    attempts = models.PositiveSmallIntegerField(default=0)
    stage = models.CharField(max_length=200, blank=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    message = models.TextField(blank=True, help_text="The result, or why the job failed.")
    next_url = models.TextField(blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    @property
    def is_finished(self) -> bool:
        return self.state in (self.State.DONE, self.State.FAILED)


class Worker(models.Model):
    """A worker process, as it last reported itself."""

    name = models.CharField(max_length=300, primary_key=True, help_text="Its machine, lane and process.")
    lane = models.CharField(max_length=10)
    setup = models.JSONField(help_text="What must be the same on all of a site's machines.")
    seen_at = models.DateTimeField()


class Secret(models.Model):
    """The site's signing key. It is kept here so that every machine, and a restored site, has the same."""

    key = models.CharField(max_length=100)
