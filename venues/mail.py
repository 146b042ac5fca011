"""Writing mail: to one person at a time, always as plain text. `venues.outbox` sends it."""

from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.template import Context, Engine


def compose(to: str, subject: str, template: str, context: dict[str, Any]) -> EmailMessage:
    body = Engine.get_default().get_template(template).render(Context(context, autoescape=False))
    # A line break in a venue's name must not start a header of its own.
    return EmailMessage(" ".join(subject.split()), body.strip() + "\n", to=[to])


def absolute_url(path: str) -> str:
    return settings.PUBLIC_URL + path


def mail_warnings() -> list[str]:
    """Why people might not get, or not be able to open, the links that we send."""
    warnings = []
    if not settings.EMAIL_URL:
        warnings.append(
            "Mail is not set up (EMAIL_URL), so messages are saved in the server's mail folder, not sent."
        )
    if settings.ALLOWED_HOSTS[0] in settings.LOOPBACK_HOSTS:
        warnings.append(
            "The site has no public address (PEERLENS_URL), so links open only on the server's own machine."
        )
    return warnings
