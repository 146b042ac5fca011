from django.db import models
from django.utils import timezone

from venues.models.accounts import Account
from venues.models.venue import Venue


class Upload(models.Model):
    """Files on their way into a venue. They wait in the database, since web and worker may share no disk."""

    venue = models.ForeignKey(Venue, models.CASCADE, related_name="uploads")
    account = models.ForeignKey(Account, models.CASCADE, null=True, related_name="+")
    names = models.JSONField(default=list)
    choices = models.JSONField(default=dict)
    preview = models.JSONField(null=True)
    basis = models.CharField(
        max_length=64, blank=True, help_text="The state of the venue that was previewed."
    )
    imported = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)


class UploadPiece(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces")
    file = models.PositiveSmallIntegerField(help_text="The file's place in `Upload.names`.")
    content = models.BinaryField()
