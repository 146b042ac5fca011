"""The manual's Markdown as HTML. It is the same text that is read in the repository."""

import re
from dataclasses import dataclass
from functools import cache

from django.conf import settings
from django.templatetags.static import static
from django.urls import reverse
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.anchors import anchors_plugin

CONTENTS = {
    "Chairs": ["chairs", "access", "sync", "formats", "reader", "work-list", "ranking", "meeting", "records"],
    "The committee": ["area-chairs", "reviewers", "grading"],
    "Having reviews graded": ["concern", "committee", "crowds", "model-grader", "pgpr"],
    "Reference": ["figures", "reader-model", "operating", "api", "architecture"],
}


@dataclass(frozen=True)
class Page:
    title: str
    html: str


def page_names() -> set[str]:
    return {path.stem for path in settings.MANUAL_FOLDER.glob("*.md")}


def page_url(topic: str) -> str:
    """For a topic as the manual's own links write it, such as `ranking.md#what-if`."""
    file, mark, anchor = topic.partition("#")
    return reverse("manual:page", args=[file.removesuffix(".md")]) + mark + anchor


@cache
def title_of(name: str) -> str:
    return _source(name).partition("\n")[0].removeprefix("# ")


@cache
def rendered(name: str) -> Page:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").use(anchors_plugin, max_level=4)
    tokens = markdown.parse(_source(name))
    for block in tokens:
        for token in (block, *(block.children or ())):
            _fit_to_site(token)
    return Page(title_of(name), markdown.renderer.render(tokens, markdown.options, {}))


def _source(name: str) -> str:
    return (settings.MANUAL_FOLDER / f"{name}.md").read_text(encoding="utf-8")


def _fit_to_site(token: Token) -> None:
    if token.type == "image":
        token.attrs["src"] = static(f"manual/{token.attrs['src']}")
    elif token.type == "link_open" and re.match(r"[\w-]+\.md(#|$)", href := str(token.attrs["href"])):
        token.attrs["href"] = page_url(href)
    elif token.type in ("table_open", "fence", "code_block"):
        token.attrs["tabindex"] = "0"  # so that a keyboard can scroll it sideways
    # A column's alignment comes as an inline style, which the content security policy forbids.
    elif token.attrs.pop("style", None) == "text-align:right":
        token.attrs["class"] = "text-end"
