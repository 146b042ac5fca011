import pytest
from django.db import connection

from jobs import database
from tests.support.factories import make_paper, make_review, make_venue


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps its own statistics")
def test_with_statistics_one_papers_reviews_are_found_without_scanning_the_venue(db, monkeypatch):
    monkeypatch.setattr(database, "LARGE_TABLE", 50)
    venue = make_venue()
    papers = [make_review(make_paper(venue)).paper_id for _ in range(60)]
    reviews = venue.reviews.filter(paper__in=papers[:3])
    assert "venue_id=?" in reviews.explain()
    database.refresh_statistics()
    assert "paper_id=?" in venue.reviews.filter(paper__in=papers[:4]).explain()
