from decimal import Decimal
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from crowd import ledger
from crowd.checks import FAILURES, Mark

register = template.Library()

TONES = {
    "good": ("running", "approved", "confirmed"),
    "warning": ("paused", "submitted", "intended", "sending"),
    "bad": ("rejected",),
    "info": ("done", "finished"),
}


@register.filter
def money(amount: Decimal, currency: str) -> str:
    return ledger.format_amount(amount, currency)


@register.simple_tag
def state_tag(row: Any) -> SafeString:
    tone = next((tone for tone, states in TONES.items() if row.state in states), "plain")
    return format_html('<span class="tag tag-{}">{}</span>', tone, row.get_state_display())


@register.simple_tag
def mark_tag(mark: str) -> SafeString:
    return format_html(
        '<span class="tag tag-{}">{}</span>', "bad" if mark in FAILURES else "warning", Mark(mark).label
    )


@register.inclusion_tag("crowd/bar.html")
def share_bar(whole: float, solid: float, pale: float, label: str) -> dict[str, Any]:
    """A bar with a solid part, a pale part, and the rest empty."""
    first, both = (
        min(100 * float(part) / float(whole), 100) if whole else 0 for part in (solid, solid + pale)
    )
    return {"solid": f"{first:.2f}", "both": f"{both:.2f}", "label": label}
