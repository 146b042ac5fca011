from django.db import models
from django.utils import timezone

from venues.models import Account, Upload, Venue


class Connection(models.Model):
    """A venue's link to its conference system."""

    venue = models.OneToOneField(Venue, models.CASCADE, related_name="connection")
    system = models.CharField(max_length=20, help_text="A key of `sync.systems.SYSTEMS`.")
    address = models.TextField()
    encrypted_token = models.TextField(blank=True, help_text="Empty on a site that was restored.")
    token_expires_at = models.DateTimeField(null=True, help_text="Where the token itself says so.")
    every_minutes = models.PositiveIntegerField(default=60, help_text="0 syncs only when asked.")

    approved_form = models.JSONField(null=True, help_text="Empty until a first fetch has been imported.")
    previewed_form = models.JSONField(null=True, help_text="The form in `upload`.")
    upload = models.ForeignKey(
        Upload, models.SET_NULL, null=True, related_name="+", help_text="A fetch that awaits a chair."
    )
    agreed_decisions = models.JSONField(
        default=dict, help_text="By paper, the last decision that both sides had, or an empty one."
    )

    next_sync_at = models.DateTimeField(null=True)
    limited_until = models.DateTimeField(null=True, help_text="The system asked for no calls until then.")
    last_success_at = models.DateTimeField(null=True)
    held_because = models.TextField(blank=True, help_text="Why the last sync waits for a chair.")
    warnings = models.JSONField(default=list, help_text="What the last sync could not read.")
    absent_papers = models.JSONField(default=list, help_text="The ids of those that are possibly withdrawn.")
    disagreements = models.JSONField(default=list, help_text="Values that changed both here and there.")

    last_error_at = models.DateTimeField(null=True)
    last_error = models.TextField(blank=True)
    last_error_detail = models.TextField(blank=True, help_text="It may speak of any paper.")
    failures = models.PositiveIntegerField(default=0, help_text="Since the last success.")
    token_refused = models.BooleanField(default=False, help_text="The chairs have been told.")

    @property
    def is_approved(self) -> bool:
        return self.approved_form is not None


class KeptReply(models.Model):
    """A reply from a fetch that was interrupted, so that the next one need not ask again."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="kept_replies")
    request = models.TextField()
    content = models.BinaryField(help_text="Compressed with zlib.")
    fetched_at = models.DateTimeField(default=timezone.now)


class Push(models.Model):
    """What a chair was shown, and then asked to be written. It is stored before the first call."""

    class Kind(models.TextChoices):
        RANKING = "ranking", "Ranks and attention"
        DECISIONS = "decisions", "Decisions"

    class State(models.TextChoices):
        PREVIEWED = "previewed"
        SENDING = "sending"
        DONE = "done"
        FAILED = "failed"

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="pushes")
    kind = models.CharField(max_length=10, choices=Kind)
    account = models.ForeignKey(Account, models.SET_NULL, null=True, related_name="+")
    actor = models.CharField(max_length=255)
    state = models.CharField(max_length=10, choices=State, default=State.PREVIEWED)
    writes = models.JSONField(default=list, help_text="Each is a `sync.writes.Write`.")
    audience = models.TextField(help_text="Who will see what is written.")
    warnings = models.JSONField(default=list)
    problem = models.TextField(blank=True, help_text="Why it failed, or why it is waiting.")
    interruptions = models.PositiveSmallIntegerField(default=0)
    previewed_at = models.DateTimeField(default=timezone.now)
    asked_at = models.DateTimeField(null=True)
    resume_at = models.DateTimeField(null=True, help_text="When a worker takes it up, if it is unfinished.")
