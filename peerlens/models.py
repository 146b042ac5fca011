from django.db import models
from django.utils import timezone

from venues.models import Account


class ApiToken(models.Model):
    """Lets a program act as an account. Revoking it deletes the row."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    token_hash = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True, help_text="To the minute.")

    class Meta:
        ordering = ["-pk"]

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()
