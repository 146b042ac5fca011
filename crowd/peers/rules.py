"""Who may grade, and which reviews a person must be kept away from."""

from django.db.models import Exists, OuterRef, Q, QuerySet, TextChoices

from crowd.models import Batch
from jobs.errors import UserError
from venues.access import Viewer
from venues.models import Account, Member, Paper, Relation, Review, Role, Venue

CHANNEL = "peers"


class Spread(TextChoices):
    """`Batch.options["spread"]`"""

    CO_REVIEWERS = "co-reviewers", "The paper's other reviewers"
    COMMITTEE = "committee", "The whole committee"


class Form(TextChoices):
    """`Batch.options["form"]`"""

    SHORT = "short", "Short form"
    FULL = "full", "Full form"


def passes_on(batch: Batch) -> bool:
    """Whether a place that frees up is offered to the whole committee."""
    return batch.options["spread"] == Spread.COMMITTEE or bool(batch.options.get("pass_on"))


def peer_batches(venue: Venue) -> QuerySet[Batch]:
    return Batch.objects.filter(venue=venue, channel=CHANNEL).select_related("venue")


def willing_members(venue: Venue) -> QuerySet[Member]:
    return venue.members.exclude(role=Role.NONE).filter(opt_out=None)


def committee(venue: Venue) -> QuerySet[Member]:
    """Those over whom work is spread. A chair is one of them only if they have reviewed."""
    reviewed = Exists(Review.objects.filter(reviewer=OuterRef("pk"), removed=False))
    return willing_members(venue).filter(~Q(role=Role.CHAIR) | reviewed)


def conflicts_are_loaded(venue: Venue) -> bool:
    return Relation.objects.filter(paper__venue=venue, kind__in=Relation.CONFLICTING, declared=None).exists()


def require_graders(venue: Venue, spread: str) -> None:
    if not venue.reviews.filter(removed=False, reviewer__isnull=False).exists():
        raise UserError(
            "Peerlens does not know who wrote these reviews, so it cannot keep them from their writers. "
            "Import them again with reviewers' ids or emails."
        )
    if spread == Spread.COMMITTEE and not conflicts_are_loaded(venue):
        raise UserError(
            "Work cannot be spread over the committee until authors and conflicts are loaded. "
            "Import a relations file, or add them on the Conflicts page."
        )


def is_gradable(path: str) -> Q:
    """Keeps rows to those whose review, found at `path`, still stands."""
    return Q(**{f"{path}__removed": False, f"{path}__paper__status": Paper.Status.ACTIVE})


def reviews_hidden_from(member_ids: list[int]) -> list[int]:
    """The reviews that any of these people wrote or delegated, or whose paper they have a conflict with."""
    members = Member.objects.filter(pk__in=member_ids).select_related("venue")
    viewers = (Viewer(member.venue, member.role, member) for member in members)
    return list({pk for viewer in viewers for pk in viewer.hidden_grade_review_ids})


def link_holders(viewer: Viewer) -> list[int]:
    """The chairs who could be the one behind this viewer, having had its link."""
    if viewer.account is None or viewer.account.guest_of_id is None:
        return []
    return list(viewer.venue.members.filter(link_holder__isnull=False).values_list("pk", flat=True))


def guests(venue: Venue) -> QuerySet[Member]:
    """Those who come in by a guest link: they have no address, or last signed in that way."""
    by_email = Account.objects.filter(
        email=OuterRef("email"), last_login__gt=OuterRef("guest_account__last_login")
    )
    as_guest = Q(guest_account__last_login__isnull=False) & ~Exists(by_email)
    return venue.members.filter(Q(email="") | as_guest)


def hidden_from_guests(venue: Venue) -> list[int]:
    return reviews_hidden_from(
        list(venue.members.filter(link_holder__isnull=False).values_list("pk", flat=True))
    )


def hidden_reviews(viewer: Viewer) -> list[int]:
    """The reviews of whose grading this viewer must learn nothing, not even from a count."""
    return list(viewer.hidden_grade_review_ids.union(reviews_hidden_from(link_holders(viewer))))
