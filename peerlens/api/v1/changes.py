from datetime import datetime

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from desk.attention.jobs import bring_flags_up_to_date
from desk.changes.selectors import ALL_WHATS, Changes
from peerlens.api.fields import Input, optional_choice
from peerlens.api.operations import AREA_CHAIRS, operation
from venues.access import Viewer
from venues.discussion import posts_on
from venues.models import Post


class ChangeQuery(Input):
    since = serializers.DateTimeField(default=None, help_text="Only what changed after this.")
    what = optional_choice(ALL_WHATS)


class VenueChangeSerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    paper_id = serializers.CharField()
    review_id = serializers.CharField(allow_null=True)
    what = serializers.CharField()
    before = serializers.CharField()
    after = serializers.CharField()


class PostSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text=", ".join(Post.Kind.values))
    writer = serializers.CharField(help_text="By role, never by name.")
    review_id = serializers.CharField(
        source="about.external_id", allow_null=True, help_text="The review under which it stands."
    )
    readers = serializers.CharField(help_text="Who sees it in the conference system besides the chairs.")
    posted_at = serializers.DateTimeField(allow_null=True)
    body = serializers.CharField()


@operation(AREA_CHAIRS, VenueChangeSerializer, takes=ChangeQuery, paged=True)
def list_changes(viewer: Viewer, since: datetime | None, what: str) -> Changes:
    """List what has changed since the first import, oldest first"""
    bring_flags_up_to_date(viewer.venue)
    return Changes(viewer, since, what)


@operation(AREA_CHAIRS, PostSerializer, paged=True)
def list_posts(viewer: Viewer, pk: int) -> list[Post]:
    """List a paper's meta-reviews, rebuttals, comments and reports, oldest first"""
    return posts_on(viewer, get_object_or_404(viewer.papers(), pk=pk))
