"""Tags and filters that every template has."""

import re

from django import template
from django.core.paginator import Page
from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from venues.models import Review, Venue

register = template.Library()

FORMULA = re.compile(r"(\$\$[^$]{1,2000}\$\$|\$[^\s$](?:[^$\n]{0,300}[^\s$])?\$(?!\d))")


@register.simple_tag(takes_context=True)
def venue_url(context: template.Context, route: str, *arguments: object) -> str:
    """`url` for a route of the current venue."""
    return reverse(route, args=[context["venue"].slug, *arguments])


@register.filter
def prose(text: str) -> SafeString:
    """Someone's text, escaped, with its line breaks kept and its LaTeX set apart."""
    return format_html('<div class="prose" dir="auto">{}</div>', with_formulas(text))


@register.filter
def with_formulas(text: str) -> SafeString:
    """`prose` for a piece of a text."""
    pieces = FORMULA.split(text)
    return mark_safe(
        "".join(
            format_html('<span class="formula">{}</span>', piece) if index % 2 else escape(piece)
            for index, piece in enumerate(pieces)
        )
    )


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None or share == "" else f"{share:.0%}"


@register.filter
def nearby_pages(page: Page) -> list[int | str]:
    return list(page.paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1))


@register.simple_tag
def score_chip(venue: Venue, score: float | None) -> SafeString:
    """A score as the venue writes it, coloured by its side of the cut."""
    if score is None:
        return format_html('<span class="score" title="{}">–</span>', "No score")
    scale = venue.scale
    side = {1: "accept", 0: "borderline", -1: "reject"}[scale.side(score)]
    return format_html('<span class="score score-{0}" title="{0}">{1}</span>', side, scale.label(score))


@register.simple_tag
def mean_score(venue: Venue, mean: float | None) -> str:
    return "–" if mean is None else venue.scale.mean_label(mean)


@register.simple_tag
def review_chip(venue: Venue, review: Review) -> SafeString:
    """A review's `score_chip`, struck out if the score was set aside."""
    if review.score is None or review.set_aside_at is None:
        return score_chip(venue, review.score)
    return format_html(
        '<s class="score score-aside" title="Set aside: {}">{}'
        '<span class="visually-hidden"> (set aside)</span></s>',
        review.set_aside_reason,
        venue.scale.label(review.score),
    )
