from django.contrib.auth.base_user import AbstractBaseUser
from django.db import models

from venues.models.people import Member


class Account(AbstractBaseUser):
    """Someone who signs in, always by link.

    An account with an email is every member who has that email. A guest account stands for one member, as a
    reviewer at most: its links pass through a chair's hands, so they must open nothing more.
    """

    email = models.CharField(max_length=254, unique=True, null=True, blank=True)
    guest_of = models.OneToOneField(Member, models.CASCADE, null=True, related_name="guest_account")
    creates_venues = models.BooleanField(default=False)

    USERNAME_FIELD = "email"

    def __str__(self) -> str:
        return self.email or str(self.guest_of)


class SignInLink(models.Model):
    account = models.ForeignKey(Account, models.CASCADE, related_name="links")
    token_hash = models.CharField(max_length=64, unique=True)
    next_url = models.TextField(blank=True)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)
    used_by = models.CharField(max_length=64, blank=True, help_text="A hash that stands for one browser.")


class RateCounter(models.Model):
    """Attempts in one window of time. Kept in the database, which all web servers share."""

    key = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)
