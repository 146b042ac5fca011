"""The editions that come before and after a venue."""

from venues.models import Venue


def earlier_editions(venue: Venue) -> list[Venue]:
    """The chain of `previous` editions that have reviews, latest first."""
    chain = [venue]
    while (previous := chain[-1].previous) and previous not in chain:
        chain.append(previous)
    return [earlier for earlier in chain[1:] if earlier.reviews.filter(removed=False).exists()]


def later_editions(venue: Venue) -> list[Venue]:
    """All that descend from it through `previous`, nearest first."""
    found = [venue]
    for edition in found:
        found += [later for later in Venue.objects.filter(previous=edition) if later not in found]
    return found[1:]
