"""Reviewers' answers, for the pages of chairs. They are few, so a page loads each kind once."""

from collections.abc import Iterable

from django import template

from desk.models import Dispute, Reply
from inference.models.attention import Flag, RevisionRequest

register = template.Library()


@register.simple_tag(takes_context=True)
def disputes_of(context: template.RequestContext, flags: Iterable[Flag]) -> list[Dispute]:
    kept = vars(context.request)
    if "disputes" not in kept:
        kept["disputes"] = Dispute.objects.filter(flag__venue=context["venue"]).in_bulk(field_name="flag_id")
    return [kept["disputes"][flag.pk] for flag in flags if flag.pk in kept["disputes"]]


@register.simple_tag(takes_context=True)
def replies_to(context: template.RequestContext, asked: RevisionRequest) -> list[Reply]:
    kept = vars(context.request)
    if "replies" not in kept:
        kept["replies"] = list(Reply.objects.filter(request__review__venue=context["venue"]))
    return [reply for reply in kept["replies"] if reply.request_id == asked.pk]
