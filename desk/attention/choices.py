"""Acting on the items that someone has chosen, one or thousands."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db import transaction
from django.template.defaultfilters import pluralize

from desk.attention import actions, revisions
from desk.attention.rows import SAME_PROBLEM
from desk.attention.work_list import WORK
from inference.flags.revision_requests import UNANSWERED, RequestState, visible_requests
from inference.flags.selectors import flags_of_kinds
from inference.models.attention import Flag, RevisionRequest
from jobs.errors import UserError
from venues.access import Viewer
from venues.bulk import chunks
from venues.models import Review

State, Ending = Flag.State, RevisionRequest.Ending
CHOICE = re.compile(r"(\d{1,18}):((?:\d{1,18},?)*)", re.ASCII)
# What each verdict makes of a flag, and the states that it applies to.
VERDICTS = {
    "confirm": (State.CONFIRMED, [State.OPEN], "Confirmed"),
    "dismiss": (State.DISMISSED, [State.OPEN, State.CONFIRMED], "Dismissed"),
    "reopen": (State.OPEN, [State.CONFIRMED, State.DISMISSED], "Reopened"),
}
ON_REQUESTS = {
    "remind": (UNANSWERED, "Reminded the writer{s} of {count:,} review{s}."),
    "accept": ((RequestState.REVISED,), "Accepted {count:,} revision{s}."),
    "withdraw": ((*UNANSWERED, RequestState.REVISED), "Withdrew {count:,} request{s}."),
}
ACTIONS = (*VERDICTS, *ON_REQUESTS)
# Each of these is a mail or an entry in the audit log, made while the page waits.
MOST_REQUESTS = 200


@dataclass(frozen=True)
class Chosen:
    flags: list[Flag]
    reviews: list[Review]

    @classmethod
    def of(
        cls, viewer: Viewer, flag_ids: Iterable[int], review_ids: Iterable[int], kind: str = ""
    ) -> "Chosen":
        """What the viewer may not see is left out, as if it did not exist."""
        kinds = [k for k in Flag.Kind if not kind or SAME_PROBLEM.get(k, k) == SAME_PROBLEM.get(kind, kind)]
        flags = flags_of_kinds(viewer, kinds).select_related("paper").order_by("pk")
        reviews = viewer.reviews().select_related("paper", "reviewer", "venue").order_by("pk")
        return cls(
            [flag for some in chunks(flag_ids) for flag in flags.filter(pk__in=some)],
            [review for some in chunks(review_ids) for review in reviews.filter(pk__in=some)],
        )

    @classmethod
    def parse(cls, viewer: Viewer, choices: Iterable[str], kind: str = "") -> "Chosen":
        """From what `rows.choice_of` wrote. With `kind`, the items' other problems are left alone."""
        found = [match for choice in choices if (match := CHOICE.fullmatch(choice))]
        flag_ids = {int(pk) for match in found for pk in re.findall(r"\d{1,18}", match[2])}
        return cls.of(viewer, flag_ids, {int(match[1]) for match in found}, kind)

    @property
    def paper_ids(self) -> list[int]:
        return sorted({each.paper_id for each in self.flags} | {each.paper_id for each in self.reviews})

    def faults(self) -> dict[Review, list[str]]:
        """The kinds for which each review's writer could be asked to revise it."""
        kinds: dict[int | None, list[str]] = {}
        for flag in self.flags:
            if flag.is_fault and flag.kind in WORK and flag.state in (State.OPEN, State.CONFIRMED):
                kinds.setdefault(flag.review_id, []).append(flag.kind)
        return {review: kinds[review.pk] for review in self.reviews if review.pk in kinds}


@transaction.atomic
def act(viewer: Viewer, chosen: Chosen, action: str) -> str:
    """Do one of ACTIONS to those that it applies to, and say what was done."""
    if action in VERDICTS:
        state, applies_to, verb = VERDICTS[action]
        flags = [flag for flag in chosen.flags if flag.state in applies_to]
        actions.set_state(viewer, flags, state)
        count = len({(flag.paper_id, flag.review_id) for flag in flags})
        said = f"{verb}." if count == 1 else f"{verb} {count:,} items."
        if action == "dismiss":
            said += f" {pluralize(count, 'It comes,They come')} back only if the review changes."
    elif action in ON_REQUESTS:
        states, sentence = ON_REQUESTS[action]
        asked = set(visible_requests(viewer).filter(state__in=states).values_list("review_id", flat=True))
        reviews = [review for review in chosen.reviews if review.pk in asked]
        if action == "remind":
            reviews = [review for review in reviews if _has_address(review)]
        require_few(reviews)
        for review in reviews:
            if action == "remind":
                revisions.remind(viewer, review)
            else:
                ending = Ending.ACCEPTED if action == "accept" else Ending.WITHDRAWN
                revisions.close_request(viewer, review, ending)
        count = len(reviews)
        said = sentence.format(count=count, s=pluralize(count))
    else:
        raise UserError("Choose what to do with these items.")
    return said if count else "Nothing was changed: that applies to none of the chosen items."


def require_few(reviews: Collection[Review]) -> None:
    if len(reviews) > MOST_REQUESTS:
        raise UserError(f"That is {len(reviews):,} reviews. Choose up to {MOST_REQUESTS} at a time.")


def _has_address(review: Review) -> bool:
    return bool(review.reviewer and review.reviewer.email) and revisions.can_be_reached(review)
