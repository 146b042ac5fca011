from io import BytesIO

import pytest

from desk.exports.catalog import export_warnings
from desk.exports.review_tables import reviews_table
from inference.models.ranking import StoredStandings
from inference.ranking.options import Options
from inference.ranking.selectors import accept_chances, chances_without
from inference.ranking.services import rank, set_slots
from peerlens.archive.restoring import restore_archive
from peerlens.archive.writing import write_archive
from tests.inference.ranking.test_services import assess_quality
from tests.support.factories import make_member, make_review, relate, viewer_of
from venues.access import Viewer
from venues.models import Relation, Role
from venues.services import mark_changed


def exported(viewer):
    table = reviews_table(viewer)
    return {row[0]: row[table.columns.index("p_accept_without")] for row in table.rows}


@pytest.mark.parametrize("method", ["calibrated", "bopa"])
def test_the_export_has_each_papers_chance_without_each_review(venue, papers, method, tmp_path):
    make_review(papers[3], 10, external_id="holds it up")
    make_review(papers[3], None, external_id="unscored")
    viewer = Viewer.operator(venue)
    assert set(exported(viewer).values()) == {None}
    rank(venue, Options(3, method))
    found, chance = exported(viewer), accept_chances(viewer)[papers[3].pk]
    assert None not in found.values() and found["unscored"] == pytest.approx(chance, abs=1e-6)
    assert found["holds it up"] < chance

    write_archive(venue, archive := BytesIO())
    (tmp_path / "venue.zip").write_bytes(archive.getvalue())
    assert exported(Viewer.operator(restore_archive(tmp_path / "venue.zip", "copy"))) == found

    make_review(papers[3], 1, external_id="late")
    mark_changed(venue)
    assert exported(viewer)["late"] is None
    assert any("ranking is out of date" in warning for warning in export_warnings(viewer, "reviews", "csv"))


def test_the_chances_follow_the_places_and_close_over_conflicts(venue, papers, chair):
    review = make_review(papers[4], 9)
    rank(venue, Options(3))
    relate(chair, papers[0])
    closed = chances_without(viewer_of(chair))
    at_three = chances_without(Viewer.operator(venue), [review.pk])
    set_slots(venue, 4)
    at_four = chances_without(Viewer.operator(venue))[review.pk]

    assert list(at_three) == [review.pk] and at_three[review.pk].p_accept < at_four.p_accept - 0.1
    assert at_four.p_accept_without < at_four.p_accept - 0.1
    assert closed[review.pk] == pytest.approx(at_four, abs=0.03)  # the best paper's place is free
    assert {found.paper for found in closed.values()} == {paper.pk for paper in papers[1:]}


def test_an_area_chair_has_their_own_papers_only(venue, papers, run):
    area_chair = make_member(venue, Role.AREA_CHAIR)
    assert chances_without(viewer_of(area_chair)) == {}
    relate(area_chair, papers[2], Relation.Kind.AREA_CHAIR)
    assert set(chances_without(viewer_of(area_chair))) == set(papers[2].reviews.values_list("pk", flat=True))


def test_a_ranking_weighted_by_grades_hides_the_effect_of_ones_own_review(venue, papers, chair):
    own, other = make_review(papers[3], 9, reviewer=chair), make_review(papers[3], 4)
    assess_quality(venue, {own: 1, other: 4})
    rank(venue, Options(3, weight_by_grades=True))
    assert list(chances_without(viewer_of(chair), [own.pk, other.pk])) == [other.pk]


def test_a_ranking_from_before_the_effects_were_stored_has_none(venue, run):
    StoredStandings.objects.update(review_effects=b"")
    assert chances_without(Viewer.operator(venue)) == {}
