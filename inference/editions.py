"""The editions that a venue's models learn from."""

from venues.models import Venue


def earlier_editions(venue: Venue) -> list[Venue]:
    """The chain of `previous` editions that have reviews, latest first."""
    chain = [venue]
    while (previous := chain[-1].previous) and previous not in chain:
        chain.append(previous)
    return [earlier for earlier in chain[1:] if earlier.reviews.filter(removed=False).exists()]
