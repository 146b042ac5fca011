"""When each person last looked at the changes."""

from datetime import datetime, timedelta

from django.utils import timezone

from venues.models import LastLook, Member

# Someone who opens a paper and comes back has not finished looking, and should find the same list.
ONE_SITTING = timedelta(hours=1)


def look(member: Member) -> datetime | None:
    """Note that the member is looking now, and return when they last did. None if they never have."""
    now = timezone.now()
    last, is_first = LastLook.objects.get_or_create(member=member, defaults={"at": now})
    if not is_first:
        last.since = last.at if now - last.at > ONE_SITTING else last.since
        last.at = now
        last.save()
    return last.since


def mark_seen(member: Member) -> None:
    """Up to the last time that the list was shown, so that nothing which came since is lost."""
    for last in LastLook.objects.filter(member=member):
        last.since = last.at
        last.save()
