"""Recognises papers and reviews by the source's own ids, where the files call them by another name."""

from venues.models import Paper, Review, Venue
from venues.parsers.bundle import Bundle


def use_stored_keys(venue: Venue, bundle: Bundle) -> None:
    """One OpenReview file may know a paper by its number, and the next only by its forum id."""
    papers = dict(Paper.objects.filter(venue_id=venue.pk or 0).values_list("external_id", "source_id"))
    known = {key: key for key in papers} | {source_id: key for key, source_id in papers.items() if source_id}
    named = {key: key for key, _, _ in bundle.relations} | {
        key: record.source_id or key for key, record in bundle.papers.items()
    }
    bundle.rename_papers(
        {key: known[name] for key, name in named.items() if key not in papers and name in known}
    )
    if not any(review.source_id for review in bundle.reviews):
        return
    stored = Review.objects.filter(venue_id=venue.pk or 0).exclude(source_id="")
    keys = {
        (paper, source_id): key
        for paper, source_id, key in stored.values_list("paper__external_id", "source_id", "external_id")
    }
    given = {review.key for review in bundle.reviews}
    for review in bundle.reviews:
        key = keys.get((review.paper, review.source_id))
        if key and key not in given:
            review.key = key
