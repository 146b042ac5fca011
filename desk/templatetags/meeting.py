"""The controls that any page about a paper can show. The page's head must include `meeting/head.html`."""

from typing import Any

from django import template
from django.urls import reverse

from desk.meeting.choices import OUT_OF_REVIEW, choice_name, choice_of
from desk.meeting.recommendations import LONGEST_NOTE, recommendation_of, version_of
from desk.models import Recommendation
from venues.decisions import offered_labels
from venues.models import Paper

register = template.Library()

BUTTONS = 4  # the other labels are under "More"


@register.inclusion_tag("meeting/decision_control.html", takes_context=True)
def decision_control(context: template.Context, paper: Paper, said: str = "", tone: str = "") -> Any:
    """Buttons that save as they are pressed. An area chair sees only the decision."""
    viewer, choice = context["viewer"], choice_of(paper)
    shown = {"paper": paper, "pk": str(paper.pk), "choice": choice, "name": choice_name(choice)}
    if not viewer.is_chair:
        return shown
    once: Any = context.render_context.dicts[0]  # shared by all the rows of a page
    if "labels" not in once:
        once["labels"] = list(offered_labels(viewer).items())
        once["address"] = reverse("desk:decisions", args=[viewer.venue.slug])
    labels = [(str(number), *each) for number, each in enumerate(once["labels"])]
    # The last label is a rejection, which every venue needs at hand.
    first = labels if len(labels) <= BUTTONS else [*labels[: BUTTONS - 1], labels[-1]]
    buttons = [each for each in labels if each in first or each[1] == choice]
    return shown | {
        "address": once["address"],
        "is_out": choice in OUT_OF_REVIEW,
        "buttons": buttons,
        "more": [each for each in labels if each not in buttons],
        "said": said,
        "tone": tone,
    }


@register.inclusion_tag("meeting/decision_watch.html", takes_context=True)
def decision_watch(context: template.Context) -> dict[str, Any]:
    """Keeps a page's decision controls in step with what other chairs choose. Once a page."""
    return {"viewer": context["viewer"], "venue": context["venue"]}


@register.inclusion_tag("meeting/recommendation_form.html", takes_context=True)
def recommendation_form(
    context: template.Context, paper: Paper, recommendation: Recommendation | None = None
) -> dict[str, Any]:
    """A list of papers passes each one's recommendation, to spare the queries."""
    recommendation = recommendation or recommendation_of(paper)
    return {
        "venue": context["venue"],
        "paper": paper,
        "recommendation": recommendation,
        "version": version_of(recommendation),
        "verdicts": Recommendation.Verdict.choices,
        "longest": LONGEST_NOTE,
    }
