"""The parts of a page that show a paper's discussion, a review's history, and links to the conference system.

A page that uses them needs `discussion/head.html` in its head.
"""

from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from venues import differences, links_back
from venues.discussion import abstract_of, readers_in_words, threads_of
from venues.history import history_of
from venues.models import Paper, Review, Venue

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


@register.inclusion_tag("discussion/history.html", takes_context=True)
def review_history(context: template.Context, review: Review) -> dict[str, Any]:
    return {"venue": context["venue"], "review": review, "history": history_of(context["viewer"], review)}


@register.simple_tag(takes_context=True)
def link_back(context: template.Context, subject: Paper | Review, css: str = "") -> str:
    venue = context["venue"]
    is_paper = isinstance(subject, Paper)
    url = (
        links_back.paper_link(venue, subject)
        if isinstance(subject, Paper)
        else links_back.review_link(venue, subject)
    )
    if not url:
        return ""
    return format_html(
        '<a class="{}" href="{}" target="_blank" rel="noopener noreferrer">Open'
        '<span class="visually-hidden"> {} {}</span> in {} <span aria-hidden="true">↗</span></a>',
        css, url, "paper" if is_paper else "review", subject.external_id, links_back.system_name(venue),
    )  # fmt: skip


@register.simple_tag
def difference(old: str, new: str, whole: bool = False) -> SafeString:
    pieces = differences.difference(old, new, None if whole else WORDS_AROUND)
    marked = format_html_join("", "{}", ((format_html(MARKUP[kind], text),) for kind, text in pieces))
    return format_html('<div class="prose difference" dir="auto">{}</div>', marked)


@register.inclusion_tag("discussion/score.html")
def score_as_written(venue: Venue, label: str) -> dict[str, Any]:
    """A past score, whose level the scale may no longer have."""
    value = next((value for value, each in venue.levels if each == label), None)
    return {"venue": venue, "label": label, "value": value}
