"""The parts of a page that show a paper's discussion, a review's history, and links to the conference system.

A page that uses them needs `discussion/head.html` in its head.
"""

from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from venues import differences, links_back
from venues.discussion import abstract_of, readers_in_words, threads_of
from venues.history import ReviewHistory, histories_on
from venues.models import Paper, Review, Venue
from venues.parsers.concerns import HOTCRP_RATINGS

register = template.Library()
register.filter(readers_in_words)

WORDS_AROUND = 12
MARKUP = {
    "removed": "<del>{}</del>",
    "added": "<ins>{}</ins>",
    "gap": '<span class="help">{}</span>',
    "same": "{}",
}


@register.inclusion_tag("discussion/abstract.html")
def abstract(paper: Paper) -> dict[str, Any]:
    return {"abstract": abstract_of(paper)}


@register.inclusion_tag("discussion/threads.html", takes_context=True)
def discussion(context: template.Context, paper: Paper, review: Review | None = None) -> dict[str, Any]:
    """The whole of it or, given a review, that review's thread."""
    threads = [each for each in threads_of(context["viewer"], paper) if review in (None, each.review)]
    return {"venue": context["venue"], "threads": threads, "whole": review is None}


@register.simple_tag(takes_context=True)
def review_histories(context: template.Context, paper: Paper) -> dict[int, ReviewHistory]:
    """For `review_history`, so that a page of several reviews asks once."""
    return histories_on(context["viewer"], paper)


@register.inclusion_tag("discussion/history.html", takes_context=True)
def review_history(
    context: template.Context, review: Review, histories: dict[int, ReviewHistory]
) -> dict[str, Any]:
    return {"venue": context["venue"], "review": review, "history": histories.get(review.pk)}


@register.simple_tag(takes_context=True)
def ratings_in_words(context: template.Context, review: Review) -> str:
    return ", ".join(HOTCRP_RATINGS.get(label, label) for label in context["viewer"].ratings_of(review))


@register.simple_tag(takes_context=True)
def link_back(context: template.Context, paper: Paper, review: Review | None = None, css: str = "") -> str:
    venue = context["venue"]
    url = links_back.review_link(venue, review, paper) if review else links_back.paper_link(venue, paper)
    if not url:
        return ""
    subject = f"review {review.external_id}" if review else f"paper {paper.external_id}"
    return format_html(
        '<a class="{}" href="{}" target="_blank" rel="noopener noreferrer">Open'
        '<span class="visually-hidden"> {}</span> in {} <span aria-hidden="true">↗</span></a>',
        css,
        url,
        subject,
        links_back.system_name(venue),
    )


@register.simple_tag
def difference(old: str, new: str) -> SafeString:
    pieces = differences.difference(old, new, WORDS_AROUND)
    marked = format_html_join("", "{}", ((format_html(MARKUP[kind], text),) for kind, text in pieces))
    return format_html('<div class="prose difference" dir="auto">{}</div>', marked)


@register.inclusion_tag("discussion/score.html")
def score_as_written(venue: Venue, label: str) -> dict[str, Any]:
    """A past score, whose level the scale may no longer have."""
    value = next((value for value, each in venue.levels if each == label), None)
    return {"venue": venue, "label": label, "value": value}
