from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from desk.mail import SHOWN_STATES, search_mail, visible_mail
from jobs.errors import UserError
from peerlens.api.fields import Input, optional_choice, optional_text
from peerlens.api.operations import CHAIRS, operation
from venues import audit
from venues.access import Viewer
from venues.models import Mail
from venues.outbox.queueing import try_again, withdraw


class MailSerializer(serializers.ModelSerializer):
    """Never a message's subject or body."""

    name = serializers.CharField(source="member.name", default="")
    state = serializers.CharField(help_text="`waiting`, `failed` or `sent`.")

    class Meta:
        model = Mail
        fields = ["id", "name", "address", "purpose", "state", "attempts", "problem"]
        fields += ["queued_at", "next_attempt_at", "sent_at"]


class MailQuery(Input):
    q = optional_text("Words of a name, an address or a purpose.")
    state = optional_choice([state.value for state in SHOWN_STATES], "By default, all that is not sent.")


@operation(CHAIRS, MailSerializer, takes=MailQuery, paged=True)
def list_mail(viewer: Viewer, q: str, state: str) -> QuerySet[Mail]:
    """List the venue's mail, failures first"""
    audit.record_identities_seen(viewer, "Opened the list of mail")
    return search_mail(viewer, q, state)


class Retry(Input):
    id = serializers.IntegerField(min_value=1, max_value=2**53, required=False, help_text="By default, all.")


class RetriedSerializer(serializers.Serializer):
    count = serializers.IntegerField()


@operation(CHAIRS, RetriedSerializer, takes=Retry)
def retry_mail(viewer: Viewer, **which: int) -> dict[str, int]:
    """Try again now to send what is delayed or has failed"""
    return {"count": try_again(visible_mail(viewer).filter(**which))}


class Dismissal(Input):
    id = serializers.IntegerField(min_value=1, max_value=2**53)


@operation(CHAIRS, takes=Dismissal)
def dismiss_mail(viewer: Viewer, **which: int) -> None:
    """Give up on a message that has failed"""
    mail = visible_mail(viewer).filter(**which)
    if get_object_or_404(mail).state != Mail.State.FAILED:
        raise UserError("Only a message that has failed can be dismissed.")
    withdraw(mail)
