from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from jobs.registry import every_minute
from venues.models import RateCounter


def within_limit(action: str, who: str, limit: int, per: timedelta) -> bool:
    """Count one attempt, and say whether it is among the first `limit` of the current window."""
    seconds = per.total_seconds()
    window = int(timezone.now().timestamp() // seconds)
    key = salted_hmac(action, f"{who}:{window}", algorithm="sha256").hexdigest()
    counter = RateCounter(key=key, expires_at=datetime.fromtimestamp((window + 1) * seconds, UTC))
    RateCounter.objects.bulk_create([counter], ignore_conflicts=True)
    return bool(RateCounter.objects.filter(key=key, count__lt=limit).update(count=F("count") + 1))


def client_address(request: HttpRequest) -> str:
    forwarded = request.headers.get("X-Forwarded-For")
    if forwarded and settings.SECURE_PROXY_SSL_HEADER:
        # Only the last entry is our proxy's own word; the client may have written the others.
        return forwarded.rpartition(",")[2].strip()
    return request.META.get("REMOTE_ADDR", "")


@every_minute
def forget_old_counters() -> None:
    RateCounter.objects.filter(expires_at__lt=timezone.now()).delete()
