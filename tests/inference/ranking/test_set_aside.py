import numpy as np
import pytest
from django.core.management import call_command
from django.template import Context, Template

from desk.exports.review_tables import reviews_table
from inference.assessment.loading import load_venue
from inference.flags.score_checks import check_scores
from inference.ranking.options import Options
from inference.ranking.selectors import ranking_for
from inference.ranking.services import rank
from jobs.errors import UserError
from tests.peerlens.api.caller import Caller
from tests.support.factories import make_member, make_review, relate, viewer_of
from venues.access import Viewer
from venues.models import Relation, Review, Role
from venues.services import get_venue
from venues.set_aside import restore_score, set_score_aside


def test_a_score_that_is_set_aside_counts_nowhere_until_it_is_restored(venue, papers, chair):
    review, viewer = make_review(papers[6], 10), viewer_of(chair)
    with_it = rank(viewer.venue, Options(3))
    kinds = {finding.kind for finding in check_scores(venue) if finding.paper_id == papers[6].pk}
    assert kinds == {"split", "dissent"}

    review = set_score_aside(viewer, review.pk, " It reviews <another> paper. ")

    assert "changed" in ranking_for(viewer_of(chair)).stale()
    rank(viewer.venue, Options(3))
    row, loaded = ranking_for(viewer).row(papers[6].pk), load_venue(venue)
    assert (row.n_reviews, row.mean_score) == (3, pytest.approx(10 / 3))
    assert not [finding for finding in check_scores(venue) if finding.paper_id == papers[6].pk]
    assert loaded.review_ids[np.isnan(loaded.edition.margin)].tolist() == [review.pk]
    table = reviews_table(viewer)
    exported = dict(zip(table.columns, list(table.rows)[-1], strict=True))
    assert (exported["score"], exported["set_aside"]) == (10, "It reviews <another> paper.")
    assert exported["p_accept_without"] == pytest.approx(row.p_accept, abs=1e-6)
    chip = Template("{% review_chip venue review %}").render(Context({"venue": venue, "review": review}))
    assert chip.startswith("<s ") and "&lt;another&gt;" in chip

    restore_score(viewer, review.pk)

    assert ranking_for(viewer_of(chair)).stale()
    assert rank(viewer.venue, Options(3)).fingerprint == with_it.fingerprint
    log = venue.audit_entries.filter(paper=papers[6], actor=chair.email).order_by("pk")
    assert [entry.detail.split()[0] for entry in log] == ["Set", "Counted"]


def test_who_may_set_which_score_aside(venue, papers, chair):
    area_chair, (own, other) = make_member(venue, Role.AREA_CHAIR), (make_review(p, 9) for p in papers[:2])
    relate(area_chair, papers[0], Relation.Kind.AREA_CHAIR)
    relate(chair, papers[1])
    for member, review, reason, cause in [
        (area_chair, other, "Why", "no such review"),
        (chair, other, "Why", "no such review"),
        (make_member(venue), own, "Why", "no such review"),
        (chair, own, " ", "Say why"),
        (chair, make_review(papers[0], None), "Why", "no score"),
    ]:
        with pytest.raises(UserError, match=cause):
            set_score_aside(viewer_of(member), review.pk, reason)
    assert not Review.objects.exclude(set_aside_at=None).exists()

    api, path = Caller(area_chair), f"reviews/{own.pk}/set-aside/"
    assert api.call("put", path, {"reason": "Why"})["set_aside_by"] == area_chair.email
    assert api.get(f"reviews/{own.pk}/")["set_aside_reason"] == "Why"
    assert api.call("delete", path)["set_aside_at"] is None
    api.call("put", f"reviews/{other.pk}/set-aside/", {"reason": "Why"}, status=404)


def test_an_import_does_not_undo_it(db, tmp_path):
    def load(score):
        (tmp_path / "r.csv").write_text(f"paper_id,review_id,score\na,a1,{score}\na,a2,3\nb,b1,7\n")
        call_command("import", "v", tmp_path / "r.csv", "--accept-from", "6")
        return Review.objects.get(external_id="a1")

    review = load(9)
    set_score_aside(Viewer.operator(get_venue("v")), review.pk, "A conflict came to light.")
    review = load(8)
    assert (review.score, review.counted_score) == (8, None)
