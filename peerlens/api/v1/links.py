from decimal import Decimal

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied

from crowd import tables
from crowd.channels import channel_of
from crowd.channels.link import MOST_PEOPLE, OpenLink, address
from crowd.models import Link
from crowd.views.common import download
from crowd.visibility import leads_to_conflicts
from peerlens.api.fields import Input, money, optional_text
from peerlens.api.operations import CHAIRS, operation
from peerlens.api.v1.batches import outside_batch
from venues.access import Viewer


class LinkSerializer(serializers.ModelSerializer):
    address = serializers.SerializerMethodField(help_text="Empty if it leads to a conflict of yours.")

    class Meta:
        model = Link
        fields = ["id", "label", "address", "cap", "admitted", "expires_at", "revoked"]

    def get_address(self, link: Link) -> str:
        return "" if leads_to_conflicts(self.context["viewer"], link.batch) else address(link)


class NewLink(Input):
    label = optional_text(max_length=100)  # type: ignore[assignment]
    cap = serializers.IntegerField(min_value=1, max_value=MOST_PEOPLE, help_text="How many it admits.")
    days = serializers.IntegerField(min_value=1, max_value=365)


class Paid(Input):
    amount = money(help_text="The total of the list that you paid from.")


@operation(CHAIRS, LinkSerializer, paged=True)
def list_links(viewer: Viewer, pk: int) -> QuerySet[Link]:
    """List an open-link batch's links"""
    return _channel(viewer, pk).batch.links.all()


@operation(CHAIRS, LinkSerializer, takes=NewLink, status=201)
def add_link(viewer: Viewer, pk: int, label: str, cap: int, days: int) -> Link:
    """Add a link"""
    return _channel(viewer, pk).add_link(label, cap, days)


@operation(CHAIRS)
def revoke_link(viewer: Viewer, pk: int, number: int) -> None:
    """Revoke a link"""
    _channel(viewer, pk).revoke(viewer, get_object_or_404(list_links.run(viewer, pk), pk=number).pk)


@operation(CHAIRS, downloads=True)
def download_codes(viewer: Viewer, pk: int, number: int) -> HttpResponse:
    """Download a link's access codes, which paid work needs"""
    link = get_object_or_404(list_links.run(viewer, pk), pk=number)
    if leads_to_conflicts(viewer, link.batch):
        raise PermissionDenied("These codes open reviews of a paper that you have a conflict with.")
    return download(viewer, link.batch, "codes", tables.codes([link]))


@operation(CHAIRS, downloads=True)
def download_owed(viewer: Viewer, pk: int) -> HttpResponse:
    """Download who is owed what"""
    channel = _channel(viewer, pk)
    return download(viewer, channel.batch, "owed", tables.owed(channel, viewer))


@operation(CHAIRS, takes=Paid)
def mark_paid(viewer: Viewer, pk: int, amount: Decimal) -> None:
    """Record that you have paid everyone"""
    _channel(viewer, pk).mark_paid(viewer, amount)


def _channel(viewer: Viewer, pk: int) -> OpenLink:
    channel = channel_of(outside_batch(viewer, pk))
    if not isinstance(channel, OpenLink):
        raise Http404
    return channel
