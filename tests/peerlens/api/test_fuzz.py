import pytest

from benchmarks.api_fuzz import LOCKS_ITSELF_OUT, fuzz
from tests.crowd.conftest import market, practice_server  # noqa: F401
from tests.crowd.support import launch
from tests.support.factories import make_grade, make_member, make_paper, make_review


@pytest.mark.long
def test_schemathesis_finds_no_server_error(live_server, chair, venue, market, settings):  # noqa: F811
    settings.API_CALLS_A_MINUTE = 10**6
    review = make_review(make_paper(venue), reviewer=make_member(venue))
    make_grade(review)
    launch("link", [review], venue=venue)
    small = [
        "--phases=fuzzing",
        "--max-examples=3",
        "--seed=1",
        f"--exclude-operation-id-regex={LOCKS_ITSELF_OUT}",
    ]
    found = fuzz(live_server.url, chair.secret, venue.slug, *small)
    assert found.passed, found.report
    assert found.statuses[200] > 20 and found.statuses[400] > 5
