"""HotCRP's CSVs list a metareview like any review. Other files, now or earlier, tell which they are."""

from collections.abc import Mapping

from venues.models import Paper
from venues.parsers.bundle import Bundle
from venues.parsers.metareviews import add_from_hotcrp
from venues.parsers.records import METAREVIEW

UNKNOWN = (
    "HotCRP's CSVs cannot say which reviews are metareviews, so any among them count as reviews. Add the "
    '"PC assignments" CSV, or use "JSON for reviewqualitycollector.org".'
)


def marks_after(paper: Paper, said: dict[str, bool]) -> list[str]:
    """The ids of the paper's metareviews and of their writers, given what the files say of some."""
    return sorted({name for name in paper.metareviews if name not in said} | set(filter(said.get, said)))


def drop_metareviews(bundle: Bundle, papers: dict[str, Paper], pseudonyms: Mapping[str, str] = {}) -> None:
    """The marks know an erased person by the pseudonym that `pseudonyms` gives for their key."""
    reviews, bundle.reviews = bundle.reviews, []
    for review in reviews:
        marks = papers[review.paper].metareviews
        writer = pseudonyms.get(review.reviewer, review.reviewer)
        if review.may_be_metareview and (review.key in marks or writer in marks):
            bundle.skip(review.where, METAREVIEW, review.paper)
            bundle.metareview_records.insert(0, review)  # so that the JSON's account of it wins
        else:
            bundle.reviews.append(review)
    while bundle.metareview_records:
        add_from_hotcrp(bundle, bundle.metareview_records.pop(0))
    told = bundle.tells_metareviews or any(paper.metareviews for paper in papers.values())
    if not told and any(review.may_be_metareview for review in reviews):
        bundle.note(UNKNOWN)
